#pragma once

#include <cstdint>
#include <vector>

namespace palettize {

/// A square tile, row by row, of the order in which its places get their dots.
struct Thresholds {
  int side;  ///< A power of two.
  std::vector<std::uint16_t> ranks;
};

Thresholds bayer_thresholds(int side);

/// 64 x 64, and made on first use. At every tone its dots are spread evenly, but with no pattern.
const Thresholds& blue_noise_thresholds();

}  // namespace palettize
