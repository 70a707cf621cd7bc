#pragma once

#include "base/parallel.hpp"
#include "cluster/breathing.hpp"
#include "cluster/builder.hpp"
#include "cluster/seeding.hpp"

namespace palettize {

/// As in scikit-learn, the tolerance is relative to the mean variance of the axes.
template <class Points>
double settled_distance(const Points& points, double tolerance) {
  const auto mean = points.mean();
  double weight = 0;
  double scatter = 0;
  for (std::size_t block = 0; block < points.blocks().size(); ++block) {
    const float* weights = &points.weights()[block * kBlockPoints];
    for (const float square : points.squared_distances(block, mean)) {
      weight += *weights;
      scatter += *weights++ * square;
    }
  }
  return tolerance * scatter / weight / points.free_axes();
}

template <class Point>
struct Attempt {
  Clusters<Point> clusters;
  int steps = 0;
};

template <class Point>
struct KMeansGoal {
  std::vector<Point> pinned;
  std::size_t wanted;
  float power;
  double settled;
};

/// One start: seeds, Lloyd's algorithm, and breaths.
template <class Points, class Point>
Attempt<Point> try_start(const Points& points, const KMeansGoal<Point>& goal,
                         const KMeansSettings& settings, std::size_t restart) {
  // Finding merges takes time quadratic in the entries, and gains little for large palettes.
  constexpr std::size_t kMaxBreathingEntries = 1024;
  Random random(settings.seed, restart);
  // Splitting has no chance in it, so it would give every restart the same start.
  const Init init =
      settings.init == Init::split && restart > 0 ? Init::kmeans_plus_plus : settings.init;
  std::vector<Point> centres = goal.pinned;
  for (const Point& seed : seed_centres(init, points, goal.wanted, random)) centres.push_back(seed);
  // A centre that starts empty is moved to a costly point.
  centres.resize(goal.pinned.size() + goal.wanted, Point(centres.back()));

  // The last run, on every point, gets at least one step. If that is all, this one only ranks
  // seeds.
  const int allowed = settings.max_total_steps - 1;
  const int max_steps = std::clamp(allowed, 1, settings.max_starting_steps);
  Lloyd lloyd(points, goal.power, goal.pinned.size());
  Clusters<Point> clusters = lloyd.run(centres, max_steps, goal.settled);
  if (allowed == 0) {
    clusters.centres = centres;
    return {std::move(clusters), 0};
  }
  if (goal.wanted <= kMaxBreathingEntries) {
    clusters = breathe(lloyd, std::move(clusters),
                       {settings.breaths, std::min(settings.breath_steps, max_steps), goal.settled,
                        allowed, settings.max_idle_breaths},
                       random);
  }
  return {std::move(clusters), lloyd.steps()};
}

template <class Points, class Point>
Attempt<Point> best_start(const Points& points, const KMeansGoal<Point>& goal,
                          const KMeansSettings& settings) {
  std::vector<Attempt<Point>> attempts(settings.restarts);
  parallel_for(attempts.size(), [&](std::size_t restart) {
    attempts[restart] = try_start(points, goal, settings, restart);
  });
  return std::move(*std::ranges::min_element(
      attempts, {}, [](const Attempt<Point>& attempt) { return attempt.clusters.total_cost(); }));
}

}  // namespace palettize
