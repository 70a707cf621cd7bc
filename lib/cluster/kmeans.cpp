#include <algorithm>
#include <cmath>

#include "cluster/builder.hpp"
#include "cluster/emphasis.hpp"
#include "cluster/kmeans_search.hpp"
#include "image/color_set.hpp"

namespace palettize {
namespace {

// The search runs on merged points, and only its winner is refined on the whole histogram.
struct Budget {
  std::size_t min_bins;
  std::size_t bins_per_entry;
  std::size_t min_search_points;
  std::size_t search_points_per_entry;
  int restarts;
  int max_steps;
  int breath_steps;
  // Breaths are costlier and less chancy with more entries: the count is this / sqrt(entries).
  double breath_budget;
  double tolerance;
};

Budget budget_for(Goal goal, Effort effort) {
  constexpr Budget kFast{4096, 32, 1024, 12, 1, 4, 0, 0, 1e-4};
  // Dither hides what a more careful search would gain.
  constexpr Budget kVisible{8192, 32, 2048, 12, 1, 6, 3, 15, 1e-4};
  constexpr Budget kNormal{8192, 256, 2048, 32, 1, 12, 5, 80, 1e-5};
  constexpr Budget kMax{1 << 18, 256, 8192, 96, 4, 300, 12, 320, 1e-7};
  if (effort == Effort::fast) return kFast;
  if (goal == Goal::visible) return effort == Effort::max ? kNormal : kVisible;
  return effort == Effort::max ? kMax : kNormal;
}

// A flat area that is off by a level shows against a page of its true colour, and a tint shows on
// grey. So a centre takes on any colour, or the greyness, that most of its cluster has.
void follow_majorities(const Space& space, const Lloyd<PointSet>& lloyd,
                       const std::vector<double>& weights, std::vector<Vec4>& centres) {
  constexpr float kGreyWithin = 0.1F;
  constexpr Vec4 kColorAxes{0, 1, 1, 0};
  std::vector<double> greys(centres.size());
  for (std::size_t i = 0; i < lloyd.points().size(); ++i) {
    const std::int32_t c = lloyd.assignment().labels[i];
    const Vec4 point = lloyd.points()[i];
    const float weight = lloyd.points().weights()[i];
    if (2 * weight > weights[c] && is_opaque(point) == is_opaque(centres[c])) centres[c] = point;
    if (squared_length(point * kColorAxes) < kGreyWithin * kGreyWithin) greys[c] += weight;
  }
  for (std::size_t c = 0; c < centres.size() && space.is_perceptual(); ++c) {
    if (2 * greys[c] > weights[c]) centres[c] -= centres[c] * kColorAxes;
  }
}

// Rounds the centres. Those that then coincide are replaced with the colours that cost most.
std::vector<Color> round_centres(const BuildRequest& request, Goal goal,
                                 const Lloyd<PointSet>& lloyd, const Clusters<Vec4>& clusters) {
  ColorSet taken;
  for (const Color color : request.pinned) taken.insert(color);
  std::vector<Color> colors;
  const auto offer = [&](Vec4 point) {
    const Color color = snap(request.space.to_color(point), request.bits);
    if (taken.insert(color)) colors.push_back(color);
  };
  std::vector<Vec4> centres = clusters.centres;
  if (goal == Goal::visible) follow_majorities(request.space, lloyd, clusters.weights, centres);
  for (std::size_t c = request.pinned.size(); c < centres.size(); ++c) offer(centres[c]);
  if (colors.size() == request.wanted) return colors;

  std::vector<std::pair<double, std::size_t>> worst;
  worst.reserve(lloyd.points().size());
  for (std::size_t i = 0; i < lloyd.points().size(); ++i)
    worst.emplace_back(-lloyd.point_cost(i), i);
  std::ranges::sort(worst);
  for (std::size_t i = 0; i < worst.size() && colors.size() < request.wanted; ++i) {
    offer(lloyd.points()[worst[i].second]);
  }
  return colors;
}

Built build_kmeans(const BuildRequest& request, const KMeansSettings& settings) {
  const std::size_t colors = request.histogram.entries().size();
  if (colors <= request.wanted + request.pinned.size() || request.bits != Bits::rgb888) {
    std::vector<Color> distinct = distinct_colors(request);
    if (distinct.size() <= request.wanted) return {std::move(distinct), {}, {}};
  }

  const Budget budget = budget_for(settings.goal, settings.effort);
  const std::size_t search_size =
      std::max(budget.min_search_points, budget.search_points_per_entry * request.wanted);
  const bool visible = settings.goal == Goal::visible;
  const std::optional<Histogram> favoured =
      visible ? std::optional(favour_rare_colors(request.histogram, settings.evenness))
              : std::nullopt;
  const Histogram& histogram = visible ? *favoured : request.histogram;
  PointSet merged(histogram, request.space, search_size);
  PointSet points(histogram, request.space);
  if (visible) emphasise_outliers(merged, points, request.wanted, settings.evenness);
  const double settled = settled_distance(merged, settings.tolerance);
  Attempt best = best_start(merged,
                            KMeansGoal<Vec4>{request.space.to_points(request.pinned),
                                             request.wanted, request.space.power(), settled},
                            settings);

  Lloyd lloyd(points, request.space.power(), request.pinned.size());
  const Clusters refined =
      lloyd.run(std::move(best.clusters.centres),
                std::min(settings.max_steps, settings.max_total_steps - best.steps), settled);
  return {round_centres(request, settings.goal, lloyd, refined),
          {.iterations = best.steps + lloyd.steps()},
          {}};
}

class KMeans : public Builder {
 public:
  explicit KMeans(const KMeansSettings& settings) : settings_(settings) {}

  [[nodiscard]] Abilities abilities() const override {
    return {.any_space = true,
            .any_weights = true,
            .any_size = true,
            .fills_size = true,
            .least_squares = settings_.power == 2,
            .decides_labels = false};
  }

  [[nodiscard]] std::size_t bins(std::size_t entries) const override {
    constexpr std::size_t kMaxBins = 1 << 21;
    const Budget budget = budget_for(settings_.goal, settings_.effort);
    return std::clamp(budget.bins_per_entry * entries, budget.min_bins, kMaxBins);
  }

  [[nodiscard]] Built build(const BuildRequest& request) const override {
    KMeansSettings settings = settings_;
    settings.breaths = kmeans_settings(settings.goal, settings.effort, settings.init,
                                       static_cast<int>(request.wanted))
                           .breaths;
    return build_kmeans(request, settings);
  }

 private:
  KMeansSettings settings_;
};

}  // namespace

KMeansSettings kmeans_settings(Goal goal, Effort effort, Init init, int entries) {
  constexpr int kStepsFromPoorSeeds = 100;
  constexpr int kSmallPalette = 16;  // Smaller ones need no more breaths than it does.
  Budget budget = budget_for(goal, effort);
  // With many entries, splitting leaves them so close to their places that dither hides the rest.
  constexpr int kManyEntries = 128;
  if (goal == Goal::visible && effort != Effort::max && entries > kManyEntries &&
      init == Init::split)
    budget.max_steps = 2;
  return {.goal = goal,
          .effort = effort,
          .seed = 0,
          .init = init,
          .power = 2,
          .evenness = 0,
          .restarts = budget.restarts,
          .max_steps = budget.max_steps,
          .max_starting_steps =
              std::max(budget.max_steps, init == Init::split ? 0 : kStepsFromPoorSeeds),
          .max_total_steps = INT32_MAX,
          .tolerance = budget.tolerance,
          .breaths =
              static_cast<int>(budget.breath_budget / std::sqrt(std::max(entries, kSmallPalette))),
          .breath_steps = budget.breath_steps};
}

std::shared_ptr<const Builder> make_kmeans(const KMeansSettings& settings) {
  return std::make_shared<KMeans>(settings);
}

}  // namespace palettize
