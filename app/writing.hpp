#pragma once

#include <sys/types.h>

#include <filesystem>
#include <set>
#include <span>

#include "arguments.hpp"

namespace palettize::app {

/// Makes Ctrl-C and termination wait for writes in progress, so that no temporary file is left.
void handle_signals();

/// The files that a run reads, which it must never replace, whatever they are called.
class Inputs {
 public:
  void add(const std::filesystem::path& path);

  /// Adds the files that `is_input` accepts, by their paths with every link followed.
  void add_all(std::function<bool(const std::filesystem::path&)> is_input) {
    is_input_ = std::move(is_input);
  }

  /// Throws Error if `output` is an input, or exists and may not be replaced.
  void check_output(const std::filesystem::path& output, Overwrite overwrite) const;

 private:
  std::set<std::pair<dev_t, ino_t>> identities_;
  std::function<bool(const std::filesystem::path&)> is_input_;
};

/// The files named on the command line.
Inputs inputs_of(const Arguments& arguments);

/// The path with every link followed, as far as it exists.
std::filesystem::path resolved(const std::filesystem::path& path);

void make_folder(const std::filesystem::path& folder);

/// write_files(), after making the folders that the files go in.
void write_outputs(std::span<const OutputFile> files, Overwrite overwrite,
                   const std::function<void()>& before_renames = {});

}  // namespace palettize::app
