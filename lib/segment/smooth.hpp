#pragma once

#include "image/pixel_source.hpp"

namespace palettize {

/// Joint spatial and colour mean-shift, as cv::pyrMeanShiftFiltering does it without its pyramid.
/// It gives BGRA. Alpha stays as it is, and invisible pixels take no part.
cv::Mat smooth(const PixelSource& source, double spatial_radius, double color_radius);

}  // namespace palettize
