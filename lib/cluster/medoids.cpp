// Schubert and Rousseeuw's FasterPAM: one pass over the points finds which pick a candidate should
// replace.

#include "cluster/medoids.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "color/point_set.hpp"

namespace palettize {
namespace {

class Picks {
 public:
  Picks(const PointSet& points, std::vector<Vec4> chart, std::size_t count)
      : points_(points), chart_(std::move(chart)), picked_(count), served_(points.size()) {
    std::iota(picked_.begin(), picked_.end(), 0);
    for (std::size_t i = 0; i < served_.size(); ++i) serve(i);
  }

  // In the chart's order, and without those that serve no point.
  [[nodiscard]] std::set<std::size_t> used() const {
    std::set<std::size_t> used;
    for (const Served& served : served_) used.insert(picked_[served.pick]);
    return used;
  }

  // False if no swap gains.
  bool offer(std::size_t candidate) {
    double gain = 0;
    std::vector<double> losses(picked_.size());
    for (std::size_t i = 0; i < served_.size(); ++i) {
      const Served& now = served_[i];
      const float distance = squared_distance(points_[i], chart_[candidate]);
      const double weight = points_.weights()[i];
      if (distance < now.nearest) {
        gain += weight * (now.nearest - distance);
      } else {
        losses[now.pick] += weight * (std::min(distance, now.second) - now.nearest);
      }
    }
    const auto cheapest = std::ranges::min_element(losses);
    if (gain <= *cheapest) return false;
    const Vec4 gone = chart_[std::exchange(picked_[cheapest - losses.begin()], candidate)];
    for (std::size_t i = 0; i < served_.size(); ++i) {
      if (std::min(squared_distance(points_[i], gone),
                   squared_distance(points_[i], chart_[candidate])) <= served_[i].second)
        serve(i);
    }
    return true;
  }

 private:
  struct Served {
    std::size_t pick = 0;
    float nearest = kFarAway;
    float second = kFarAway;
  };

  void serve(std::size_t point) {
    Served best;
    for (std::size_t pick = 0; pick < picked_.size(); ++pick) {
      const float distance = squared_distance(points_[point], chart_[picked_[pick]]);
      best = distance < best.nearest
                 ? Served{pick, distance, best.nearest}
                 : Served{best.pick, best.nearest, std::min(best.second, distance)};
    }
    served_[point] = best;
  }

  const PointSet& points_;
  std::vector<Vec4> chart_;
  std::vector<std::size_t> picked_;
  std::vector<Served> served_;
};

}  // namespace

std::vector<Color> pick_from_chart(const Histogram& histogram, const Space& space,
                                   std::span<const Color> chart, std::size_t count) {
  constexpr std::size_t kMostPoints = 4096;
  constexpr int kMostRounds = 20;
  std::vector<Color> visible;
  std::ranges::copy_if(chart, std::back_inserter(visible), &Color::a);
  if (histogram.entries().empty()) visible.resize(std::min(visible.size(), count));
  if (visible.size() <= count) return visible;
  const PointSet points(histogram, space, kMostPoints);
  Picks picks(points, space.to_points(visible), count);
  bool has_changed = true;
  for (int round = 0; round < kMostRounds && std::exchange(has_changed, false); ++round) {
    for (std::size_t i = 0; i < visible.size(); ++i) has_changed = picks.offer(i) || has_changed;
  }
  const std::set<std::size_t> picked = picks.used();
  std::vector<Color> colors(picked.size());
  std::ranges::transform(picked, colors.begin(), [&](std::size_t i) { return visible[i]; });
  return colors;
}

}  // namespace palettize
