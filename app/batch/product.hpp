#pragma once

#include <optional>
#include <vector>

#include "batch/plan.hpp"
#include "outcome.hpp"

namespace palettize::app {

/// A task's input, as it was read.
struct Input {
  bool is_picture = false;  ///< Or a pair. If not, it is copied or passed over.
  Bytes file;               ///< Of a picture, or a pair's labels.
  Digest handling = 0;      ///< Of what else decides a copy: its permissions and the metadata rule.
  Content content;          ///< Of a picture, a pair or a file to copy.
};

Input read_input(const Task& task, const Settings& settings);

struct MadeFile {
  fs::path path;
  Bytes data;
  fs::path copy_of;  ///< If not empty, the file that has its bytes.
  Content content;
};

/// What a task makes, before anything is written. It has files even if it failed, where
/// --copy-rest puts a copy in their place.
struct Product {
  Outcome outcome;
  std::vector<MadeFile> files;
  bool is_damaged = false;  ///< The files are a copy of an input that cannot be read.
};

Product make_product(const Task& task, Input input, const Settings& settings);

}  // namespace palettize::app
