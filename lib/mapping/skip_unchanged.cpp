#include <algorithm>

#include "mapping/mapping.hpp"

namespace palettize {

void skip_unchanged_pixels(const MapRequest& request, const Importance& importance,
                           const Backdrop& backdrop, bool nearest, cv::Mat& labels) {
  const auto leave = static_cast<std::uint8_t>(std::ranges::find(request.palette, 0, &Color::a) -
                                               request.palette.begin());
  const std::vector<Vec4> entries = request.space.to_points(request.palette);
  std::vector<Color> wanted = request.source.row_buffer();
  std::vector<Color> kept = wanted;
  for (int y = 0; y < labels.rows; ++y) {
    request.source.read(y, wanted.data());
    backdrop.canvas.read(y, kept.data());
    const std::vector<Vec4> aims = request.space.to_points(wanted);
    const std::vector<Vec4> shown = request.space.to_points(kept);
    for (int x = 0; x < labels.cols; ++x) {
      std::uint8_t& label = *labels.ptr(y, x);
      const bool is_settled =
          backdrop.holds_settled &&
          importance.block_classes(y)[x / Importance::kBlock] == Importance::BlockClass::settled;
      const bool is_as_near =
          nearest && kept[x].a == wanted[x].a &&
          squared_length(shown[x] - aims[x]) <= squared_length(entries[label] - aims[x]);
      if (is_settled || is_as_near || kept[x] == request.palette[label]) label = leave;
    }
  }
}

}  // namespace palettize
