#pragma once

#include <vector>

#include "batch/digest.hpp"
#include "conversion.hpp"

namespace palettize::app {

enum class Work {
  convert,        ///< If it proves to be a picture.
  convert_named,  ///< A file from the command line, which has to be one.
  reconstruct,
  rewrite,  ///< In place.
  none,
};

/// One file of a run. For a pair, `input` is the labels.
struct Task {
  fs::path input;
  std::vector<fs::path> outputs;
  Work work = Work::convert;
  Digest name = 0;  ///< Of the name below the input folder; for a pair, of its NAME.
  fs::path codebook;
  fs::path copy;       ///< With --copy-rest, its own name in the output. It may be in `outputs`.
  std::string reason;  ///< Why there is no work, if the user should be told.
  RegionPaths extras = {};
  bool keeps_format = false;  ///< It is an animation, and `outputs` has its own name.

  /// `outputs`, `copy` and the file of regions. The masks' names are not known yet.
  [[nodiscard]] std::vector<fs::path> destinations() const;
};

/// The tasks of every shard, for files relative to the input folder. An output's name follows from
/// its input's name alone, and no two inputs share one.
std::vector<Task> plan_tasks(const std::vector<fs::path>& files, const Arguments& arguments);

/// The task for a file that is named for --in-place.
Task plan_named_rewrite(const fs::path& file);

}  // namespace palettize::app
