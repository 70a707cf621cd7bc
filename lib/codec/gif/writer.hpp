#pragma once

#include "palettize/image.hpp"

namespace palettize {

/// A still GIF. Throws Error if the format cannot hold it.
Bytes write_gif(const IndexedImage& image);

}  // namespace palettize
