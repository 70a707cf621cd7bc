#pragma once

#include <array>
#include <opencv2/core/matx.hpp>
#include <span>
#include <vector>

#include "image/color_encoding.hpp"
#include "kernels/kernels.hpp"
#include "palettize/options.hpp"

namespace palettize {

/// A working space and its distance. Black to white spans about 255 in each, with mid-grey at the
/// origin. Colours are premultiplied, and alpha is scaled so that a squared Euclidean distance is
/// the mean of the squared errors over a black and over a white background.
class Space {
 public:
  /// With a `dot_gamma`, which is for sRGB alone, the axes are the levels to that power.
  explicit Space(ColorSpace space, std::array<double, 3> weights = {1, 1, 1}, double power = 2,
                 SharedEncoding encoding = {}, double dot_gamma = 1);

  [[nodiscard]] const SharedEncoding& encoding() const { return encoding_; }

  [[nodiscard]] float power() const { return power_; }
  /// Whether the first axis is lightness and the next two are colour.
  [[nodiscard]] bool is_perceptual() const { return transform_.curved && dot_gamma_ == 1; }
  [[nodiscard]] double dot_gamma() const { return dot_gamma_; }
  [[nodiscard]] const SpaceTransform& transform() const { return transform_; }

  /// Both arrays are padded.
  void to_points(const Color* colors, std::size_t count, Vec4* out) const {
    kernels().to_space(transform_, colors, count, out);
  }
  [[nodiscard]] std::vector<Vec4> to_points(std::span<const Color> colors) const;

  /// The visible colour at a point, rounded and clipped. Only an opaque point gives alpha 255.
  [[nodiscard]] Color to_color(Vec4 point) const;

 private:
  SpaceTransform transform_;
  cv::Matx33d from_axes_;
  cv::Matx33d from_cones_;
  float power_;
  double dot_gamma_;
  SharedEncoding encoding_;
  SharedEncoding levels_;  // What the transform takes them for.
};

}  // namespace palettize
