#pragma once

#include <functional>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "image/pixel_source.hpp"
#include "perception/dither_rules.hpp"

namespace palettize {

struct RefitRequest {
  const PixelSource& source;
  const Space& space;
  const DitherRules& rules;
  const cv::Mat& labels;
  std::function<bool(Color)> is_fixed;
  Bits bits;
};

/// Moves the entries towards the least visible error for labels that stay as they are. Unlike
/// cluster means, these allow for how neighbouring pixels mix. Entries stay distinct.
std::vector<Color> refit_palette(const RefitRequest& request, std::vector<Color> palette);

}  // namespace palettize
