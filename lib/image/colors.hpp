#pragma once

#include <bit>
#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <span>

#include "kernels/vec4.hpp"
#include "palettize/options.hpp"
#include "palettize/palette.hpp"

namespace palettize {

inline constexpr std::uint8_t kOpaque = 255;

/// The most entries that 8-bit labels, and so indexed files, can tell apart.
inline constexpr std::size_t kByteLabels = 256;

inline std::uint32_t packed(Color color) { return std::bit_cast<std::uint32_t>(color); }

inline bool is_translucent(Color color) { return color.a != 0 && color.a != kOpaque; }

inline bool is_grey(Color color) { return color.r == color.g && color.g == color.b; }

inline Color reordered(Color color, ChannelOrder order) {
  if (order == ChannelOrder::rgb) std::swap(color.b, color.r);
  return color;
}

/// Fibonacci hashing: the top `bits` bits of the product depend on the whole key.
inline std::uint32_t hash_bits(std::uint32_t key, int bits) {
  return (key * 0x9E3779B1U) >> (32 - bits);
}

/// Rec. 601 luma, times 1000.
inline int luma(Color color) { return 299 * color.r + 587 * color.g + 114 * color.b; }

/// `color` laid over an opaque background.
inline Color flatten(Color color, Color background) {
  const auto blend = [&](int front, int back) {
    return static_cast<std::uint8_t>((front * color.a + back * (kOpaque - color.a) + 127) / 255);
  };
  return {blend(color.b, background.b), blend(color.g, background.g), blend(color.r, background.r)};
}

/// Whether an 8-bit image of 3 or 4 channels has the first three equal throughout.
bool has_only_greys(const cv::Mat& pixels);

/// The nearest colour that a display of that depth can show.
Color snap(Color color, Bits bits);

/// The bits per label of an indexed PNG.
inline int index_depth(std::size_t entries) {
  return entries <= 2 ? 1 : entries <= 4 ? 2 : entries <= 16 ? 4 : 8;
}

inline int label_type(std::size_t entries) { return entries > kByteLabels ? CV_16UC1 : CV_8UC1; }

/// A view of the image's own labels, which must only be read.
inline cv::Mat labels_of(const IndexedImage& image) {
  return {image.size(), label_type(image.palette().size()),
          const_cast<std::uint8_t*>(image.label_bytes().data())};
}

/// Calls `body` with a pointer to row `y` of 8-bit or 16-bit labels.
template <class Mat, class Body>
void with_label_row(Mat& labels, int y, Body body) {
  if (labels.depth() == CV_8U) {
    body(labels.template ptr<std::uint8_t>(y));
  } else {
    body(labels.template ptr<std::uint16_t>(y));
  }
}

/// Each label replaced by its entry in `new_label`, in the type for a palette of `entries`.
cv::Mat relabel(const cv::Mat& labels, std::span<const std::int32_t> new_label,
                std::size_t entries);

/// The colours of one row of labels, with 3 or 4 bytes each.
void paint_row(const cv::Mat& labels, int y, std::span<const Color> palette, int channels,
               std::uint8_t* out);

void store_labels(std::span<const std::int32_t> row, cv::Mat& labels, int y);
void load_label_row(const cv::Mat& labels, int y, std::span<std::int32_t> row);

}  // namespace palettize
