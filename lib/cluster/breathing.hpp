#pragma once

#include "base/random.hpp"
#include "cluster/lloyd.hpp"

namespace palettize {

struct BreathingPlan {
  int breaths;
  int max_steps;  ///< Of each run of Lloyd's algorithm, like `settled`.
  double settled;
  int max_total_steps;   ///< That `lloyd` may have taken by the end.
  int max_idle_breaths;  ///< It ends after so many breaths in a row that gain next to nothing.
};

/// Escapes local optima, after Fritzke's "Breathing k-means" (2020): add centres where the cost is
/// highest, merge as many where that costs least, and keep the result if it is better.
/// `start` is the result of `lloyd`'s last run.
template <class Points, class Point = typename Points::Point>
Clusters<Point> breathe(Lloyd<Points>& lloyd, Clusters<Point> start, const BreathingPlan& plan,
                        Random& random);

}  // namespace palettize
