#include "cluster/seeding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

namespace palettize {
namespace {

float dot(Vec4 a, Vec4 b) { return sum(a * b); }
float dot(const Vector& a, const Vector& b) {
  return std::inner_product(std::begin(a), std::end(a), std::begin(b), 0.0F);
}

template <class Point>
struct WeightedPoint {
  Point position;
  float weight;
};

// A run of points with their mean, and the direction in which they spread most.
template <class Point>
struct Part {
  std::span<WeightedPoint<Point>> points;
  Point mean;
  Point direction;
  float spread = 0;  // Weighted variance along `direction`.

  bool operator<(const Part& other) const { return spread < other.spread; }
};

template <class Points, class Point = typename Points::Point>
Part<Point> describe(const Points& set, std::span<WeightedPoint<Point>> points) {
  // Measuring from a member keeps the sums small enough for floats.
  const Point origin = points[points.size() / 2].position;
  float weight = 0;
  Point moment = set.zero();
  auto scatter = set.per_axis(moment);
  for (const WeightedPoint<Point>& point : points) {
    const Point offset = point.position - origin;
    const Point weighted = offset * point.weight;
    weight += point.weight;
    moment += weighted;
    for (int axis = 0; axis < set.axes(); ++axis) scatter[axis] += weighted * offset[axis];
  }
  const Point shift = moment / weight;
  int widest = 0;
  for (int axis = 0; axis < set.axes(); ++axis) {
    scatter[axis] = scatter[axis] / weight - shift * shift[axis];
    if (scatter[axis][axis] > scatter[widest][widest]) widest = axis;
  }

  Part<Point> part{points, origin + shift, set.zero()};
  part.direction[widest] = 1;
  constexpr int kPowerIterations = 4;
  for (int i = 0; i < kPowerIterations; ++i) {
    Point next = set.zero();
    for (int axis = 0; axis < set.axes(); ++axis) next += scatter[axis] * part.direction[axis];
    const float variance = std::sqrt(dot(next, next));
    if (variance == 0) break;
    part.direction = next / variance;
    part.spread = variance * weight;
  }
  return part;
}

// Orchard and Bouman, "Color Quantization of Images" (1991): keep halving the part that spreads
// most, across its principal axis.
template <class Points, class Point = typename Points::Point>
std::vector<Point> split(const Points& set, std::size_t count) {
  std::vector<WeightedPoint<Point>> points;
  points.reserve(set.size());
  for (std::size_t i = 0; i < set.size(); ++i) {
    if (set.weights()[i] > 0) points.push_back({set[i], set.weights()[i]});
  }
  std::priority_queue<Part<Point>> parts;
  // Opaque points can only take opaque centres, so no part may mix them with others.
  const auto translucent =
      std::ranges::find_if_not(points, [](const auto& point) { return is_opaque(point.position); });
  if (count > 1 && translucent != points.begin() && translucent != points.end()) {
    parts.push(describe<Points>(set, {points.begin(), translucent}));
    parts.push(describe<Points>(set, {translucent, points.end()}));
  } else {
    parts.push(describe<Points>(set, std::span(points)));
  }
  while (parts.size() < count && parts.top().spread > 0) {
    Part<Point> part = parts.top();
    parts.pop();
    // The side is a coin toss, so always swapping is faster than std::partition's branch.
    std::size_t below = 0;
    for (WeightedPoint<Point>& point : part.points) {
      const bool is_below = dot(Point(point.position - part.mean), part.direction) < 0;
      std::swap(point, part.points[below]);
      below += static_cast<std::size_t>(is_below);
    }
    if (below == 0 || below == part.points.size()) {
      part.spread = 0;
      parts.push(part);
    } else {
      parts.push(describe<Points>(set, part.points.first(below)));
      parts.push(describe<Points>(set, part.points.subspan(below)));
    }
  }
  std::vector<Point> centres;
  for (; !parts.empty(); parts.pop()) centres.push_back(parts.top().mean);
  return centres;
}

template <class Points>
std::vector<double> weight_totals(const Points& points) {
  return running_totals({points.weights().begin(), points.weights().end()});
}

// Arthur and Vassilvitskii (2007): draw each centre in proportion to its squared distance from
// those before. A new centre leaves distant blocks as they are.
template <class Points, class Point = typename Points::Point>
std::vector<Point> kmeans_plus_plus(const Points& points, std::size_t count, Random& random) {
  const auto blocks = points.blocks();
  std::vector<float> nearest(points.size(), HUGE_VALF);
  std::vector<float> block_reach(blocks.size(), HUGE_VALF);
  std::vector<double> block_cost(blocks.size());
  std::vector<Point> centres{points[random.draw(weight_totals(points))]};
  while (centres.size() < count) {
    for (std::size_t b = 0; b < blocks.size(); ++b) {
      if (blocks[b].squared_gap(centres.back()) >= block_reach[b]) continue;
      const auto squares = points.squared_distances(b, centres.back());
      block_reach[b] = 0;
      block_cost[b] = 0;
      for (std::size_t i = b * kBlockPoints; i < (b + 1) * kBlockPoints; ++i) {
        nearest[i] = std::min(nearest[i], squares[i % kBlockPoints]);
        block_reach[b] = std::max(block_reach[b], nearest[i]);
        block_cost[b] += nearest[i] * points.weights()[i];
      }
    }
    const std::vector<double> totals = running_totals(block_cost);
    if (totals.back() == 0) break;
    const std::size_t first = random.draw(totals) * kBlockPoints;
    std::vector<double> costs(kBlockPoints);
    for (std::size_t i = 0; i < kBlockPoints; ++i) {
      costs[i] = nearest[first + i] * points.weights()[first + i];
    }
    centres.push_back(points[first + random.draw(running_totals(costs))]);
  }
  return centres;
}

}  // namespace

template <class Points>
std::vector<typename Points::Point> seed_centres(Init init, const Points& points, std::size_t count,
                                                 Random& random) {
  if (init == Init::split) return split(points, count);
  if (init == Init::kmeans_plus_plus) return kmeans_plus_plus(points, count, random);

  std::vector centres(count, points.mean());
  const std::vector<double> totals = weight_totals(points);
  for (auto& centre : centres) {
    if (init == Init::random) {
      centre = points[random.draw(totals)];
    } else {
      constexpr double kOffsetLevels = 10;
      for (int axis = 0; axis < points.free_axes(); ++axis) {
        centre[axis] += static_cast<float>((2 * random.uniform() - 1) * kOffsetLevels);
      }
    }
  }
  return centres;
}

template std::vector<Vec4> seed_centres(Init, const PointSet&, std::size_t, Random&);
template std::vector<Vector> seed_centres(Init, const VectorSet&, std::size_t, Random&);

}  // namespace palettize
