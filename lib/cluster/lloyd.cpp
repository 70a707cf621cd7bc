#include "cluster/lloyd.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/parallel.hpp"

namespace palettize {
namespace {

// Moving each centre past its target reaches the same optimum in about half the steps.
constexpr float kOverRelaxation = 1.7F;

// The value that minimises the sum of weight * |value - it| ^ power: the weighted median for
// power 1. The sum is convex, so its slope can be bisected.
float minimise_power_sum(std::vector<float>& values, std::vector<float>& weights, float power,
                         float precision) {
  auto [low, high] = std::ranges::minmax(values);
  const float reach = high - low;
  const std::size_t count = values.size();
  values.resize(padded(count), low);
  weights.resize(padded(count), 0);
  for (float middle = 0;
       high - low > precision && (middle = (low + high) / 2) > low && middle < high;) {
    const float slope =
        kernels().power_slope(values.data(), weights.data(), count, middle, reach, power);
    (slope > 0 ? high : low) = middle;
  }
  return (low + high) / 2;
}

template <class Points>
auto minkowski_centre(const Points& points, const std::vector<std::uint32_t>& members,
                      float power) {
  auto centre = points.zero();
  std::vector<float> values;
  std::vector<float> weights;
  weights.reserve(padded(members.size()));
  for (const std::uint32_t i : members) weights.push_back(points.weights()[i]);
  for (int axis = 0; axis < points.axes(); ++axis) {
    values.clear();
    for (const std::uint32_t i : members) values.push_back(points.value(i, axis));
    centre[axis] = minimise_power_sum(values, weights, power, Points::kPrecision);
  }
  return centre;
}

}  // namespace

template <class Points>
Lloyd<Points>::Lloyd(const Points& points, float power, std::size_t pinned, bool hurries)
    : points_(points),
      power_(power),
      hurries_(hurries),
      pinned_(pinned),
      counted_(points.size(), -1) {}

template <class Points>
auto Lloyd<Points>::mean_of(const Totals& totals) const -> Point {
  Point mean = points_.zero();
  for (int axis = 0; axis < points_.axes(); ++axis)
    mean[axis] = static_cast<float>(totals.moment[axis] / totals.weight);
  return mean;
}

template <class Points>
void Lloyd<Points>::transfer(std::size_t point, std::int32_t label, int sign) {
  const double weight = sign * static_cast<double>(points_.weights()[point]);
  Totals& totals = totals_[label];
  for (int axis = 0; axis < points_.axes(); ++axis)
    totals.moment[axis] += weight * points_.value(point, axis);
  totals.weight += weight;
  totals.members += sign;
  totals.opaque_members += points_.is_opaque(point) ? sign : 0;
  if (totals.members == 0)
    totals = {points_.per_axis(0.0)};  // Sheds the rounding left by what came and went.
}

// Few points change cluster in a step, so only those are moved between the totals.
template <class Points>
void Lloyd<Points>::update_totals() {
  const std::vector<std::int32_t>& labels = assignment_.labels;
  for (std::size_t block = 0; block < labels.size(); block += kBlockPoints) {
    std::array<std::uint8_t, kBlockPoints> changed{};
    std::size_t changes = 0;
    if (std::memcmp(&labels[block], &counted_[block], kBlockPoints * sizeof(labels[0])) == 0)
      continue;
    for (std::size_t i = 0; i < kBlockPoints; ++i) {
      changed[changes] = static_cast<std::uint8_t>(i);
      changes += static_cast<std::size_t>(labels[block + i] != counted_[block + i]);
    }
    for (std::size_t change = 0; change < changes; ++change) {
      const std::size_t i = block + changed[change];
      if (points_.weights()[i] > 0) {
        if (counted_[i] >= 0) transfer(i, counted_[i], -1);
        transfer(i, labels[i], 1);
      }
      counted_[i] = labels[i];
    }
  }
}

template <class Points>
auto Lloyd<Points>::best_centres(const std::vector<Point>& centres) const -> std::vector<Point> {
  std::vector<Point> best = centres;
  if (power_ == 2) {
    for (std::size_t c = pinned_; c < best.size(); ++c) {
      if (totals_[c].members > 0) best[c] = mean_of(totals_[c]);
    }
  } else {
    std::vector<std::vector<std::uint32_t>> members(best.size());
    for (std::uint32_t i = 0; i < points_.size(); ++i) {
      if (points_.weights()[i] > 0) members[counted_[i]].push_back(i);
    }
    parallel_for(best.size(), [&](std::size_t c) {
      if (c < pinned_ || members[c].empty()) return;
      best[c] = minkowski_centre(points_, members[c], power_);
    });
  }
  for (std::size_t c = pinned_; c < best.size(); ++c) {
    if (totals_[c].opaque_members > 0) take_alpha(best[c], points_.zero());
  }
  return best;
}

// Moves centres without points onto the points that cost most.
template <class Points>
void Lloyd<Points>::refill_empty(std::vector<Point>& centres) const {
  std::vector<std::size_t> empty;
  for (std::size_t c = pinned_; c < centres.size(); ++c) {
    if (totals_[c].members == 0) empty.push_back(c);
  }
  if (empty.empty()) return;
  std::vector<std::pair<double, std::size_t>> worst;
  for (std::size_t i = 0; i < points_.size(); ++i) {
    if (point_cost(i) > 0) worst.emplace_back(-point_cost(i), i);
  }
  const std::size_t count = std::min(empty.size(), worst.size());
  std::partial_sort(worst.begin(), worst.begin() + static_cast<std::ptrdiff_t>(count), worst.end());
  for (std::size_t i = 0; i < count; ++i) centres[empty[i]] = points_[worst[i].second];
}

template <class Points>
Clusters<typename Points::Point> Lloyd<Points>::summarise(const std::vector<Point>& assigned,
                                                          std::vector<Point> moved) const {
  const std::size_t count = moved.size();
  Clusters<Point> clusters{std::move(moved), std::vector<double>(count),
                           std::vector<double>(count)};
  for (std::size_t i = 0; i < points_.size(); ++i) clusters.costs[counted_[i]] += point_cost(i);
  for (std::size_t c = 0; c < count; ++c) {
    clusters.weights[c] = totals_[c].weight;
    if (power_ != 2 || totals_[c].members == 0) continue;
    // The parallel axis theorem gives the cost after the last move without another pass.
    const Point mean = mean_of(totals_[c]);
    const double saved = totals_[c].weight * (squared_distance(assigned[c], mean) -
                                              squared_distance(clusters.centres[c], mean));
    clusters.costs[c] = std::max(clusters.costs[c] - saved, 0.0);
  }
  return clusters;
}

template <class Points>
Clusters<typename Points::Point> Lloyd<Points>::run(std::vector<Point> centres, int max_steps,
                                                    double settled) {
  totals_.resize(std::max(totals_.size(), centres.size()), {points_.per_axis(0.0)});
  for (int step = 1;; ++step) {
    ++steps_;
    assign(points_, centres, power_, assignment_);
    update_totals();
    std::vector<Point> best = best_centres(centres);
    refill_empty(best);
    moved_ = 0;
    for (std::size_t c = 0; c < best.size(); ++c) moved_ += squared_distance(best[c], centres[c]);
    if (step >= max_steps || moved_ <= settled) return summarise(centres, std::move(best));

    for (std::size_t c = pinned_; c < best.size(); ++c) {
      const bool smooth = hurries_ && step > 1 && power_ == 2 && totals_[c].members > 0;
      centres[c] = smooth ? Point(centres[c] + (best[c] - centres[c]) * kOverRelaxation) : best[c];
      take_alpha(centres[c], best[c]);
    }
  }
}

template class Lloyd<PointSet>;
template class Lloyd<VectorSet>;

}  // namespace palettize
