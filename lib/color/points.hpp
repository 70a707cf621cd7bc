#pragma once

// The clustering algorithms are written once, as templates over two kinds of weighted points:
// PointSet for a histogram's colours, and VectorSet for any others. Both have the members of
// PointSet that are not marked as its own, and these types.

#include <cmath>
#include <cstdint>
#include <vector>

namespace palettize {

inline constexpr std::size_t kGroupBlocks = 16;

template <class Bounds>
struct BlockGroup {
  Bounds box;
  std::size_t first_block;
  std::size_t end_block;
};

/// For each point, its nearest centre and the distance as Kernels::assign gives it.
struct Assignment {
  std::vector<std::int32_t> labels;
  std::vector<float> distances;
};

/// What K-means sums, from such a distance.
inline double cost_of(float distance, float power) {
  return power == 2 || power == 1 ? distance : std::pow(static_cast<double>(distance), power);
}

/// The weight in a window, and the way from its centre to their mean.
template <class Point>
struct Pull {
  Point shift;
  double weight;
};

}  // namespace palettize
