#pragma once

#include <opencv2/core/mat.hpp>
#include <vector>

#include "palettize/options.hpp"
#include "palettize/palette.hpp"

namespace palettize {

/// A copy of one band of `rows` in every `period`.
cv::Mat sample_bands(const cv::Mat& image, int rows, int period);

/// Gives the rows of any accepted matrix in one form, without copying the image: BGRA, with the
/// alpha mode applied and every invisible pixel equal to kTransparent.
class PixelSource {
 public:
  /// Throws UsageError unless `pixels` is a non-empty 8-bit image of 1, 3 or 4 channels. With
  /// binary alpha, `background` is a matte.
  explicit PixelSource(cv::Mat pixels, ChannelOrder order = ChannelOrder::bgr,
                       AlphaMode alpha = AlphaMode::keep, std::optional<Color> background = {});

  [[nodiscard]] int width() const { return pixels_.cols; }
  [[nodiscard]] int height() const { return pixels_.rows; }
  [[nodiscard]] std::size_t area() const { return pixels_.total(); }

  /// Whether read() gives any pixel that is not opaque.
  [[nodiscard]] bool has_alpha() const { return has_invisible_ || has_soft_alpha_; }
  [[nodiscard]] bool has_invisible() const { return has_invisible_; }
  /// Whether read() gives any pixel that is neither opaque nor invisible.
  [[nodiscard]] bool has_soft_alpha() const { return has_soft_alpha_; }

  /// Room for a row, padded for the kernels.
  [[nodiscard]] std::vector<Color> row_buffer() const;

  void read(int y, Color* out) const { read(y, 0, width(), out); }
  void read(int y, int x, int count, Color* out) const;

  /// By sample_bands(). It has alpha if the whole has.
  [[nodiscard]] PixelSource bands(int rows, int period) const;

  /// A copy of all the rows.
  [[nodiscard]] cv::Mat to_bgra() const;

 private:
  cv::Mat pixels_;
  ChannelOrder order_;
  AlphaMode alpha_;
  std::optional<Color> background_;
  bool has_invisible_ = false;
  bool has_soft_alpha_ = false;
};

}  // namespace palettize
