#pragma once

#include "histogram/color_counter.hpp"
#include "image/pixel_source.hpp"
#include "perception/importance.hpp"

namespace palettize {

struct CountSettings {
  std::size_t max_bins = 0;
  /// A larger image is sampled, if it is opaque and has many colours.
  std::size_t max_samples = SIZE_MAX;
  cv::Mat mask = {};  ///< If not empty, an 8-bit factor for each pixel's weight.
};

/// Counts an image's colours. With `importance`, pixels weigh more where errors show more.
ColorCounter count_colors(const PixelSource& source, const CountSettings& settings,
                          const Importance* importance = nullptr);

}  // namespace palettize
