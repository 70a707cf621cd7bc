#include "palettize/palette.hpp"

#include <algorithm>
#include <cstring>
#include <opencv2/core.hpp>

#include "base/format_text.hpp"
#include "image/colors.hpp"
#include "palettize/error.hpp"

namespace palettize {

Palette::Palette(std::vector<Color> colors) : colors_(std::move(colors)) {
  if (colors_.empty() || colors_.size() > kMaxSize) {
    throw UsageError(format_text("a palette has 1 to {} colours, not {}", kMaxSize, size()));
  }
}

Palette Palette::from_codebook(const cv::Mat& codebook, ChannelOrder order) {
  const int columns = codebook.cols;
  if (codebook.type() != CV_8UC1 || (columns != 1 && columns != 3 && columns != 4)) {
    throw UsageError("a codebook is a uint8 array of shape (K, 3) or (K, 4)");
  }
  std::vector<Color> colors(codebook.rows);
  for (int row = 0; row < codebook.rows; ++row) {
    const auto* v = codebook.ptr<std::uint8_t>(row);
    colors[row] = columns == 1
                      ? Color{v[0], v[0], v[0]}
                      : reordered({v[0], v[1], v[2], columns == 4 ? v[3] : kOpaque}, order);
  }
  return Palette(std::move(colors));
}

cv::Mat Palette::codebook(ChannelOrder order) const {
  cv::Mat result(static_cast<int>(size()), has_alpha() ? 4 : 3, CV_8UC1);
  for (int row = 0; row < result.rows; ++row) {
    const Color color = reordered(colors_[row], order);
    std::memcpy(result.ptr(row), &color, result.cols);
  }
  return result;
}

bool Palette::has_alpha() const {
  return std::any_of(colors_.begin(), colors_.end(), [](Color c) { return c.a != kOpaque; });
}

}  // namespace palettize
