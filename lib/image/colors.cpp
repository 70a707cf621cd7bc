#include "image/colors.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "base/format_text.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "palettize/error.hpp"

namespace palettize {
namespace {

std::optional<Color> from_channels(const std::vector<std::uint8_t>& rgba) {
  if (rgba.size() != 3 && rgba.size() != 4) return std::nullopt;
  return Color{rgba[2], rgba[1], rgba[0], rgba.size() == 4 ? rgba[3] : kOpaque};
}

std::optional<Color> from_hex(std::string_view text) {
  if (text.starts_with('#')) {
    text.remove_prefix(1);
  } else if (text.starts_with("0x")) {
    text.remove_prefix(2);
  } else if (text.size() <= 4 && parse_number<int>(text)) {
    return std::nullopt;  // More likely a long colour whose leading zeros a spreadsheet dropped.
  }
  const std::size_t digits = text.size() <= 4 ? 1 : 2;
  if (text.size() % digits != 0) return std::nullopt;
  std::vector<std::uint8_t> channels;
  for (; !text.empty(); text.remove_prefix(digits)) {
    std::uint8_t value = 0;
    const std::string_view channel = text.substr(0, digits);
    const char* end = channel.data() + channel.size();
    if (std::from_chars(channel.data(), channel.data() + channel.size(), value, 16).ptr != end)
      return std::nullopt;
    channels.push_back(digits == 1 ? static_cast<std::uint8_t>(value * 0x11) : value);
  }
  return from_channels(channels);
}

std::optional<Color> from_decimal(std::string_view text) {
  std::vector<std::uint8_t> channels;
  for (const std::string_view field : split(text, ", \t")) {
    const auto value = parse_number<std::uint8_t>(field);
    if (!value) return std::nullopt;
    channels.push_back(*value);
  }
  return from_channels(channels);
}

std::uint8_t snap_channel(std::uint8_t value, int bits) {
  const int top = (1 << bits) - 1;
  const int level = (value * top + 127) / 255;
  // Repeating the high bits is how displays widen a level, and `value >> (8 - bits)` undoes it.
  int wide = level << (8 - bits);
  for (int filled = bits; filled < 8; filled *= 2) wide |= wide >> filled;
  return static_cast<std::uint8_t>(wide);
}

}  // namespace

Color parse_color(std::string_view text) {
  const std::string word = lowercase(trim(text));
  if (word == "black") return {0, 0, 0};
  if (word == "white") return {255, 255, 255};
  if (const auto color = from_hex(word)) return *color;
  if (const auto color = from_decimal(word)) return *color;
  throw UsageError(format_text("'{}' is not a colour such as #ff8800 or 255,136,0", text));
}

std::string to_hex(Color color) {
  const std::string rgb = format_text("#{:02x}{:02x}{:02x}", color.r, color.g, color.b);
  return color.a == kOpaque ? rgb : format_text("{}{:02x}", rgb, color.a);
}

Color snap(Color color, Bits bits) {
  if (bits == Bits::rgb888) return color;
  const auto digits = static_cast<int>(bits);
  return {snap_channel(color.b, digits % 10), snap_channel(color.g, digits / 10 % 10),
          snap_channel(color.r, digits / 100), color.a};
}

bool has_only_greys(const cv::Mat& pixels) {
  for (int y = 0; y < pixels.rows; ++y) {
    for (int x = 0; x < pixels.cols; ++x) {
      const std::uint8_t* pixel = pixels.ptr(y, x);
      if (pixel[0] != pixel[1] || pixel[0] != pixel[2]) return false;
    }
  }
  return true;
}

cv::Mat relabel(const cv::Mat& labels, std::span<const std::int32_t> new_label,
                std::size_t entries) {
  cv::Mat result(labels.size(), label_type(entries));
  parallel_rows(labels.cols, labels.rows, [&](int begin, int end) {
    std::vector<std::int32_t> row(labels.cols);
    for (int y = begin; y < end; ++y) {
      load_label_row(labels, y, row);
      for (std::int32_t& label : row) label = new_label[label];
      store_labels(row, result, y);
    }
  });
  return result;
}

void paint_row(const cv::Mat& labels, int y, std::span<const Color> palette, int channels,
               std::uint8_t* out) {
  with_label_row(labels, y,
                 [last = labels.cols - 1, colors = palette.data(), channels, out](const auto* row) {
                   // Storing four bytes is faster than three, and the next pixel overwrites the
                   // spare one.
                   std::uint8_t* pixel = out;
                   for (int x = 0; x < last; ++x, pixel += channels)
                     std::memcpy(pixel, &colors[row[x]], sizeof(Color));
                   std::memcpy(pixel, &colors[row[last]], channels);
                 });
}

void store_labels(std::span<const std::int32_t> row, cv::Mat& labels, int y) {
  with_label_row(labels, y, [&](auto* out) { std::copy(row.begin(), row.end(), out); });
}

void load_label_row(const cv::Mat& labels, int y, std::span<std::int32_t> row) {
  with_label_row(labels, y, [&](const auto* in) { std::copy_n(in, labels.cols, row.begin()); });
}

}  // namespace palettize
