#pragma once

#include "color/point_set.hpp"
#include "methods/passes.hpp"

namespace palettize {

/// Rows that hold 8-bit colours, as levels or as fractions of 255. It has the part of Scaling's
/// interface that turns points into rows and back.
class ColorRows {
 public:
  /// Nothing if they are anything else, too few to gain, or have weights.
  static std::optional<ColorRows> of(const cv::Mat& rows, const ClusterOptions& options);

  [[nodiscard]] Histogram histogram(std::size_t bins, std::size_t samples = SIZE_MAX) const;
  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] std::vector<Vec4> to_points(const cv::Mat& rows) const;
  [[nodiscard]] cv::Mat to_rows(std::span<const Vec4> points) const;

 private:
  ColorRows(cv::Mat pixels, double scale) : pixels_(std::move(pixels)), scale_(scale) {}

  cv::Mat pixels_;  // One column.
  double scale_;
};

/// How many points stand for all in an estimate of the bandwidth.
std::size_t bandwidth_queries(std::size_t points);

}  // namespace palettize
