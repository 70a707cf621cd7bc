#include <atomic>
#include <opencv2/core.hpp>

#include "base/parallel.hpp"
#include "histogram/count.hpp"
#include "methods/fits.hpp"

namespace palettize {
namespace {

constexpr int kWidth = 1024;

// Empty unless each value times `scale` is a level.
template <class T>
cv::Mat as_levels(const cv::Mat& rows, float scale) {
  constexpr float kRounding = 1e-3F;
  cv::Mat levels(rows.rows, 1, CV_8UC3);
  std::atomic<bool> fits = true;
  parallel_rows(1, rows.rows, [&](int begin, int end) {
    const T* in = rows.ptr<T>(begin);
    std::uint8_t* __restrict out = levels.ptr(begin);
    int outliers = 0;
    for (int i = 0, count = fits ? 3 * (end - begin) : 0; i < count; ++i) {
      const float value = static_cast<float>(in[i]) * scale;
      const auto level = static_cast<int>(std::min(255.0F, std::max(0.0F, value + 0.5F)));
      outliers += std::abs(value - static_cast<float>(level)) < kRounding ? 0 : 1;
      out[i] = static_cast<std::uint8_t>(level);
    }
    if (outliers > 0) fits = false;
  });
  return fits ? levels : cv::Mat();
}

}  // namespace

std::optional<ColorRows> ColorRows::of(const cv::Mat& rows, const ClusterOptions& options) {
  constexpr int kLeastRows = 4 * kWidth;
  if (rows.cols != 3 || rows.rows < kLeastRows || !rows.isContinuous() ||
      !options.row_weights.empty() || !options.weights.empty())
    return std::nullopt;
  if (rows.type() == CV_8UC1) return ColorRows(rows.reshape(3), 1);
  // Any scale would do for values near 0, so the rows have to reach some way.
  constexpr double kLeastReach = 0.5;
  for (const float scale : {1.0F, 255.0F}) {
    cv::Mat levels;
    with_element_type(rows, [&]<class T>(T) { levels = as_levels<T>(rows, scale); });
    if (!levels.empty() && cv::norm(levels, cv::NORM_INF) > kLeastReach)
      return ColorRows(levels, scale);
  }
  return std::nullopt;
}

Histogram ColorRows::histogram(std::size_t bins, std::size_t samples) const {
  const int whole = pixels_.rows / kWidth;
  ColorCounter counter = count_colors(
      PixelSource(pixels_.rowRange(0, whole * kWidth).reshape(3, whole)), {bins, samples});
  if (whole * kWidth < pixels_.rows)
    counter.merge(count_colors(
        PixelSource(pixels_.rowRange(whole * kWidth, pixels_.rows).reshape(3, 1)), {bins}));
  return counter.histogram();
}

std::vector<Vec4> ColorRows::to_points(const cv::Mat& rows) const {
  cv::Mat levels;
  rows.convertTo(levels, CV_32F, scale_);
  std::vector<Vec4> points;
  for (int i = 0; i < levels.rows; ++i) {
    const auto* bgr = levels.ptr<float>(i);
    points.push_back(Vec4{bgr[2], bgr[1], bgr[0], 0} + PointSet::origin());
  }
  return points;
}

cv::Mat ColorRows::to_rows(std::span<const Vec4> points) const {
  cv::Mat rows(static_cast<int>(points.size()), 3, CV_64FC1);
  for (int i = 0; i < rows.rows; ++i) {
    const auto levels = PointSet::as_given(points[i] - PointSet::origin());
    for (int axis = 0; axis < rows.cols; ++axis) rows.at<double>(i, axis) = levels[axis] / scale_;
  }
  return rows;
}

}  // namespace palettize
