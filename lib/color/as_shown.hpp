#pragma once

#include "image/raw_image.hpp"

namespace palettize {

/// Applies the colour model, the profile and the orientation, and notes what that loses. Throws
/// Error where 8-bit colour would destroy the content.
Image as_shown(RawImage raw, const DecodeOptions& options);

/// The samples as 8-bit BGR or BGRA, with nothing else applied or checked.
cv::Mat stored_colors(const RawImage& raw);

/// Applies the orientation, to any kind of sample.
void make_upright(RawImage& raw);

/// With any profile, gAMA and cHRM applied, and no longer carried.
Image in_srgb(Image image);

/// Its pixels in the gamut of an ICC profile.
cv::Mat in_gamut(const Image& image, ByteView profile);

}  // namespace palettize
