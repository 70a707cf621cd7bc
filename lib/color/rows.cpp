#include "color/rows.hpp"

#include <algorithm>
#include <cmath>

#include "base/format_text.hpp"
#include "kernels/kernels.hpp"

namespace palettize {
namespace {

cv::Mat as_doubles(const cv::Mat& values) {
  cv::Mat doubles;
  values.convertTo(doubles, CV_64F);
  return doubles;
}

}  // namespace

Scaling::Scaling(const cv::Mat& rows, std::span<const double> factors)
    : middle_(rows.cols), factors_(factors.begin(), factors.end()) {
  constexpr int kSample = 127;
  constexpr double kReach = 128;
  factors_.resize(rows.cols, 1);
  const int count = std::min(rows.rows, kSample);
  cv::Mat sample(count, rows.cols, CV_64FC1);
  for (int i = 0; i < count; ++i)
    rows.row(static_cast<int>(std::int64_t{i} * rows.rows / count))
        .convertTo(sample.row(i), CV_64F);
  double reach = 0;
  for (int axis = 0; axis < rows.cols; ++axis) {
    std::vector<double> values;
    for (int i = 0; i < count; ++i) {
      if (std::isfinite(sample.at<double>(i, axis))) values.push_back(sample.at<double>(i, axis));
    }
    if (values.empty()) continue;
    std::ranges::sort(values);
    middle_[axis] = values[values.size() / 2];
    reach = std::max(reach, factors_[axis] * std::max(values.back() - middle_[axis],
                                                      middle_[axis] - values.front()));
  }
  if (std::isnormal(reach)) scale_ = std::ldexp(1.0, std::ilogb(kReach / reach));
  for (double& factor : factors_) factor *= scale_;
}

void Scaling::to_block(const cv::Mat& rows, std::span<const std::uint32_t> indices,
                       float* block) const {
  with_element_type(rows, [&]<class T>(T) {
    for (std::size_t i = 0; i < kBlockPoints; ++i) {
      const T* row = rows.ptr<T>(static_cast<int>(indices[std::min(i, indices.size() - 1)]));
      for (std::size_t axis = 0; axis < middle_.size(); ++axis)
        block[axis * kBlockPoints + i] =
            static_cast<float>((row[axis] - middle_[axis]) * factors_[axis]);
    }
  });
}

std::vector<Vector> Scaling::to_points(const cv::Mat& rows) const {
  const cv::Mat values = as_doubles(rows);
  std::vector<Vector> points(rows.rows, Vector(middle_.size()));
  for (int i = 0; i < rows.rows; ++i) {
    for (int axis = 0; axis < axes(); ++axis)
      points[i][axis] =
          static_cast<float>((values.at<double>(i, axis) - middle_[axis]) * factors_[axis]);
  }
  return points;
}

cv::Mat Scaling::to_rows(std::span<const Vector> points) const {
  cv::Mat rows(static_cast<int>(points.size()), axes(), CV_64FC1);
  for (int i = 0; i < rows.rows; ++i) {
    for (int axis = 0; axis < axes(); ++axis)
      rows.at<double>(i, axis) = points[i][axis] / factors_[axis] + middle_[axis];
  }
  return rows;
}

void check_finite(const cv::Mat& rows, int row) {
  const cv::Mat values = as_doubles(rows.row(row));
  for (int column = 0; column < rows.cols; ++column) {
    if (const double value = values.at<double>(column); !std::isfinite(value))
      throw UsageError(format_text("there is {} at row {}, column {}",
                                   std::isnan(value) ? "a NaN" : "an infinity", row, column));
  }
}

}  // namespace palettize
