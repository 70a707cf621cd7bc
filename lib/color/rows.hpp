#pragma once

#include <opencv2/core/mat.hpp>
#include <span>
#include <valarray>
#include <vector>

#include "palettize/error.hpp"

namespace palettize {

/// A point with any number of axes.
using Vector = std::valarray<float>;

/// Calls `body` with a value of a matrix's element type. Throws UsageError for any but 8-, 16- and
/// 32-bit integers, floats and doubles.
template <class Body>
void with_element_type(const cv::Mat& matrix, Body body) {
  switch (matrix.type()) {
    case CV_8UC1:
      return body(std::uint8_t{});
    case CV_8SC1:
      return body(std::int8_t{});
    case CV_16UC1:
      return body(std::uint16_t{});
    case CV_16SC1:
      return body(std::int16_t{});
    case CV_32SC1:
      return body(std::int32_t{});
    case CV_32FC1:
      return body(float{});
    case CV_64FC1:
      return body(double{});
    default:
      throw UsageError("rows are a matrix of one channel, of integers, floats or doubles");
  }
}

/// Takes values to floats that keep their precision: measured from among them, and scaled by a
/// power of two to about the range of 8-bit levels.
class Scaling {
 public:
  /// Suits a sample of the rows. `factors` has one for each axis, or none.
  Scaling(const cv::Mat& rows, std::span<const double> factors);

  /// From a length along an axis whose factor is 1.
  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] int axes() const { return static_cast<int>(middle_.size()); }

  /// Lays up to kBlockPoints rows out as a block, which is filled up with the last.
  void to_block(const cv::Mat& rows, std::span<const std::uint32_t> indices, float* block) const;
  [[nodiscard]] std::vector<Vector> to_points(const cv::Mat& rows) const;
  /// As CV_64FC1.
  [[nodiscard]] cv::Mat to_rows(std::span<const Vector> points) const;

 private:
  std::vector<double> middle_;
  std::vector<double> factors_;
  double scale_ = 1;
};

/// Throws the UsageError that names the place of a row's first value that is not finite, if any.
void check_finite(const cv::Mat& rows, int row);

}  // namespace palettize
