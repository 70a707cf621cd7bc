#pragma once

#include <optional>

#include "batch/clashes.hpp"
#include "batch/output_tree.hpp"
#include "batch/schedule.hpp"
#include "batch/summary.hpp"
#include "report/report.hpp"

namespace palettize::app {

/// Works through the tasks of one shard, and reports on them.
class Run {
 public:
  /// `tasks` are those of every shard. `find_inputs` gives the files that no output may replace.
  Run(const std::vector<Task>& tasks, const Arguments& arguments, OutputTree& tree,
      std::function<Inputs()> find_inputs);

  void add_failure(const fs::path& input, std::string error,
                   std::string_view code = get_name(ErrorCode::file_system));
  void add_withheld(const fs::path& input, std::string reason);

  /// Returns the exit status.
  int finish();

 private:
  void tell(const Outcome& outcome, ByteView original = {});
  void prepare_shared_palette();
  void remove_leftovers() const;
  void do_task(const Task& task, PixelBudget& budget);
  Outcome rewrite(const Task& task, PixelBudget& budget, Bytes& original) const;
  std::optional<Outcome> skip_if_current(const Task& task, const Input& input);
  Outcome convert(const Task& task, PixelBudget& budget);
  [[nodiscard]] Digest recipe_for(const Input& input) const;

  const std::vector<Task>& all_tasks_;
  std::vector<const Task*> tasks_;
  const Arguments& arguments_;
  Settings settings_;
  Digest recipe_;
  OutputTree& tree_;
  Clashes clashes_;
  Summary summary_;
  std::optional<ContactSheet> sheet_;
  Overwrite report_overwrite_;
};

/// Does the tasks for files that were named on the command line.
int run_named(const std::vector<Task>& tasks, const Arguments& arguments);

}  // namespace palettize::app
