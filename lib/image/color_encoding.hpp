#pragma once

#include <array>
#include <memory>
#include <opencv2/core/matx.hpp>

namespace palettize {

/// What light an image's 8-bit levels stand for, where that is not sRGB.
struct ColorEncoding {
  std::array<std::array<float, 256>, 3> light;  ///< Of each level of R, G and B, rising to 1.
  cv::Matx33d to_srgb;                          ///< From those to linear sRGB, unclipped.
};

/// Null means sRGB.
using SharedEncoding = std::shared_ptr<const ColorEncoding>;

}  // namespace palettize
