#include "cluster/builder.hpp"

#include <algorithm>

#include "image/colors.hpp"

namespace palettize {

std::vector<Color> distinct_colors(const BuildRequest& request) {
  std::vector<Color> colors;
  for (const auto& entry : request.histogram.entries()) {
    const Color color = snap(entry.color, request.bits);
    if (std::ranges::find(request.pinned, color) == request.pinned.end()) colors.push_back(color);
  }
  if (request.bits != Bits::rgb888) {
    std::ranges::sort(colors, {}, packed);
    colors.erase(std::unique(colors.begin(), colors.end()), colors.end());
  }
  return colors;
}

}  // namespace palettize
