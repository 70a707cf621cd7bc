#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "color/point_set.hpp"
#include "color/vector_set.hpp"

namespace palettize {

template <class Point>
struct Modes {
  std::vector<Point> centres;
  int steps = 0;  ///< Of the longest climb.
  /// From vote_for_modes() only: the cluster of each point that has weight, in order.
  std::vector<std::int32_t> labels;
};

/// One more than scikit-learn's default `max_iter`, as it counts.
inline constexpr int kMaxClimbSteps = 301;

/// The nodes of a grid as fine as the bandwidth that at least so much weight is nearest to.
template <class Points, class Point = typename Points::Point>
std::vector<Point> bin_seeds(const Points& points, float bandwidth, double least_weight = 0);

/// As scikit-learn's MeanShift: climb from each seed, then keep the heaviest of the modes within a
/// bandwidth of each other. `progress` is told the share that is done, if there are many seeds.
template <class Points, class Point>
Modes<Point> find_modes(const Points& points, const std::vector<Point>& seeds, float bandwidth,
                        int max_steps = kMaxClimbSteps,
                        const std::function<void(double)>& progress = {});

/// The classic form: climb from random points until every one has been inside a window, and give
/// each to the cluster whose windows held it most often.
template <class Points, class Point = typename Points::Point>
Modes<Point> vote_for_modes(const Points& points, float bandwidth, std::uint64_t seed);

/// As scikit-learn's estimate_bandwidth: the mean distance from a point to the farthest of its
/// nearest `quantile` of all. Up to `queries` points, at even steps, stand for all; 512 do to well
/// within one per cent.
template <class Points>
double estimate_bandwidth(const Points& points, double quantile, std::size_t queries = 512);

}  // namespace palettize
