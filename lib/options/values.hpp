#pragma once

// Options' values from text. Each throws UsageError, with the text in its message.

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/format_text.hpp"
#include "base/text.hpp"
#include "palettize/options.hpp"

namespace palettize {

template <class T>
T parse_value(std::string_view text) {
  if (const auto value = parse_number<T>(trim(text))) return *value;
  throw UsageError(format_text("'{}' is not a {}", text,
                               std::is_integral_v<T> ? "whole number in range" : "number"));
}

/// The index of `text` among `choices`, which have a bar between them.
int parse_choice(std::string_view text, std::string_view choices);

/// Such as 200k or 1.5MiB.
std::uint64_t parse_byte_count(std::string_view text);

/// Seconds, after any minutes and hours.
double parse_seconds(std::string_view text);

/// A number, or a fraction such as 30000/1001.
double parse_rate(std::string_view text);

/// WxH+X+Y, or WxH for the top left corner.
cv::Rect parse_crop(std::string_view text);

double parse_quality(std::string_view text);
double parse_distance(std::string_view text);

/// `expected` describes the list, as "two radii such as 16,32" does.
template <std::size_t kCount>
std::array<double, kCount> parse_list(std::string_view text, std::string_view expected) {
  const std::vector<std::string_view> fields = split(text, ", ");
  if (fields.size() != kCount) throw UsageError(format_text("'{}' is not {}", text, expected));
  std::array<double, kCount> values{};
  std::ranges::transform(fields, values.begin(), parse_value<double>);
  return values;
}

/// Sets `device_palette` or `device_codes`, whichever the text is.
void set_device_palette(Options& options, std::string_view text);

}  // namespace palettize
