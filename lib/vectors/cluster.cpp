#include <algorithm>
#include <opencv2/core.hpp>

#include "base/checks.hpp"
#include "base/format_text.hpp"
#include "base/parallel.hpp"
#include "cluster/modes.hpp"
#include "methods/fits.hpp"
#include "methods/table.hpp"

namespace palettize {
namespace {

void check_rows(const cv::Mat& rows, std::string_view what) {
  require(!rows.empty() && rows.dims == 2,
          format_text("the {} are an empty matrix, or not one", what));
  with_element_type(rows, [](auto) {});
}

void check_like_rows(const cv::Mat& centres, const cv::Mat& rows, std::string_view what) {
  check_rows(centres, what);
  require(centres.cols == rows.cols,
          format_text("the {} have {} columns, and the rows {}", what, centres.cols, rows.cols));
  for (int i = 0; i < centres.rows; ++i) check_finite(centres, i);
}

void check_distance(const cv::Mat& rows, const ClusterOptions& o) {
  check_rows(rows, "rows");
  check_range<double>("distance", o.distance, 1, kMaxPower);
  check_range<int>("threads", o.threads, 0, kMany);
  require(o.weights.empty() ||
              (std::ssize(o.weights) == rows.cols &&
               std::ranges::all_of(o.weights, [](double w) { return w > 0 && std::isfinite(w); })),
          format_text("`weights` takes {} positive numbers, one for each column", rows.cols));
  const std::vector<double>& weights = o.row_weights;
  require(weights.empty() || std::ssize(weights) == rows.rows,
          "there has to be a weight for each row");
  require(std::ranges::all_of(weights, [](double w) { return w >= 0 && std::isfinite(w); }),
          "a row's weight cannot be negative, NaN or infinite");
}

void check_options(const cv::Mat& rows, const ClusterOptions& o) {
  check_distance(rows, o);
  check_range<int>("clusters", o.clusters, 1, kMany);
  check_range<int>("restarts", o.restarts, 1, 10000);
  check_range("max_iter", o.max_iter, 0, INT32_MAX / 4);
  check_range<double>("tolerance", o.tolerance, 0, kMany);
  check_range("bandwidth", o.bandwidth, 0, HUGE_VAL);
  check_range("quantile", o.quantile, 0, 1);
  require(o.row_weights.empty() || std::ranges::max(o.row_weights) > 0,
          "every row's weight is zero");
  if (!o.starts.empty()) check_like_rows(o.starts, rows, "starts");
}

}  // namespace

Partition cluster(const cv::Mat& rows, const ClusterOptions& options) {
  check_options(rows, options);
  Partition found;
  with_threads(options.threads, [&] {
    found = get_method(options.method).fit_rows(rows, options);
    const bool leaves_far_rows = found.clustering.bandwidth && !options.cluster_all;
    Pass pass =
        pass_over(rows, found.centres, options, leaves_far_rows ? Wanted::costs : Wanted::labels);
    found.inertia = pass.inertia;
    if (found.labels.empty()) found.labels = std::move(pass.labels);
    for (std::size_t i = 0; i < pass.costs.size(); ++i) {
      if (std::sqrt(pass.costs[i]) > static_cast<float>(found.clustering.bandwidth.value_or(0)))
        found.labels[i] = -1;
    }
  });
  return found;
}

Partition assign_rows(const cv::Mat& rows, const cv::Mat& centres, const ClusterOptions& options) {
  check_distance(rows, options);
  check_like_rows(centres, rows, "centres");
  Partition found;
  centres.convertTo(found.centres, CV_64F);
  with_threads(options.threads, [&] {
    Pass pass = pass_over(rows, found.centres, options, Wanted::labels);
    found.labels = std::move(pass.labels);
    found.inertia = pass.inertia;
  });
  return found;
}

double estimate_bandwidth(const cv::Mat& rows, double quantile) {
  check_rows(rows, "rows");
  check_range<double>("quantile", quantile, 0, 1);
  const Scaling scaling(rows, {});
  const VectorSet points(rows, scaling, all_members(rows, {}));
  return estimate_bandwidth<VectorSet>(points, quantile, bandwidth_queries(points.size())) /
         scaling.scale();
}

}  // namespace palettize
