#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "image/pixel_source.hpp"

namespace palettize {

/// Summed over the three channels. With alpha, the mean of the errors over black and over white.
double squared_error(Color first, Color second);
double squared_error(std::span<const Color> first, std::span<const Color> second, bool has_alpha);

struct Tally {
  std::vector<std::uint64_t> counts;  ///< Pixels per entry.
  double mse = 0;
};

Tally take_tally(const PixelSource& source, std::span<const Color> palette, const cv::Mat& labels);

}  // namespace palettize
