#pragma once

#include <span>

#include "color/space.hpp"
#include "image/pixel_source.hpp"

namespace palettize {

/// Gives each pixel of a thin line to one of the entries on its two sides, if it is no more than a
/// blend of those, as anti-aliasing leaves between inks. `labels` are CV_32SC1.
void remove_fringes(const PixelSource& source, std::span<const Color> palette, cv::Mat& labels);

/// Merges each region of fewer pixels into the neighbour whose entry is closest, the smallest
/// first. Invisible pixels stay invisible and opaque ones opaque, so an island of those may remain.
void merge_small_regions(const Space& space, std::span<const Color> palette, int least_pixels,
                         cv::Mat& labels);

}  // namespace palettize
