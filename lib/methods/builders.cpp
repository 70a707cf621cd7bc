// Each method's palette builder, from the options.

#include <cmath>

#include "base/arithmetic.hpp"
#include "image/colors.hpp"
#include "methods/table.hpp"
#include "perception/tuning.hpp"

namespace palettize {

std::shared_ptr<const Builder> make_kmeans_builder(const BuilderRequest& request) {
  const Options& options = request.options;
  KMeansSettings settings =
      kmeans_settings(request.goal, options.effort, options.init, request.color_count);
  settings.seed = options.seed;
  settings.power = options.distance;
  constexpr int kFewEntries = 32;
  settings.evenness =
      request.has_rate_search
          ? fitted::kEvennessInSearch
          : std::lerp(fitted::kEvennessWithFew, fitted::kEvennessWithMany,
                      get_log_fraction(request.color_count, kFewEntries, kByteLabels));
  settings.restarts = options.restarts.value_or(settings.restarts);
  settings.max_steps = options.max_iter.value_or(settings.max_steps);
  settings.max_starting_steps = options.max_iter.value_or(settings.max_starting_steps);
  settings.max_total_steps = options.max_iter.value_or(settings.max_total_steps);
  settings.tolerance = options.tolerance.value_or(settings.tolerance);
  return make_kmeans(settings);
}

std::shared_ptr<const Builder> make_mean_shift_builder(const BuilderRequest& request) {
  using Width = MeanShiftSettings::Width;
  const Options& options = request.options;
  const Width without_bandwidth = options.quantile ? Width::quantile : Width::searched;
  return make_mean_shift({.width = options.bandwidth ? Width::bandwidth : without_bandwidth,
                          .value = options.bandwidth.value_or(options.quantile.value_or(0)),
                          .assign = options.assign,
                          .effort = options.effort,
                          .seed = options.seed});
}

}  // namespace palettize
