#pragma once

#include <span>
#include <vector>

#include "color/space.hpp"
#include "image/histogram.hpp"

namespace palettize {

/// The `count` visible colours of a chart that serve a histogram best, in the chart's order.
std::vector<Color> pick_from_chart(const Histogram& histogram, const Space& space,
                                   std::span<const Color> chart, std::size_t count);

}  // namespace palettize
