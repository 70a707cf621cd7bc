#pragma once

#include <span>

#include "codec/format.hpp"

namespace palettize::webp {

/// Whether copies are sought only close by. That suits dithered labels, and not graphics.
inline bool is_quick(const Packing& packing) {
  return packing.labels != Packing::Labels::parsed && packing.effort != Effort::max;
}

/// The content of a VP8L chunk, for 8-bit labels. libwebp prices one copy at each place, the
/// longest, and so misses most of the cheap ones that the lossy parse plants.
Bytes write_labels(const cv::Mat& labels, std::span<const Color> palette, const Packing& packing);

}  // namespace palettize::webp
