#include "base/checks.hpp"
#include "base/format_text.hpp"
#include "cluster/bandwidth_search.hpp"
#include "methods/fits.hpp"
#include "methods/table.hpp"

namespace palettize {
namespace {

template <class Points, class Converter>
auto seeds_for(const Points& points, const Converter& converter, float bandwidth, std::size_t rows,
               const ClusterOptions& options) {
  if (!options.starts.empty()) return converter.to_points(options.starts);
  std::vector<typename Points::Point> seeds;
  if (options.bin_seeding) {
    seeds = bin_seeds(points, bandwidth, options.min_bin_freq);
    // As in scikit-learn, the rows themselves serve where the grid parts them all.
    if (seeds.size() < rows) return seeds;
    seeds.clear();
  }
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (points.weights()[i] > 0) seeds.push_back(points[i]);
  }
  return seeds;
}

template <class Points>
auto search(const Points& points, const ClusterOptions& options) {
  constexpr double kLeastShare = 1e-4;
  const auto& box = points.groups()[0].box;
  float squared_diameter = 1e-12F;
  for (const auto& group : points.groups())
    squared_diameter = std::max(squared_diameter, 4 * box.squared_span(group.box));
  const double greatest = std::sqrt(squared_diameter);
  const double for_one_mode = std::max(estimate_bandwidth(points, 0.3, 64), greatest * kLeastShare);
  return search_bandwidth(
      points, options.clusters, {for_one_mode, for_one_mode * kLeastShare, greatest},
      {.assign = options.assign, .effort = options.effort, .seed = options.seed});
}

template <class Points, class Converter>
Partition climb(const Points& points, const Converter& converter, std::size_t rows,
                const ClusterOptions& options) {
  Found<typename Points::Point> found;
  if (options.bandwidth || options.quantile) {
    found.bandwidth = static_cast<float>(
        options.bandwidth ? *options.bandwidth * converter.scale()
                          : estimate_bandwidth(points, options.quantile.value_or(0),
                                               bandwidth_queries(points.size())));
    // At 0, each distinct row is a mode.
    constexpr float kLeast = 1e-9F;
    const float radius = std::clamp(found.bandwidth, kLeast, 1 / (kLeast * kLeast));
    const ClusterOptions seeding{.starts = options.starts,
                                 .bin_seeding = options.bin_seeding && radius > kLeast,
                                 .min_bin_freq = options.min_bin_freq};
    found.modes =
        options.assign == Assign::votes
            ? vote_for_modes(points, radius, options.seed)
            : find_modes(points, seeds_for(points, converter, radius, rows, seeding), radius,
                         options.max_iter ? *options.max_iter + 1 : kMaxClimbSteps,
                         options.progress);
  } else {
    found = search(points, options);
  }
  const double bandwidth = options.bandwidth.value_or(found.bandwidth / converter.scale());
  if (found.modes.centres.empty())
    throw UsageError(format_text(
        "no row lies within the bandwidth, {:.4g}, of any seed; choose a wider one", bandwidth));
  return {
      .centres = converter.to_rows(found.modes.centres),
      .labels = std::move(found.modes.labels),
      .clustering = {found.modes.steps, bandwidth, static_cast<int>(found.modes.centres.size())}};
}

}  // namespace

std::size_t bandwidth_queries(std::size_t points) {
  constexpr std::size_t kMostDistances = std::size_t{20'032} * 20'032;
  constexpr std::size_t kLeast = 256;
  return std::max(kMostDistances / points, kLeast);
}

Partition fit_mean_shift(const cv::Mat& rows, const ClusterOptions& options) {
  require(options.distance == 2 && options.weights.empty(),
          "`distance` and `weights` need `method` kmeans");
  require(!options.bandwidth || !options.quantile, "`bandwidth` and `quantile` exclude each other");
  constexpr std::size_t kEveryColor = 1 << 24;
  const auto count = static_cast<std::size_t>(rows.rows);
  if (const auto colors =
          options.assign == Assign::votes ? std::nullopt : ColorRows::of(rows, options))
    return climb(PointSet(colors->histogram(kEveryColor), Space(ColorSpace::srgb)), *colors, count,
                 options);

  constexpr std::size_t kEnoughToSearch = 1 << 14;
  const bool samples = !options.bandwidth && !options.quantile && options.assign != Assign::votes &&
                       count > 2 * kEnoughToSearch;
  const Scaling scaling(rows, {});
  const VectorSet points(
      rows, scaling,
      samples ? sample_members(rows, options, kEnoughToSearch) : all_members(rows, options));
  Partition found = climb(points, scaling, points.rows().size(), options);
  if (found.labels.empty()) return found;
  // Rows without weight have no votes.
  std::vector<std::int32_t> labels = pass_over(rows, found.centres, options, Wanted::labels).labels;
  for (std::size_t i = 0; i < found.labels.size(); ++i) labels[points.rows()[i]] = found.labels[i];
  found.labels = std::move(labels);
  return found;
}

}  // namespace palettize
