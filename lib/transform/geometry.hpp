#pragma once

#include <optional>
#include <string>

#include "palettize/options.hpp"

namespace palettize {

/// What the options for cropping, rotation and size do to a picture, in that order. Each pipeline
/// applies this once, before any other stage.
class Geometry {
 public:
  /// The picture is upright, and its pixels are `pixel_aspect` times as wide as they are high.
  /// Throws Error if the crop lies outside it, or the result is over the pixel limit.
  Geometry(cv::Size size, const Options& options, double pixel_aspect = 1);

  [[nodiscard]] bool is_identity() const;
  /// Whether each new pixel is one of the old, so that indices can be transformed too.
  [[nodiscard]] bool copies_pixels() const { return is_nearest_ || scaled_ == area_.size(); }
  [[nodiscard]] bool transposes() const { return quarter_turns_ % 2 == 1; }

  /// By what factor the picture may be averaged down beforehand without visible change.
  [[nodiscard]] int get_max_reduction() const;

  /// `pixels` is the picture, or the same after that reduction.
  [[nodiscard]] cv::Mat apply(const cv::Mat& pixels) const;

  /// The note that a size was not reached, since it would have enlarged the picture.
  [[nodiscard]] const std::optional<std::string>& note() const { return note_; }

 private:
  cv::Size source_;
  cv::Rect area_;
  cv::Size scaled_;  // Before the rotation.
  int quarter_turns_;
  bool is_nearest_;
  std::optional<std::string> note_;
};

inline cv::Mat transform_pixels(const cv::Mat& pixels, const Options& options) {
  return Geometry(pixels.size(), options).apply(pixels);
}

/// The options with their mask, which has to be as large as `size`, transformed too and made 8-bit.
Options transform_mask(Options options, cv::Size size);

}  // namespace palettize
