#pragma once

#include "image/raw_image.hpp"

namespace palettize {

/// 16-bit BGRA with PQ or HLG code points, as 8-bit sRGB. It follows ITU-R BT.2100 to display
/// light, and then the EETF of ITU-R BT.2390 on the greatest channel, which keeps hues.
RawImage tone_map(const RawImage& hdr);

}  // namespace palettize
