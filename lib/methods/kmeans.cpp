// The search for good centres runs on few points, and only its winner is refined on more.

#include "base/checks.hpp"
#include "base/effort.hpp"
#include "cluster/kmeans_search.hpp"
#include "methods/fits.hpp"
#include "methods/table.hpp"

namespace palettize {
namespace {

constexpr int kUsualSteps = 300;

// So that one optimum has the same labels whatever start found it.
cv::Mat in_order(const cv::Mat& centres) {
  std::vector<std::vector<double>> rows(centres.rows);
  for (int c = 0; c < centres.rows; ++c)
    rows[c].assign(centres.ptr<double>(c), centres.ptr<double>(c) + centres.cols);
  std::ranges::sort(rows);
  // With too few distinct rows, the spare centres come last.
  const auto spare = std::unique(rows.begin(), rows.end());
  std::fill(spare, rows.end(), *(spare - 1));
  cv::Mat sorted(centres.size(), centres.type());
  for (int c = 0; c < centres.rows; ++c) std::ranges::copy(rows[c], sorted.ptr<double>(c));
  return sorted;
}

class Fit {
 public:
  Fit(const cv::Mat& rows, const ClusterOptions& options)
      : rows_(rows),
        options_(options),
        wanted_(options.clusters),
        power_(static_cast<float>(options.distance)),
        max_steps_(options.max_iter.value_or(kUsualSteps)) {}

  Partition run() {
    const std::optional<ColorRows> colors = ColorRows::of(rows_, options_);
    const bool is_given = !options_.starts.empty();
    cv::Mat centres =
        colors     ? (is_given ? follow(PointSet(colors->histogram(kEveryColor), srgb_), *colors)
                               : search_colors(*colors))
        : is_given ? follow_rows()
                   : search_rows();
    // The last step is on the rows themselves, which gives the means their full precision.
    if (power_ == 2 && steps_ < max_steps_) {
      centres = pass_over(rows_, centres, options_, Wanted::means).means;
      steps_ += is_given ? 0 : 1;
    }
    if (!is_given) centres = in_order(centres);
    return {.centres = centres, .clustering = {.iterations = steps_}};
  }

 private:
  static constexpr std::size_t kEveryColor = 1 << 21;

  template <class Points, class Converter>
  cv::Mat follow(const Points& points, const Converter& converter) {
    Lloyd lloyd(points, power_, 0, false);
    const auto found = lloyd.run(converter.to_points(options_.starts), max_steps_,
                                 settled_distance(points, options_.tolerance));
    steps_ = lloyd.steps();
    // Unless the centres have stopped, one more step would not be scikit-learn's result.
    if (lloyd.last_move() > 0) max_steps_ = steps_;
    return converter.to_rows(found.centres);
  }

  cv::Mat follow_rows() {
    const Scaling scaling(rows_, axis_factors(options_));
    return follow(VectorSet(rows_, scaling, all_members(rows_, options_)), scaling);
  }

  template <class Points>
  auto search(const Points& points) {
    KMeansSettings settings =
        kmeans_settings(Goal::squared, options_.effort, options_.init, options_.clusters);
    settings.seed = options_.seed;
    settings.restarts = options_.restarts;
    settings.max_total_steps = std::max(max_steps_ * 3 / 4, 1);
    settings.max_starting_steps = by_effort(options_.effort, 8, 20, 100);
    // Breaths go on while they gain, and several starts share the work.
    settings.breaths = by_effort(options_.effort, 2, 40, 200);
    settings.breath_steps = by_effort(options_.effort, 3, 4, 8);
    settings.max_idle_breaths = divide_up(
        by_effort(options_.effort, 1, wanted_ > kManyCentres ? 2 : 6, 12), options_.restarts);
    auto best = best_start(points,
                           KMeansGoal<typename Points::Point>{
                               {}, wanted_, power_, settled_distance(points, options_.tolerance)},
                           settings);
    steps_ = best.steps;
    tell(0.5);
    return std::move(best.clusters.centres);
  }

  // It leaves a step for the rows themselves.
  template <class Points, class Point>
  void refine(const Points& points, std::vector<Point>& centres, int most_steps) {
    const int steps = std::min(most_steps, max_steps_ - steps_ - (power_ == 2 ? 1 : 0));
    if (steps <= 0) return;
    Lloyd lloyd(points, power_, 0);
    centres =
        lloyd.run(std::move(centres), steps, settled_distance(points, options_.tolerance)).centres;
    steps_ += lloyd.steps();
    tell(0.75);
  }

  cv::Mat search_colors(const ColorRows& colors) {
    const std::size_t bins =
        std::max<std::size_t>(by_effort(options_.effort, 1 << 12, 1 << 13, 1 << 18), 256 * wanted_);
    const Histogram histogram =
        colors.histogram(std::min(bins, kEveryColor), std::max<std::size_t>(16 * bins, 1 << 17));
    std::vector<Vec4> centres =
        search(PointSet(histogram, srgb_, std::max<std::size_t>(2048, 32 * wanted_)));
    refine(PointSet(histogram, srgb_), centres, kUsualSteps);
    return colors.to_rows(centres);
  }

  cv::Mat search_rows() {
    const Scaling scaling(rows_, axis_factors(options_));
    const std::size_t few =
        std::max<std::size_t>(4096, 48 * wanted_) * by_effort(options_.effort, 1, 1, 4);
    const std::size_t many =
        std::max<std::size_t>(1 << 15, (rows_.cols <= kFewAxes ? 800 : 300) * wanted_) *
        by_effort(options_.effort, 1, 1, 16);
    const auto count = static_cast<std::size_t>(rows_.rows);
    std::optional<Pass> costs;
    if (count > 2 * few) {
      constexpr std::size_t kRoughCentres = 12;
      constexpr std::size_t kRoughPoints = 1024;
      Random random(options_.seed);
      const VectorSet rough(rows_, scaling, sample_members(rows_, options_, kRoughPoints));
      costs = pass_over(rows_,
                        scaling.to_rows(seed_centres(Init::kmeans_plus_plus, rough,
                                                     std::min(wanted_, kRoughCentres), random)),
                        options_, Wanted::costs);
    }
    const auto sample = [&](std::size_t size) {
      return VectorSet(rows_, scaling,
                       count > 2 * size ? sample_members(rows_, options_, size, &costs.value())
                                        : all_members(rows_, options_));
    };
    std::optional<VectorSet> points(sample(few));
    std::vector<Vector> centres = search(*points);
    if (costs) points.emplace(sample(many));
    // With many axes, the late steps gain least and cost most.
    const int steps = by_effort(options_.effort, 4, rows_.cols <= kFewAxes ? 25 : 8, kUsualSteps);
    refine(*points, centres, costs ? steps : kUsualSteps);
    return scaling.to_rows(centres);
  }

  void tell(double share) const {
    if (options_.progress) options_.progress(share);
  }

  static constexpr int kFewAxes = 16;
  static constexpr std::size_t kManyCentres = 64;

  const cv::Mat& rows_;
  const ClusterOptions& options_;
  Space srgb_{ColorSpace::srgb};
  std::size_t wanted_;
  float power_;
  int max_steps_;
  int steps_ = 0;
};

}  // namespace

Partition fit_kmeans(const cv::Mat& rows, const ClusterOptions& options) {
  require(options.max_iter != 0, "`max_iter` is at least 1 for K-means");
  require(
      options.clusters <= rows.rows,
      format_text("there are {} rows, fewer than the {} clusters", rows.rows, options.clusters));
  require(options.starts.empty() || options.starts.rows == options.clusters,
          format_text("expected {} starts, got {}", options.clusters, options.starts.rows));
  return Fit(rows, options).run();
}

}  // namespace palettize
