#pragma once

#include <sys/types.h>

#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_set>

#include "batch/product.hpp"
#include "batch/record.hpp"

namespace palettize::app {

/// Where a run's products go. It knows which files there are palettize's own, and replaces or
/// removes no other without --force. Only `batch` keeps a record; without one, none is.
class OutputTree {
 public:
  OutputTree(const Arguments& arguments, Record* record);

  /// Whether this file was written from the input folder, and is not edited.
  [[nodiscard]] bool is_own_output(const fs::path& path) const;

  /// The task's files, if they are as this recipe made them. May be called from several threads,
  /// like the next three.
  std::optional<std::vector<fs::path>> current_outputs(const Task& task, Digest recipe);

  /// Throws the Error that publish() would, if that is clear before the work.
  void check_room(const Task& task) const;

  /// Writes those of the files that are not right already, and says whether there were any.
  bool publish(const Task& task, const Product& product, Digest recipe);

  /// Says that the task has no outputs, so that those of earlier runs are out of date.
  void settle(const Task& task);

  /// Likewise for a file that is passed over, if an earlier run copied it.
  void settle_if_copied(const Task& task);

  using Tell = std::function<void(const Outcome&)>;

  /// Deals with the outputs of inputs that are gone. They may be the only copy that is left, so
  /// they are removed only from a mirror, as --copy-rest makes.
  void sweep_orphans(const std::vector<Task>& all_tasks, const Tell& tell);

  /// Removes what the settled tasks wrote earlier and would not write now.
  void sweep_stale(const std::vector<Task>& all_tasks, const Tell& tell);

  /// Voids the record's entries that this run has outdated. Throws Error if the directory is gone.
  void finish();

 private:
  [[nodiscard]] Digest name_of(const fs::path& output) const;
  [[nodiscard]] std::span<const Entry> entries_for(const fs::path& output) const;
  [[nodiscard]] Digest recipe_with(Digest recipe, const std::vector<fs::path>& outputs) const;
  [[nodiscard]] bool is_from_this_source(const fs::path& output) const;
  [[nodiscard]] const char* explain_refusal(const fs::path& output) const;
  [[nodiscard]] bool may_replace(const fs::path& path, const std::optional<Content>& found,
                                 const MadeFile* file) const;
  [[nodiscard]] std::set<Digest> recorded(const std::function<bool(const Entry&)>& wanted) const;
  [[nodiscard]] bool has_good_output(const Task& task) const;
  void confirm(const Task& task, std::vector<Entry> entries);
  void sweep(std::set<Digest> outputs, bool remove, const char* reason, const Tell& tell);

  const Arguments& arguments_;
  Record* record_;
  std::size_t folder_length_;
  mode_t umask_;
  Digest source_;
  std::mutex mutex_;
  std::unordered_set<Digest> settled_inputs_;
  std::unordered_set<Digest> kept_outputs_;
  std::vector<Entry> confirmed_;
};

}  // namespace palettize::app
