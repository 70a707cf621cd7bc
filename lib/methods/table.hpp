#pragma once

#include <array>
#include <memory>

#include "cluster/builder.hpp"
#include "internal/option_table.hpp"
#include "palettize/cluster.hpp"

namespace palettize {

/// What a palette's builder is made for, with every default chosen.
struct BuilderRequest {
  const Options& options;
  Goal goal;
  int color_count;
  bool has_rate_search;  ///< Its entries serve a parse that trades error for bytes.
};

/// A clustering method, for colours and for vectors.
struct MethodSpec {
  std::string_view name;
  OptionTrait own_options;  ///< Those that no other method takes.
  std::shared_ptr<const Builder> (*make_builder)(const BuilderRequest& request);
  /// Throws UsageError for options that do not suit the method. It leaves the labels out unless
  /// those are not the nearest centres'.
  Partition (*fit_rows)(const cv::Mat& rows, const ClusterOptions& options);
};

std::shared_ptr<const Builder> make_kmeans_builder(const BuilderRequest& request);
Partition fit_kmeans(const cv::Mat& rows, const ClusterOptions& options);

std::shared_ptr<const Builder> make_mean_shift_builder(const BuilderRequest& request);
Partition fit_mean_shift(const cv::Mat& rows, const ClusterOptions& options);

/// In the order of the enumeration Method.
inline constexpr std::array kMethods{
    MethodSpec{"kmeans", kForKMeans, make_kmeans_builder, fit_kmeans},
    MethodSpec{"meanshift", kForMeanShift, make_mean_shift_builder, fit_mean_shift},
};

inline const MethodSpec& get_method(Method method) {
  return kMethods.at(static_cast<std::size_t>(method));
}

}  // namespace palettize
