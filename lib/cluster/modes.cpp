#include "cluster/modes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "cluster/window.hpp"

namespace palettize {
namespace {

// The nearest node of a grid, in steps from the origin. Halves round to even, as in NumPy.
double node_of(float value, float origin, float side) {
  constexpr double kRounder = 0x1.8p52;  // Adding it leaves no bits for a fraction.
  return (static_cast<double>(value) - origin) / side + kRounder - kRounder;
}

// Two cells share a key about once in 2 ^ 64.
std::uint64_t with_node(std::uint64_t key, double node) {
  constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
  return (std::rotl(key, 29) ^ std::rotl(std::bit_cast<std::uint64_t>(node + 0.0), 23)) * kOdd + 1;
}

// Centres that are more than a bandwidth apart, with a search for the nearest within one. A grid
// over the first three axes finds the candidates.
template <class Point>
class SpacedCentres {
 public:
  SpacedCentres(float bandwidth, int axes) : bandwidth_(bandwidth), axes_(std::min(axes, 3)) {}

  // The index of the nearest centre within the bandwidth, or else of `point`, newly added.
  std::int32_t join_or_add(const Point& point) {
    std::pair<float, std::int32_t> nearest{bandwidth_ * bandwidth_, INT32_MAX};
    // A cell is two bandwidths wide, so the ball meets those at the corners of its box.
    for (int corner = 0; corner < 1 << axes_; ++corner) {
      const auto [first, last] = cells_.equal_range(key(point, corner, bandwidth_));
      std::for_each(first, last, [&](const auto& entry) {
        nearest =
            std::min(nearest, {squared_distance(centres_[entry.second], point), entry.second});
      });
    }
    if (nearest.second != INT32_MAX) return nearest.second;
    const auto index = static_cast<std::int32_t>(centres_.size());
    cells_.emplace(key(point, 0, 0), index);
    centres_.push_back(point);
    return index;
  }

  [[nodiscard]] const std::vector<Point>& centres() const { return centres_; }

 private:
  [[nodiscard]] std::uint64_t key(const Point& point, int corner, float reach) const {
    constexpr float kSide = 2.001F;
    std::uint64_t cell = 0;
    for (int axis = 0; axis < axes_; ++axis)
      cell = with_node(cell, node_of(point[axis], (corner >> axis & 1) != 0 ? reach : -reach,
                                     kSide * bandwidth_));
    return cell;
  }

  float bandwidth_;
  int axes_;
  std::vector<Point> centres_;
  std::unordered_multimap<std::uint64_t, std::int32_t> cells_;
};

// The points in a random order in which each next one is a random pixel's colour among the rest:
// Efraimidis and Spirakis's weighted sampling.
std::vector<std::uint32_t> weighted_shuffle(std::span<const float> weights, std::uint64_t seed) {
  Random random(seed);
  std::vector<std::pair<double, std::uint32_t>> keys;
  for (std::uint32_t i = 0; i < weights.size(); ++i) {
    const float weight = weights[i];
    if (weight > 0) keys.emplace_back(-std::log1p(-random.uniform()) / weight, i);
  }
  std::ranges::sort(keys);
  std::vector<std::uint32_t> order;
  order.reserve(keys.size());
  for (const auto& key : keys) order.push_back(key.second);
  return order;
}

// One point's votes, by cluster. Few clusters ever reach the same point.
class Ballot {
 public:
  void add(std::int32_t cluster, std::int32_t votes) {
    const auto found = std::ranges::find(tallies_, cluster, &Tally::cluster);
    if (found == tallies_.end()) {
      tallies_.push_back({cluster, votes});
    } else {
      found->votes += votes;
    }
  }
  [[nodiscard]] bool empty() const { return tallies_.empty(); }
  // The earliest cluster wins a tie.
  [[nodiscard]] std::int32_t winner() const {
    return std::ranges::min(tallies_, {}, [](Tally t) { return std::pair(-t.votes, t.cluster); })
        .cluster;
  }

 private:
  struct Tally {
    std::int32_t cluster;
    std::int32_t votes;
  };
  std::vector<Tally> tallies_;
};

}  // namespace

template <class Points, class Point>
std::vector<Point> bin_seeds(const Points& points, float bandwidth, double least_weight) {
  const Point& origin = points.origin();
  std::unordered_map<std::uint64_t, std::size_t> places;
  std::vector<Point> seeds;
  std::vector<double> weights;
  std::pair<std::uint64_t, std::size_t> latest{};
  Point seed = origin;
  for (std::size_t i = 0; i < points.size(); ++i) {
    std::uint64_t key = 0;
    for (int axis = 0; axis < points.axes(); ++axis) {
      const double node = node_of(points.value(i, axis), origin[axis], bandwidth);
      key = with_node(key, node);
      seed[axis] = static_cast<float>(node * bandwidth + origin[axis]);
    }
    if (i == 0 || key != latest.first) latest = *places.try_emplace(key, seeds.size()).first;
    if (latest.second == seeds.size()) {
      seeds.push_back(seed);
      weights.push_back(0);
    }
    weights[latest.second] += points.weights()[i];
  }
  std::vector<Point> kept;
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    if (weights[i] >= least_weight) kept.push_back(seeds[i]);
  }
  return kept;
}

template <class Points, class Point>
Modes<Point> find_modes(const Points& points, const std::vector<Point>& seeds, float bandwidth,
                        int max_steps, const std::function<void(double)>& progress) {
  constexpr std::size_t kBatch = 4096;
  std::vector<Mode<Point>> climbs(seeds.size());
  for (std::size_t first = 0; first < seeds.size(); first += kBatch) {
    if (progress && first > 0)
      progress(static_cast<double>(first) / static_cast<double>(seeds.size()));
    parallel_for(std::min(kBatch, seeds.size() - first), [&](std::size_t i) {
      climbs[first + i] =
          Window(points, bandwidth).climb(seeds[first + i], max_steps, [](const Point&) {});
    });
  }
  // Ties go as in scikit-learn.
  std::ranges::sort(climbs, [](const Mode<Point>& a, const Mode<Point>& b) {
    return a.weight != b.weight ? a.weight > b.weight
                                : Points::as_given(a.position) > Points::as_given(b.position);
  });

  Modes<Point> modes;
  SpacedCentres<Point> spaced(bandwidth, points.axes());
  for (const Mode<Point>& mode : climbs) {
    if (mode.weight > 0) spaced.join_or_add(mode.position);
    modes.steps = std::max(modes.steps, mode.steps);
  }
  modes.centres = spaced.centres();
  return modes;
}

template <class Points, class Point>
Modes<Point> vote_for_modes(const Points& points, float bandwidth, std::uint64_t seed) {
  Modes<Point> modes;
  SpacedCentres<Point> spaced(bandwidth, points.axes());
  std::vector<Ballot> ballots(points.size());
  std::vector<std::int32_t> votes(points.size());
  std::vector<std::uint32_t> reached;
  for (const std::uint32_t start : weighted_shuffle(points.weights(), seed)) {
    if (!ballots[start].empty()) continue;
    Window window(points, bandwidth);
    const Mode<Point> mode = window.climb(points[start], kMaxClimbSteps, [&](const Point& centre) {
      points.count_inside(window.blocks(), centre, bandwidth, votes.data());
      reached.insert(reached.end(), window.blocks().begin(), window.blocks().end());
    });
    const std::int32_t cluster = spaced.join_or_add(mode.position);
    std::ranges::sort(reached);
    reached.erase(std::unique(reached.begin(), reached.end()), reached.end());
    for (const std::size_t block : reached) {
      for (std::size_t i = block * kBlockPoints; i < (block + 1) * kBlockPoints; ++i) {
        if (votes[i] > 0) ballots[i].add(cluster, std::exchange(votes[i], 0));
      }
    }
    reached.clear();
    modes.steps = std::max(modes.steps, mode.steps);
  }
  modes.centres = spaced.centres();
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (points.weights()[i] > 0) modes.labels.push_back(ballots[i].winner());
  }
  return modes;
}

template std::vector<Vec4> bin_seeds(const PointSet&, float, double);
template std::vector<Vector> bin_seeds(const VectorSet&, float, double);
template Modes<Vec4> find_modes(const PointSet&, const std::vector<Vec4>&, float, int,
                                const std::function<void(double)>&);
template Modes<Vector> find_modes(const VectorSet&, const std::vector<Vector>&, float, int,
                                  const std::function<void(double)>&);
template Modes<Vec4> vote_for_modes(const PointSet&, float, std::uint64_t);
template Modes<Vector> vote_for_modes(const VectorSet&, float, std::uint64_t);

}  // namespace palettize
