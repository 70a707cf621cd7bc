#include <opencv2/core.hpp>

#include "base/parallel.hpp"
#include "image/colors.hpp"
#include "segment/regions.hpp"

namespace palettize {
namespace {

// Anti-aliasing and JPEG blend in sRGB.
Vec4 levels_of(Color color) {
  return Vec4{static_cast<float>(color.b), static_cast<float>(color.g), static_cast<float>(color.r),
              0};
}

// Where along the way from one entry to another a colour lies, and its squared distance from there.
std::pair<float, float> on_the_way(Vec4 color, Vec4 from, Vec4 to) {
  const Vec4 way = to - from;
  const float share =
      std::clamp(sum((color - from) * way) / std::max(squared_length(way), 1.0F), 0.0F, 1.0F);
  return {share, squared_distance(color, from + way * share)};
}

// Along one row, or one column of a transposed picture.
void clean_line(std::span<const Color> pixels, std::span<const Color> palette,
                std::span<std::int32_t> labels) {
  constexpr std::size_t kWidest = 3;
  constexpr float kNoise = 8 * 8;
  for (std::size_t begin = 1, end = 0; begin < labels.size(); begin = end) {
    const std::int32_t own = labels[begin];
    for (end = begin + 1; end < labels.size() && labels[end] == own;) ++end;
    if (end == labels.size() || end - begin > kWidest || labels[begin - 1] == own) continue;
    const std::array sides{labels[begin - 1], labels[end]};
    const std::array colors{palette[sides[0]], palette[own], palette[sides[1]]};
    if (sides[0] == sides[1] || std::ranges::count(colors, kOpaque, &Color::a) < std::ssize(colors))
      continue;
    float blend_error = 0;
    float own_error = 0;
    std::size_t to_first = 0;
    for (std::size_t i = begin; i < end; ++i) {
      const auto [share, error] =
          on_the_way(levels_of(pixels[i]), levels_of(colors[0]), levels_of(colors[2]));
      // A colour beyond either side is no blend of them.
      blend_error += share == 0 || share == 1 ? HUGE_VALF : error;
      own_error += squared_distance(levels_of(pixels[i]), levels_of(colors[1])) + kNoise;
      to_first += share < 0.5F ? 1 : 0;
    }
    if (blend_error > own_error) continue;
    for (std::size_t i = begin; i < end; ++i) labels[i] = sides[i - begin < to_first ? 0 : 1];
  }
}

void clean_rows(const cv::Mat& pixels, std::span<const Color> palette, cv::Mat& labels) {
  parallel_rows(labels.cols, labels.rows, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      // Where two fringes lie side by side, the second turn takes what the first left.
      for (int turn = 0; turn < 2; ++turn)
        clean_line({pixels.ptr<Color>(y), pixels.step / sizeof(Color)}, palette,
                   std::span(labels.ptr<std::int32_t>(y), labels.cols));
    }
  });
}

}  // namespace

void remove_fringes(const PixelSource& source, std::span<const Color> palette, cv::Mat& labels) {
  const cv::Mat pixels = source.to_bgra();
  clean_rows(pixels, palette, labels);
  cv::Mat turned_pixels;
  cv::Mat turned_labels;
  cv::transpose(pixels, turned_pixels);
  cv::transpose(labels, turned_labels);
  clean_rows(turned_pixels, palette, turned_labels);
  cv::transpose(turned_labels, labels);
}

}  // namespace palettize
