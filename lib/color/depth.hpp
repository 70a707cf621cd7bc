#pragma once

#include "image/raw_image.hpp"

namespace palettize {

/// Notes what clipping a float image to 0 to 1 loses. Throws Error if that is most of it.
void check_float_range(const RawImage& image, Losses& losses);

/// Notes what rounding 16-bit samples to 8 loses. Throws Error if they span too little of the
/// range.
void check_depth(const cv::Mat& words, Losses& losses);

}  // namespace palettize
