#pragma once

#include <cmath>
#include <opencv2/core.hpp>
#include <set>
#include <vector>

#include "image/colors.hpp"
#include "image/pixel_source.hpp"
#include "palettize/palettize.hpp"

namespace palettize::testing {

/// Smooth waves with grain, standing in for a photograph.
inline cv::Mat photo(int width, int height, std::uint64_t seed = 1) {
  cv::RNG random(seed);
  cv::Mat image(height, width, CV_8UC3);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double light = 120 + 70 * std::sin(x / 23.0) * std::cos(y / 31.0) + random.gaussian(3);
      image.at<cv::Vec3b>(y, x) =
          cv::Vec3d(light + 45 * std::sin(y / 17.0), light, light + 45 * std::cos((x + y) / 41.0));
    }
  }
  return image;
}

inline cv::Mat noise(int width, int height, int channels, std::uint64_t seed = 1) {
  cv::Mat image(height, width, CV_8UC(channels));
  cv::RNG(seed).fill(image, cv::RNG::UNIFORM, 0, 256);
  return image;
}

/// An opaque disc that fades out, with noise hidden under its invisible corners.
inline cv::Mat soft_icon(int side) {
  const cv::Mat colors = photo(side, side);
  cv::Mat icon = noise(side, side, 4);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const auto alpha = cv::saturate_cast<std::uint8_t>(
          (0.48 - std::hypot(x - side / 2, y - side / 2) / side) * 1500);
      const auto& c = colors.at<cv::Vec3b>(y, x);
      if (alpha > 0) icon.at<cv::Vec4b>(y, x) = {c[0], c[1], c[2], 0};
      icon.at<cv::Vec4b>(y, x)[3] = alpha;
    }
  }
  return icon;
}

/// Every pixel in reading order, without the kernels.
inline std::vector<Color> colors_of(const cv::Mat& image) {
  std::vector<Color> colors;
  for (int y = 0; y < image.rows; ++y) {
    for (int x = 0; x < image.cols; ++x) {
      const std::uint8_t* p = image.ptr(y, x);
      const Color color{p[0], p[1], p[2], image.channels() == 4 ? p[3] : kOpaque};
      colors.push_back(color.a == 0 ? kTransparent : color);
    }
  }
  return colors;
}

inline std::size_t count_distinct(std::span<const Color> colors) {
  std::set<std::uint32_t> distinct;
  for (const Color color : colors) distinct.insert(packed(color));
  return distinct.size();
}

inline bool same_pixels(const cv::Mat& a, const cv::Mat& b) {
  return a.size() == b.size() && colors_of(a) == colors_of(b);
}

/// Options from text such as {"colors", "4"}.
inline Options with(Options options,
                    std::initializer_list<std::pair<const char*, std::string>> settings) {
  for (const auto& [name, text] : settings) set_option(options, name, text);
  return options;
}

}  // namespace palettize::testing
