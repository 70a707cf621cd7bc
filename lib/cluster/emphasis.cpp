#include "cluster/emphasis.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cluster/seeding.hpp"

namespace palettize {

Histogram favour_rare_colors(Histogram histogram, double evenness) {
  constexpr int kRegionBits = 20;  // Of the curve position: cubes 32 levels wide.
  const auto entries = histogram.entries();
  for (std::size_t begin = 0, end = 0; begin < entries.size(); begin = end) {
    const std::uint32_t region = entries[begin].curve_position >> kRegionBits;
    double weight = 0;
    for (; end < entries.size() && entries[end].curve_position >> kRegionBits == region; ++end)
      weight += entries[end].weight;
    histogram.scale(begin, end, std::pow(weight, -evenness));
  }
  return histogram;
}

void emphasise_outliers(PointSet& merged, PointSet& points, std::size_t entries, double evenness) {
  constexpr double kGainPerEvenness = 1.8;  // For each time the mean error that a colour has.
  constexpr double kGreatestFactor = 50;
  Random unused(0);
  const std::vector<Vec4> rough =
      seed_centres(Init::split, merged, divide_up<std::size_t>(entries, 2), unused);
  Assignment nearest;
  assign(merged, rough, 2, nearest);
  const auto weights = merged.weights();
  const double mean =
      std::inner_product(weights.begin(), weights.end(), nearest.distances.begin(), 0.0) /
      std::accumulate(weights.begin(), weights.end(), 0.0);
  if (mean == 0) return;
  const auto reweigh = [&](PointSet& set) {
    for (std::size_t i = 0; i < set.size(); ++i) {
      set.scale_weight(
          i, static_cast<float>(std::min(
                 1 + kGainPerEvenness * evenness * nearest.distances[i] / mean, kGreatestFactor)));
    }
  };
  reweigh(merged);
  assign(points, rough, 2, nearest);
  reweigh(points);
}

}  // namespace palettize
