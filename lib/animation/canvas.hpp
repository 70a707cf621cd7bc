#pragma once

#include "image/colors.hpp"
#include "image/patch.hpp"

namespace palettize {

/// The least rectangle that holds every pixel for which `test` of the two images is true.
template <class Pixel = Color, class Test>
cv::Rect bounds_where(const cv::Mat& first, const cv::Mat& second, Test test) {
  cv::Rect bounds;
  for (int y = 0; y < first.rows; ++y) {
    const auto* a = first.ptr<Pixel>(y);
    const auto* b = second.ptr<Pixel>(y);
    int left = 0;
    int right = first.cols;
    while (left < right && !test(a[left], b[left])) ++left;
    while (left < right && !test(a[right - 1], b[right - 1])) --right;
    bounds |= cv::Rect(left, y, right - left, 1);
  }
  return bounds;
}

/// What is visible in one frame and not in the next.
inline cv::Rect find_vanishing_area(const cv::Mat& frame, const cv::Mat& next) {
  return bounds_where(frame, next, [](Color now, Color then) { return now.a != 0 && then.a == 0; });
}

/// Widened so that its corner lies on multiples.
inline cv::Rect aligned(cv::Rect area, int multiple) {
  if (area.empty()) return {};
  return {cv::Point(area.x - area.x % multiple, area.y - area.y % multiple), area.br()};
}

/// Draws onto a BGRA canvas, as a viewer does.
inline void draw(const Patch& patch, cv::Mat& canvas) {
  const cv::Rect area = patch.place.area;
  const cv::Mat labels = labels_of(patch.image);
  const std::span<const Color> colors = patch.image.palette().colors();
  for (int y = 0; y < area.height; ++y) {
    auto* out = canvas.ptr<Color>(area.y + y, area.x);
    for (const std::uint8_t label : std::span(labels.ptr(y), labels.cols)) {
      const Color behind = patch.place.replaces ? kTransparent : *out;
      *out++ = colors[label].a != 0 ? colors[label] : behind;
    }
  }
}

}  // namespace palettize
