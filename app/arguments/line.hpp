#pragma once

#include <map>

#include "arguments.hpp"

namespace palettize::app {

/// A command line as it was read. The library's options stay text, because their defaults depend
/// on the mode, which may come anywhere on the line.
struct Line {
  Arguments arguments;
  std::map<std::string_view, std::vector<std::string>> given;
};

/// Applies the options, fills in what follows from them, and refuses those that contradict.
Arguments resolve(Line line);

}  // namespace palettize::app
