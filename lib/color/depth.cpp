#include "color/depth.hpp"

#include <algorithm>
#include <bitset>

#include "base/format_text.hpp"
#include "color/srgb.hpp"

namespace palettize {

void check_float_range(const RawImage& image, Losses& losses) {
  constexpr float kOneLevel = 1.0F / 255;
  const cv::Mat& pixels = image.pixels;
  const int colors = color_channels(image.model);
  std::uint64_t not_black = 0;
  std::uint64_t outside = 0;
  double squares = 0;
  for (int y = 0; y < pixels.rows; ++y) {
    for (int x = 0; x < pixels.cols; ++x) {
      for (const float value : std::span(pixels.ptr<float>(y, x), colors)) {
        not_black += value != 0 ? 1 : 0;
        if (!std::isfinite(value) || (value >= -kOneLevel && value <= 1 + kOneLevel)) continue;
        ++outside;
        squares += std::pow(value < 0 ? linear_to_srgb(-value) : linear_to_srgb(value) - 255, 2);
      }
    }
  }
  if (2 * outside > not_black)
    throw Error(
        "most of its floats lie outside 0 to 1, so 8-bit colour would destroy it; scale them "
        "first, or use 'cluster'");
  losses.gamut = outside > 0;
  losses.mse += squares / static_cast<double>(pixels.total() * colors);
}

void check_depth(const cv::Mat& words, Losses& losses) {
  constexpr int kWordsPerLevel = 257;
  constexpr std::size_t kMaxNarrowLevels = 17;  // 12 bits of the 16.
  const int channels = words.channels();
  std::vector<std::vector<std::uint32_t>> counts(channels,
                                                 std::vector<std::uint32_t>(UINT16_MAX + 1));
  for (int y = 0; y < words.rows; ++y) {
    for (int x = 0; x < words.cols; ++x) {
      for (int c = 0; c < channels; ++c) ++counts[c][words.ptr<std::uint16_t>(y, x)[c]];
    }
  }
  std::size_t most_levels = 0;
  std::string cause;
  double squares = 0;
  for (const std::vector<std::uint32_t>& channel : counts) {
    std::size_t values = 0;
    int least = UINT16_MAX;
    int greatest = 0;
    std::bitset<UINT8_MAX + 1> levels;
    for (int word = 0; word <= UINT16_MAX; ++word) {
      if (channel[word] == 0) continue;
      const int level = (word + kWordsPerLevel / 2) / kWordsPerLevel;
      ++values;
      least = std::min(least, word);
      greatest = word;
      levels.set(level);
      squares += channel[word] * std::pow(1.0 * word / kWordsPerLevel - level, 2);
    }
    most_levels = std::max(most_levels, levels.count());
    if (values >= 2 * levels.count())
      cause =
          greatest - least <= static_cast<int>(kMaxNarrowLevels) * kWordsPerLevel
              ? format_text("16-bit values span {} to {}, too narrow for 8 bits", least, greatest)
              : format_text("in 8 bits, {} distinct values would become {}", values,
                            levels.count());
  }
  if (most_levels <= kMaxNarrowLevels && !cause.empty())
    throw Error(format_text("{}; scale them first, or use 'cluster'", cause));
  losses.depth = squares > 0;
  losses.mse += squares / static_cast<double>(words.total() * channels);
}

}  // namespace palettize
