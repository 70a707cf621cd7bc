#pragma once

#include <optional>
#include <string>
#include <vector>

#include "palettize/palette.hpp"

namespace palettize::app {

/// Points and centres of any number of axes.
struct Clusters {
  struct Axis {
    std::string name;
    double least;
    double greatest;
  };
  struct Point {
    std::vector<double> place;
    Color color;
  };
  struct Centre {
    Point point;
    std::size_t index;
    std::string name;
    double share;
  };

  std::vector<Axis> axes;
  std::vector<Point> points;
  std::vector<Centre> centres;
  std::optional<double> radius;  ///< Of a circle around each centre.
};

/// How many points are enough to show.
inline constexpr std::size_t kPlottedPoints = 2000;

/// The swatches, and plots of the first pairs of axes, in which a swatch points out its centre.
std::string cluster_section(Clusters clusters);

}  // namespace palettize::app
