#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <opencv2/core.hpp>
#include <span>
#include <vector>

namespace palettize {

/// Seeded draws that are the same with every standard library, unlike <random>'s distributions.
class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : generator_((seed * kGoldenRatio + stream + 1) * kGoldenRatio) {}

  /// From 0 up to, but not including, 1.
  double uniform() { return generator_.uniform(0.0, 1.0); }

  /// An index drawn in proportion to its weight, given the running totals of the weights.
  std::size_t draw(std::span<const double> totals) {
    const auto found = std::upper_bound(totals.begin(), totals.end(), uniform() * totals.back());
    return std::min<std::size_t>(found - totals.begin(), totals.size() - 1);
  }

 private:
  static constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;  // Spreads nearby seeds apart.
  cv::RNG generator_;
};

inline std::vector<double> running_totals(std::vector<double> weights) {
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  return weights;
}

}  // namespace palettize
