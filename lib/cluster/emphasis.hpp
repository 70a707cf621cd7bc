#pragma once

// Squared error lets a small patch of a striking colour melt into its surroundings, though the eye
// goes straight to it. These two reweightings together keep such patches.

#include "color/point_set.hpp"

namespace palettize {

/// Thinly filled regions of colour space count for more: each by its weight to the power
/// -`evenness`.
Histogram favour_rare_colors(Histogram histogram, double evenness);

/// So do colours that a palette of half the size would serve far worse than most. Both sets hold
/// the same histogram.
void emphasise_outliers(PointSet& merged, PointSet& points, std::size_t entries, double evenness);

}  // namespace palettize
