#pragma once

#include "base/effort.hpp"
#include "base/root_finder.hpp"
#include "cluster/builder.hpp"
#include "cluster/modes.hpp"

namespace palettize {

template <class Point>
struct Found {
  float bandwidth = 0;
  Modes<Point> modes;
};

struct BandwidthRange {
  double for_one_mode;  ///< About.
  double least;
  double greatest;  ///< At which one window holds every point.
};

template <class Points>
auto modes_at(const Points& points, float bandwidth, const MeanShiftSettings& settings) {
  auto modes = settings.assign == Assign::votes
                   ? vote_for_modes(points, bandwidth, settings.seed)
                   : find_modes(points, bin_seeds(points, bandwidth), bandwidth);
  // With four axes or more, every seed can lie just too far from its points to see them.
  if (modes.centres.empty()) modes.centres.push_back(points.mean());
  return modes;
}

/// The trial with most modes within those wanted, going on until there is one.
template <class Points, class Point = typename Points::Point>
Found<Point> search_bandwidth(const Points& points, std::size_t most, BandwidthRange range,
                              const MeanShiftSettings& settings) {
  constexpr double kModesPower = 2.7;  // In a photograph, modes go as the bandwidth to minus this.
  const auto wanted = static_cast<double>(most);
  RootFinder finder(range.for_one_mode / std::pow(wanted, 1 / kModesPower), range.least,
                    range.greatest, kModesPower);
  const int trials = by_effort(settings.effort, 3, 8, 24);
  // The count jumps about, so the last few of a large palette take long to find.
  const double close_enough = wanted * (settings.effort == Effort::max ? 1 : 0.97);
  Found<Point> best;
  for (int trial = 0; trial < trials || best.modes.centres.empty(); ++trial) {
    Modes<Point> modes = modes_at(points, finder.value(), settings);
    const std::size_t count = modes.centres.size();
    if (count <= most && count > best.modes.centres.size())
      best = {finder.value(), std::move(modes)};
    const double aim = (close_enough + wanted) / 2;
    if (static_cast<double>(best.modes.centres.size()) >= close_enough ||
        !finder.next(std::log(aim / static_cast<double>(count))))
      break;
  }
  return best;
}

}  // namespace palettize
