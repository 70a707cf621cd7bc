#pragma once

#include "codec/png/png.hpp"

namespace palettize {

/// Grey or RGB samples of 8 or 16 bits, with or without alpha, as they are.
PngForm plain_form(const cv::Mat& samples);

/// The leanest forms that hold the same pixels: one without a table, and one with it if they fit.
/// A profile is for either grey or colour, so with one the picture stays of its kind.
std::vector<PngForm> lean_forms(const cv::Mat& samples, bool has_profile);

}  // namespace palettize
