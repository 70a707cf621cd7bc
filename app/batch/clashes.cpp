#include "batch/clashes.hpp"

#include "base/format_text.hpp"

namespace palettize::app {
namespace {

[[noreturn]] void fail_taken(const fs::path& output, const Task& writer) {
  throw Error(format_text("{}: is the output for {} too", output.string(), writer.input.string()));
}

}  // namespace

void Clashes::survey() {
  inputs_ = find_inputs_();
  std::map<std::string, fs::path> real_folders;
  for (const Task& task : tasks_) {
    if (task.outputs == std::vector{task.input}) continue;  // In place, or else an input.
    for (const fs::path& output : task.destinations()) {
      const auto [folder, is_new] = real_folders.try_emplace(output.parent_path().native());
      if (is_new) folder->second = resolved(fs::absolute(output).parent_path());
      std::error_code ignored;
      const fs::path real =
          fs::is_symlink(output, ignored) ? resolved(output) : folder->second / output.filename();
      if (const auto [writer, is_first] = writers_.emplace(real.native(), &task); !is_first)
        taken_.emplace(output, writer->second);
    }
  }
}

void Clashes::check(const Task& task) {
  std::call_once(surveyed_, [this] { survey(); });
  for (const fs::path& output : task.destinations()) {
    inputs_.check_output(output, Overwrite::replace);
    if (const auto taken = taken_.find(output); taken != taken_.end())
      fail_taken(output, *taken->second);
  }
}

void Clashes::check_report(const fs::path& report) {
  std::call_once(surveyed_, [this] { survey(); });
  inputs_.check_output(report, Overwrite::replace);
  if (report.filename().native().starts_with(kTemporaryMark))
    throw Error(report.string() + ": such names are kept for palettize's own files");
  if (const auto writer = writers_.find(resolved(report).native()); writer != writers_.end())
    fail_taken(report, *writer->second);
}

}  // namespace palettize::app
