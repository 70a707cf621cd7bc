#pragma once

#include <cstdint>
#include <vector>

#include "image/histogram.hpp"
#include "options/plan.hpp"

namespace palettize {

struct ChosenPalette {
  /// Distinct; by rising alpha, then from dark to light. Given ones stay as they are.
  std::vector<Color> colors;
  Clustering clustering;
  /// If not empty, the label for each histogram entry, in place of the nearest.
  std::vector<std::int32_t> histogram_labels;
};

/// Builds up to `size` entries: the pinned ones, one for invisible pixels if asked for and needed,
/// and the builder's.
ChosenPalette choose_palette(const Histogram& histogram, const Plan& plan, std::size_t size,
                             bool with_transparent = true);

/// The indices of a built palette's entries as users want them: the invisible one, the kept ones,
/// and the rest by the plan's `sort`, or else by `usual`.
std::vector<std::size_t> sorted_entries(const Plan::Entries& entries, std::span<const Color> colors,
                                        std::span<const double> shares, Sort usual);

/// Whether the image can come back exact.
bool holds_every_color(const ChosenPalette& chosen, const Histogram& histogram);

}  // namespace palettize
