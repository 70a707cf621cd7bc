#pragma once

#include <opencv2/core/mat.hpp>
#include <vector>

#include "perception/dither_rules.hpp"
#include "quantizer/choose_palette.hpp"
#include "quantizer/job.hpp"

namespace palettize {

/// A result in the making, whose palette may still have unused entries.
struct LabelAssignment {
  std::vector<Color> colors;
  cv::Mat labels;
};

DitherSettings dither_settings(const Plan& plan);

/// Labels the pixels with the job's dither. `origin` is where they lie in an animation's frame.
cv::Mat label_pixels(const Job& job, std::span<const Color> palette, cv::Point origin = {});

/// As label_pixels(), but follows the builder's own labels, and leaves an exact match undithered.
/// Both clean up the regions if the plan says so.
LabelAssignment label_with(const Job& job, const Histogram& histogram, const ChosenPalette& chosen);
LabelAssignment label_with(const Job& job, const std::vector<Color>& given);

enum class Unused { keep, drop, refill };

/// A given palette keeps them, and a builder that promised a size has them refilled.
Unused unused_entries_rule(const Plan& plan);

/// Deals with entries that no pixel took, and measures the result. Pinned entries always stay.
Result finish_assignment(const Job& job, LabelAssignment assignment, Unused unused);

}  // namespace palettize
