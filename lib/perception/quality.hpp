#pragma once

#include <array>
#include <vector>

#include "color/space.hpp"
#include "image/pixel_source.hpp"

namespace palettize {

/// The perceptual estimate: multi-scale structural similarity in XYB, on SSIMULACRA2's scale. It
/// has that metric's published model and weights, less the terms that weigh next to nothing.
class QualityMeter {
 public:
  /// With `has_alpha`, the score is the worse of those over a dark and over a light background.
  /// With an 8-bit `mask`, it is that of the white part alone.
  QualityMeter(const PixelSource& original, bool has_alpha, const SharedEncoding& encoding,
               const cv::Mat& mask = {});

  /// 100 for an equal image of the same size, about 90 where no one sees a difference, 70 for high
  /// quality and 50 for medium. It can fall below 0.
  [[nodiscard]] double score(const PixelSource& other) const;
  [[nodiscard]] double score(const IndexedImage& other) const {
    return score(PixelSource(reconstruct(other)));
  }

  static constexpr int kScales = 5;
  /// Y, X and B at each halving of the size; empty where no term needs one.
  using Pyramid = std::array<std::array<cv::Mat, 3>, kScales>;

 private:
  [[nodiscard]] PixelSource masked(const PixelSource& other) const;

  cv::Mat mask_;
  cv::Mat original_;  // Only with a mask.
  double share_ = 1;  // Of the errors that count.
  Space xyb_;
  std::vector<std::pair<Color, Pyramid>> over_backgrounds_;
};

}  // namespace palettize
