#include "cluster/breathing.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace palettize {
namespace {

// How many centres a breath adds: at first one for every so many, and fewer after each failure.
constexpr std::size_t kCentresPerAddition = 10;
constexpr std::size_t kLeastDepth = 2;

// Adds a centre to each of `count` costly clusters, halfway to one of its points.
template <class Points, class Point>
std::vector<Point> breathe_in(const Points& points, const Assignment& assignment,
                              const Clusters<Point>& clusters, std::size_t count, Random& random) {
  // Chance keeps a failed breath from being tried again.
  std::vector<std::pair<double, std::size_t>> ranked;
  ranked.reserve(clusters.costs.size());
  for (std::size_t c = 0; c < clusters.costs.size(); ++c) {
    ranked.emplace_back(-clusters.costs[c] * (0.5 + random.uniform()), c);
  }
  std::ranges::sort(ranked);
  std::vector<std::vector<std::uint32_t>> members(ranked.size());
  std::vector<std::uint8_t> chosen(ranked.size());
  for (std::size_t i = 0; i < count; ++i) chosen[ranked[i].second] = 1;
  for (std::uint32_t i = 0; i < points.size(); ++i) {
    if (chosen[assignment.labels[i]] != 0) members[assignment.labels[i]].push_back(i);
  }

  std::vector<Point> centres = clusters.centres;
  for (std::size_t c = 0; c < members.size(); ++c) {
    if (members[c].empty()) continue;
    std::vector<double> pull;
    for (const std::uint32_t i : members[c]) {
      pull.push_back(static_cast<double>(points.weights()[i]) * assignment.distances[i]);
    }
    const Point member = points[members[c][random.draw(running_totals(pull))]];
    centres.push_back(Point((centres[c] + member) / 2.0F));
  }
  return centres;
}

// Merges the pairs of neighbours that add least to the cost, by Ward's criterion.
template <class Point>
std::vector<Point> breathe_out(const Clusters<Point>& clusters, std::size_t pinned,
                               std::size_t target) {
  std::vector<Point> centres = clusters.centres;
  constexpr double kLeastWeight = 1e-6;  // Keeps empty clusters from dividing by zero.
  std::vector<float> weights;
  weights.reserve(clusters.weights.size());
  for (const double weight : clusters.weights)
    weights.push_back(static_cast<float>(std::max(weight, kLeastWeight)));
  std::vector<std::tuple<float, std::size_t, std::size_t>> merges;
  for (std::size_t c = pinned; c < centres.size(); ++c) {
    float least = std::numeric_limits<float>::infinity();
    std::size_t partner = c;
    for (std::size_t other = 0; other < centres.size(); ++other) {
      const float share = other < pinned ? 1 : weights[other] / (weights[c] + weights[other]);
      const float cost = share * squared_distance(centres[c], centres[other]);
      if (cost < least && other != c) {
        least = cost;
        partner = other;
      }
    }
    merges.emplace_back(least * weights[c], c, partner);
  }
  std::ranges::sort(merges);

  enum class State : std::uint8_t { untouched, grown, removed };
  std::vector<State> states(centres.size(), State::untouched);
  std::size_t left = centres.size();
  for (const auto& [cost, c, partner] : merges) {
    if (left == target) break;
    if (states[c] != State::untouched || states[partner] != State::untouched) continue;
    if (partner >= pinned) {
      const float share = weights[c] / (weights[c] + weights[partner]);
      Point merged = centres[partner] + (centres[c] - centres[partner]) * share;
      for (const std::size_t part : {c, partner}) {
        if (is_opaque(centres[part])) take_alpha(merged, centres[part]);
      }
      centres[partner] = merged;
    }
    states[partner] = State::grown;
    states[c] = State::removed;
    --left;
  }
  // Filling gaps from the end leaves most indices, and so Lloyd's running totals, as they are.
  for (std::size_t c = centres.size(); c-- > 0;) {
    if (states[c] != State::removed) continue;
    centres[c] = centres.back();
    centres.pop_back();
  }
  centres.resize(target);
  return centres;
}

}  // namespace

template <class Points, class Point>
Clusters<Point> breathe(Lloyd<Points>& lloyd, Clusters<Point> start, const BreathingPlan& plan,
                        Random& random) {
  Clusters<Point> best = std::move(start);
  Assignment best_assignment = lloyd.assignment();
  const std::size_t size = best.centres.size();
  const std::size_t movable = size - lloyd.pinned();
  std::size_t depth = std::min(movable, movable / kCentresPerAddition + kLeastDepth);
  constexpr double kLeastGain = 5e-4;
  for (int breath = 0, idle = 0; breath < plan.breaths && idle < plan.max_idle_breaths &&
                                 plan.max_total_steps - lloyd.steps() >= 2 * plan.max_steps;
       ++breath) {
    const Clusters<Point> grown =
        lloyd.run(breathe_in(lloyd.points(), best_assignment, best, depth, random), plan.max_steps,
                  plan.settled);
    Clusters<Point> next =
        lloyd.run(breathe_out(grown, lloyd.pinned(), size), plan.max_steps, plan.settled);
    idle = next.total_cost() < best.total_cost() * (1 - kLeastGain) ? 0 : idle + 1;
    if (next.total_cost() < best.total_cost()) {
      best = std::move(next);
      best_assignment = lloyd.assignment();
    } else if (depth > kLeastDepth) {
      depth = depth * 2 / 3;
    }
  }
  return best;
}

template Clusters<Vec4> breathe(Lloyd<PointSet>&, Clusters<Vec4>, const BreathingPlan&, Random&);
template Clusters<Vector> breathe(Lloyd<VectorSet>&, Clusters<Vector>, const BreathingPlan&,
                                  Random&);

}  // namespace palettize
