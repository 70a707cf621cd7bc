#include "image/conventions.hpp"

#include <algorithm>

#include "image/colors.hpp"

namespace palettize {
namespace {

// Until `visit` returns false.
template <class Visit>
bool for_border(const PixelSource& source, Visit visit) {
  for (int y = 0; y < source.height(); ++y) {
    const int step = y == 0 || y == source.height() - 1 ? 1 : source.width() - 1;
    for (int x = 0; x < source.width(); x += step) {
      Color color;
      source.read(y, x, 1, &color);
      if (!visit(x, y, color)) return false;
    }
  }
  return true;
}

}  // namespace

std::vector<Color> hidden_colors(const cv::Mat& pixels, ChannelOrder order) {
  std::vector<Color> found;
  for (int y = 0; y < pixels.rows; ++y) {
    for (const cv::Vec4b& pixel : std::span(pixels.ptr<cv::Vec4b>(y), pixels.cols)) {
      if (pixel[3] != 0) continue;
      const Color color = reordered({pixel[0], pixel[1], pixel[2], 0}, order);
      if (!found.empty() && color != found[0]) return {found[0], color};
      if (found.empty()) found.push_back(color);
    }
  }
  return found;
}

// Black marks what stretches, along the top and the left, and where content goes. Red marks bounds.
std::vector<Color> nine_patch_markers(const PixelSource& source) {
  constexpr Color kBlack{0, 0, 0};
  constexpr Color kRed{0, 0, 255};
  if (!source.has_invisible() || std::min(source.width(), source.height()) < 3) return {};
  bool along_top = false;
  bool along_left = false;
  bool has_red = false;
  const bool is_border = for_border(source, [&](int x, int y, Color color) {
    along_top = along_top || (y == 0 && color == kBlack);
    along_left = along_left || (x == 0 && color == kBlack);
    has_red = has_red || color == kRed;
    return color.a == 0 || (x + y > 0 && (color == kBlack || color == kRed));
  });
  if (!is_border || !along_top || !along_left) return {};
  return has_red ? std::vector{kBlack, kRed} : std::vector{kBlack};
}

void restore_border(const PixelSource& source, std::span<const Color> palette, cv::Mat& labels) {
  for_border(source, [&](int x, int y, Color color) {
    const auto entry = std::ranges::find(palette, color);
    if (entry == palette.end()) return true;
    with_label_row(labels, y, [&]<class Label>(Label* row) {
      row[x] = static_cast<Label>(entry - palette.begin());
    });
    return true;
  });
}

}  // namespace palettize
