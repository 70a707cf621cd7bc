#pragma once

// Passes over all of a caller's rows, which are not copied.

#include "color/vector_set.hpp"
#include "palettize/cluster.hpp"

namespace palettize {

/// What each axis is multiplied by, for its weight in the distance. Empty if none has one.
std::vector<double> axis_factors(const ClusterOptions& options);

struct Pass {
  std::vector<std::int32_t> labels;  ///< -1 for a weightless row that is not finite.
  std::vector<float> costs;          ///< Unweighted; only if they were asked for.
  double inertia = 0;
  cv::Mat means;  ///< Of each centre's rows, or where it has none, the centre.
};

enum class Wanted { labels, costs, means };

/// Labels are found in floats; all else is summed in doubles.
Pass pass_over(const cv::Mat& rows, const cv::Mat& centres, const ClusterOptions& options,
               Wanted wanted);

/// Every row that has weight.
std::vector<VectorSet::Member> all_members(const cv::Mat& rows, const ClusterOptions& options);

/// About `count` rows, weighted to stand for all. Half are drawn by their weights, and half by
/// those times their `costs`, if any, so that a few rows far from the rest are not missed.
std::vector<VectorSet::Member> sample_members(const cv::Mat& rows, const ClusterOptions& options,
                                              std::size_t count, const Pass* costs = nullptr);

}  // namespace palettize
