#pragma once

#include <cstdint>
#include <functional>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <span>
#include <vector>

#include "palettize/options.hpp"
#include "palettize/quantize.hpp"

#pragma GCC visibility push(default)
namespace palettize {

/// Rows are a single-channel matrix of 8-, 16- or 32-bit integers, floats or doubles, with a column
/// for each axis. Fields that Options has too mean what they mean there.
struct ClusterOptions {
  Method method = Method::kmeans;
  /// For mean-shift without `bandwidth` or `quantile`, the most modes.
  int clusters = 16;
  Effort effort = Effort::normal;
  std::uint64_t seed = 0;
  int threads = 0;
  /// One for each row, or none. A row of weight 0 shapes nothing, and may hold NaN or infinity.
  std::vector<double> row_weights;
  /// K-means' first centres, which plain Lloyd's algorithm then moves; or mean-shift's seeds.
  cv::Mat starts;
  std::optional<int> max_iter;

  Init init = Init::kmeans_plus_plus;
  int restarts = 1;
  double tolerance = 1e-4;
  double distance = 2;
  std::vector<double> weights;  ///< One for each axis, or none.

  std::optional<double> bandwidth;
  std::optional<double> quantile;
  Assign assign = Assign::nearest;
  bool bin_seeding = true;  ///< If not, every row is a seed.
  double min_bin_freq = 0;
  bool cluster_all = true;  ///< If not, a row that is farther than the bandwidth gets no cluster.

  std::function<void(double)> progress;
};

struct Partition {
  cv::Mat centres;  ///< CV_64FC1, a row each: sorted, in the order of `starts`, or the densest mode
                    ///< first.
  std::vector<std::int32_t> labels;  ///< -1 for a row that has no cluster.
  /// The weighted sum of each row's distance to its centre, to the power `distance`.
  double inertia = 0;
  Clustering clustering;
};

/// Throws UsageError for a bad option, and for a value that is not finite, with its place. The
/// result depends on neither the thread count nor the processor's vector width.
Partition cluster(const cv::Mat& rows, const ClusterOptions& options = {});

/// Gives each row its nearest centre, by the options' distance and weights.
Partition assign_rows(const cv::Mat& rows, const cv::Mat& centres,
                      const ClusterOptions& options = {});

/// The mean distance from a row to the farthest of its nearest `quantile` of all. It is exact up to
/// 20,000 rows; above that, fewer stand for all.
double estimate_bandwidth(const cv::Mat& rows, double quantile = 0.3);

}  // namespace palettize
#pragma GCC visibility pop
