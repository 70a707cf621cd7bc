#include "writing.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "base/format_text.hpp"
#include "palettize/error.hpp"

namespace palettize::app {
namespace {

// Shared with the signal handler, which can take no arguments of ours.
std::atomic<int> writers = 0;
std::atomic<int> pending_signal = 0;

// Dying of the signal itself tells a shell loop to stop too.
void die_if_idle() {
  if (pending_signal == 0 || writers > 0) return;
  std::signal(pending_signal, SIG_DFL);
  std::raise(pending_signal);
}

void on_signal(int number) {
  // A second Ctrl-C ends a write that hangs.
  if (pending_signal.exchange(number) != 0) writers = 0;
  die_if_idle();
}

struct WriteInProgress {
  WriteInProgress() { ++writers; }
  WriteInProgress(const WriteInProgress&) = delete;
  WriteInProgress& operator=(const WriteInProgress&) = delete;
  ~WriteInProgress() {
    --writers;
    die_if_idle();
  }
};

}  // namespace

void handle_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);  // As under nohup.
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, like a full disk.
}

Inputs inputs_of(const Arguments& arguments) {
  Inputs inputs;
  for (const fs::path& path : arguments.inputs) inputs.add(path);
  inputs.add(arguments.palette_file);
  inputs.add(arguments.device_palette_file);
  inputs.add(arguments.mask_file);
  inputs.add(arguments.batch.files_from);
  return inputs;
}

void Inputs::add(const std::filesystem::path& path) {
  struct stat status{};
  const int found = path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status);
  if (found == 0 && S_ISREG(status.st_mode)) identities_.emplace(status.st_dev, status.st_ino);
}

void Inputs::check_output(const std::filesystem::path& output, Overwrite overwrite) const {
  struct stat status{};
  if (output.empty() || output == "-") return;
  if (stat(output.c_str(), &status) == 0 &&
      (identities_.contains({status.st_dev, status.st_ino}) ||
       (is_input_ && S_ISREG(status.st_mode) && is_input_(resolved(output))))) {
    throw Error(
        format_text("{}: is an input, and only --in-place replaces those", output.string()));
  }
  if (overwrite == Overwrite::never) check_absent(output);
}

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path).lexically_normal() : real;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error)
    throw Error(format_text("{}: cannot make the folder: {}", folder.string(), error.message()));
}

void write_outputs(std::span<const OutputFile> files, Overwrite overwrite,
                   const std::function<void()>& before_renames) {
  for (const OutputFile& file : files) make_folder(file.path.parent_path());
  const WriteInProgress guard;
  if (pending_signal != 0) throw Error("interrupted");
  write_files(files, overwrite, before_renames);
}

}  // namespace palettize::app
