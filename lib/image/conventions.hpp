#pragma once

// Pixels that programs read for a meaning, and that therefore have to stay exact.

#include <vector>

#include "image/pixel_source.hpp"

namespace palettize {

/// Up to two of the colours under alpha 0 in a 4-channel image. If there is one, it may be a key.
std::vector<Color> hidden_colors(const cv::Mat& pixels, ChannelOrder order);

/// The colours of the markers in the border of an Android nine-patch. Empty for any other image.
std::vector<Color> nine_patch_markers(const PixelSource& source);

/// Gives each pixel of the border the entry that is its colour, where there is one.
void restore_border(const PixelSource& source, std::span<const Color> palette, cv::Mat& labels);

}  // namespace palettize
