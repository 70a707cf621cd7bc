#include "batch/listing.hpp"
#include "batch/run.hpp"

namespace palettize::app {
namespace {

void check_usage(const Arguments& a) {
  const BatchArguments& b = a.batch;
  refuse_if(!a.in_place && (a.output.empty() || a.output == "-"), "name the output folder with -o");
  refuse_if(b.copy_rest && a.mode != Command::quantize, "--copy-rest needs --mode quantize");
  refuse_if(b.dry_run && a.check, "--dry-run and --check exclude each other");
  refuse_if(a.mode == Command::reconstruct && (b.shared_palette || a.stats || !a.report.empty()),
            "--shared-palette, --stats and --report do not apply to --mode reconstruct");
  refuse_if(b.shared_palette && a.options.palette,
            "a palette cannot be both built and given with --palette");
  refuse_if(b.shared_palette && a.options.assign == Assign::votes,
            "--shared-palette labels by the nearest entry, so it excludes --assign votes");
  // Refuses an unknown format once, not for every file.
  if (a.mode == Command::reconstruct && a.extension != ".npy") check_picture_format(a.extension);
}

// Tells the user's files from those that earlier runs left among them.
class InputFolder {
 public:
  InputFolder(const Arguments& arguments, const Listing& listing, const OutputTree& tree)
      : arguments_(arguments), listing_(listing), tree_(tree) {
    const fs::path root = resolved(arguments.inputs[0]);
    if (listing.holds_outputs)
      as_output_ =
          arguments.output / (root / "").lexically_relative(resolved(arguments.output) / "");
    if (as_output_.filename() == ".") as_output_ = arguments.output;
    if (!arguments.report.empty() && ContactSheet::is_unedited(arguments.report))
      own_report_ = resolved(arguments.report).lexically_relative(root);
  }

  [[nodiscard]] std::vector<fs::path> files() const {
    std::vector<fs::path> files = listing_.files;
    std::erase_if(files, [&](const fs::path& file) { return is_own(file); });
    return files;
  }

  [[nodiscard]] Inputs protected_files() const {
    Inputs inputs = inputs_of(arguments_);
    for (const fs::path& file : listing_.files) {
      if (is_users(file)) inputs.add(arguments_.inputs[0] / file);
    }
    // Files that a filter left out are still the user's, and so are the originals beside pairs.
    inputs.add_all([this, root = resolved(arguments_.inputs[0]),
                    outputs = arguments_.in_place ? fs::path() : resolved(arguments_.output)](
                       const fs::path& real) {
      const bool in_own_folder = !arguments_.in_place && !listing_.holds_outputs &&
                                 is_within(real.lexically_relative(outputs));
      return !in_own_folder && is_within(real.lexically_relative(root)) &&
             is_users(real.lexically_relative(root));
    });
    return inputs;
  }

 private:
  // A pair with no record is still no original, so --force may replace it.
  [[nodiscard]] bool is_users(const fs::path& file) const {
    return !is_own(file) && !(arguments_.mode == Command::compress && pair_name(file));
  }

  [[nodiscard]] bool is_own(const fs::path& file) const {
    return (!own_report_.empty() && file == own_report_) ||
           (listing_.holds_outputs && tree_.is_own_output(as_output_ / file));
  }

  const Arguments& arguments_;
  const Listing& listing_;
  const OutputTree& tree_;
  fs::path as_output_;  // The input folder, by way of the output folder.
  fs::path own_report_;
};

}  // namespace

int run_batch(const Arguments& arguments) {
  check_usage(arguments);
  const BatchArguments& batch = arguments.batch;
  check_is_folder(arguments.inputs[0]);
  // The folder is listed after any wait for another run.
  std::optional<Record> record;
  if (!arguments.in_place) record.emplace(arguments.output, batch.shard, arguments.writes());
  const TraversalPolicy policy = arguments.in_place ? TraversalPolicy::in_place
                                 : batch.copy_rest  ? TraversalPolicy::site
                                                    : TraversalPolicy::visible;
  const Listing listing = list_files(arguments.inputs[0], arguments.output, batch, policy);
  OutputTree tree(arguments, record ? &*record : nullptr);
  const InputFolder folder(arguments, listing, tree);
  const std::vector<Task> tasks = plan_tasks(folder.files(), arguments);
  Run run(tasks, arguments, tree, [&] { return folder.protected_files(); });
  for (const auto& [path, error] : listing.failures) {
    if (in_shard(digest_of_text(path.native()), batch.shard)) run.add_failure(path, error);
  }
  for (const auto& [path, reason] : listing.withheld) {
    if (in_shard(digest_of_text(path.native()), batch.shard))
      run.add_withheld(arguments.inputs[0] / path, reason);
  }
  return run.finish();
}

}  // namespace palettize::app
