#pragma once

#include <array>
#include <numeric>
#include <vector>

#include "color/point_set.hpp"
#include "color/vector_set.hpp"

namespace palettize {

/// Centres with the weight and the summed cost of the points that each was given.
template <class Point>
struct Clusters {
  std::vector<Point> centres;
  std::vector<double> weights;
  std::vector<double> costs;

  [[nodiscard]] double total_cost() const {
    return std::accumulate(costs.begin(), costs.end(), 0.0);
  }
};

/// Lloyd's algorithm on weighted points, for any Minkowski distance. The first `pinned` centres
/// never move, and a centre that holds an opaque point is opaque.
template <class Points>
class Lloyd {
 public:
  using Point = typename Points::Point;

  /// With `hurries`, it reaches a like optimum in about half the steps, but by another path.
  Lloyd(const Points& points, float power, std::size_t pinned, bool hurries = true);

  /// Alternates assignment and update until the squared moves of the centres sum to no more than
  /// `settled`, or for `max_steps`.
  Clusters<Point> run(std::vector<Point> centres, int max_steps, double settled);

  /// What the last step of run() assigned.
  [[nodiscard]] const Assignment& assignment() const { return assignment_; }
  [[nodiscard]] double point_cost(std::size_t point) const {
    return points_.weights()[point] * cost_of(assignment_.distances[point], power_);
  }
  [[nodiscard]] const Points& points() const { return points_; }
  [[nodiscard]] std::size_t pinned() const { return pinned_; }
  /// The sum of the squared moves of the last step.
  [[nodiscard]] double last_move() const { return moved_; }
  [[nodiscard]] int steps() const { return steps_; }

 private:
  struct Totals {
    typename Points::template PerAxis<double> moment;
    double weight = 0;
    std::int32_t members = 0;
    std::int32_t opaque_members = 0;
  };

  [[nodiscard]] Point mean_of(const Totals& totals) const;
  void transfer(std::size_t point, std::int32_t label, int sign);
  void update_totals();
  [[nodiscard]] std::vector<Point> best_centres(const std::vector<Point>& centres) const;
  void refill_empty(std::vector<Point>& centres) const;
  [[nodiscard]] Clusters<Point> summarise(const std::vector<Point>& assigned,
                                          std::vector<Point> moved) const;

  const Points& points_;
  float power_;
  bool hurries_;
  std::size_t pinned_;
  int steps_ = 0;
  double moved_ = 0;
  Assignment assignment_;
  std::vector<std::int32_t> counted_;  // The labels that `totals_` reflects.
  std::vector<Totals> totals_;
};

}  // namespace palettize
