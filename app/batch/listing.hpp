#pragma once

#include <string>
#include <utility>
#include <vector>

#include "arguments.hpp"

namespace palettize::app {

/// What a listing takes without being told to.
enum class TraversalPolicy {
  visible,   ///< No hidden directories.
  in_place,  ///< Nor node_modules, nor links that lead out.
  site,  ///< What is safe to publish: no dot files but the web's own, and no links that lead out.
  everything,  ///< All but version control's own.
};

struct Listing {
  std::vector<fs::path> files;  ///< Relative to the root, sorted.
  bool holds_outputs = false;   ///< The outputs go among these files, not in a folder of their own.
  std::vector<fs::path> with_temporary_files;  ///< Folders, relative to the root.
  /// What the site policy left out, relative to the root, and why.
  std::vector<std::pair<fs::path, const char*>> withheld;
  /// What could not be listed, and why.
  std::vector<std::pair<fs::path, std::string>> failures;
};

/// Throws Error if it is not.
void check_is_folder(const fs::path& path);

/// The files below `root`, or those of --files-from, that pass --include and --exclude.
/// Links are followed unless they lead back up. `output` is left out if it lies inside.
Listing list_files(const fs::path& root, const fs::path& output, const BatchArguments& arguments,
                   TraversalPolicy policy);

/// Whether such a listing may hold this file, given relative to the root.
bool is_selected(const fs::path& file, const BatchArguments& arguments, TraversalPolicy policy);

/// Whether a relative path stays in the folder that it starts from.
bool is_within(const fs::path& relative);

/// Whether the name ends like an image's, in any letter case.
bool has_image_extension(const fs::path& path);

/// Whether a file should be read as an image: it starts like one, or is named like one, so that
/// a damaged picture fails instead of being passed over.
bool is_image(const fs::path& path);

/// Whether --in-place has to read an image: a PNG or an animation. A PNG too damaged to look like
/// one must fail.
bool may_be_rewritten(const fs::path& path);

}  // namespace palettize::app
