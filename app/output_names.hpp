#pragma once

#include <optional>
#include <vector>

#include "arguments.hpp"

namespace palettize::app {

inline constexpr const char* kCodebookSuffix = ".codebook.npy";

/// 0 if it is not a regular file.
std::uint64_t size_of(const fs::path& path);

/// Whether an animation stays one, and is not an error or a still.
bool keeps_animations(const Settings& settings);

/// ".labels.png", ".png" and so on.
std::string image_suffix(Format format);

/// For a pair, NAME.codebook.npy and then NAME.labels.png, which is the order to write them in:
/// labels then mark a pair as complete.
std::vector<fs::path> output_names(const fs::path& name, Format format);

/// The NAME that a file on the command line gives, in the output directory or beside it.
fs::path base_name(const fs::path& input, const Arguments& arguments);
/// Its outputs there, unless --codebook and --labels name them.
std::vector<fs::path> named_outputs(const fs::path& input, const Arguments& arguments);

/// The NAME of a file that is called like either half of a pair.
std::optional<fs::path> pair_name(const fs::path& file);

/// Whether the file is called like half of a pair whose codebook is there.
bool is_named_as_pair(const fs::path& file);

/// Where --regions and --masks go; empty if they were not asked for.
struct RegionPaths {
  fs::path regions;
  fs::path masks;
};

/// For one of several images, whose outputs start with `name`.
RegionPaths region_paths(const fs::path& name, const Arguments& arguments);

}  // namespace palettize::app
