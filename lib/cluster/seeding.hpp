#pragma once

#include <vector>

#include "base/random.hpp"
#include "color/point_set.hpp"
#include "color/vector_set.hpp"

namespace palettize {

/// Up to `count` centres to start K-means from; fewer if the points run out.
template <class Points>
std::vector<typename Points::Point> seed_centres(Init init, const Points& points, std::size_t count,
                                                 Random& random);

}  // namespace palettize
