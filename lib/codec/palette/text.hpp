#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "palettize/palette.hpp"

namespace palettize {

/// Colours as a file lists them.
struct Swatches {
  std::vector<Color> colors;
  std::vector<std::string> names = {};  ///< It may end early, where the rest have none.

  void name_last(std::string_view name) {
    names.resize(colors.size());
    names.back() = name;
  }
};

/// A GIMP, JASC, Paint.NET or JSON palette or a plain list, told apart by content. Throws Error
/// with the number of a bad line.
Swatches parse_palette_text(std::string_view text);

}  // namespace palettize
