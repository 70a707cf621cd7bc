#pragma once

#include "codec/png/png.hpp"

namespace palettize {

/// The smallest PNG found among these forms of one picture, and ways to filter their rows.
Bytes write_smallest_png(std::span<const PngForm> forms, Effort effort);

}  // namespace palettize
