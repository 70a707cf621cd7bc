#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>

namespace palettize {

/// A frame as it should be shown. Nothing may write to its matrices.
struct DecodedFrame {
  cv::Mat pixels;     ///< BGRA, with invisible pixels all zero.
  cv::Mat reference;  ///< What it is scored against: the same, before any rounding of its alpha.
  cv::Rect changed;   ///< It holds every pixel that differs from the frame before.
  std::int64_t ticks = 0;
  int repeats = 1;         ///< How many equal frames it stands for.
  bool has_alpha = false;  ///< If false, every pixel is opaque.
  bool is_last = false;
  double share_done = 0;  ///< Of the clip; 0 if that is not known.

  [[nodiscard]] bool is_rounded() const { return pixels.data != reference.data; }
};

}  // namespace palettize
