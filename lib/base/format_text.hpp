#pragma once

#include <format>
#include <ranges>
#include <string>
#include <string_view>

namespace palettize {

/// std::vformat, compiled once. Inline, it adds three seconds and 200 kB to each source file.
std::string format_arguments(std::string_view pattern, std::format_args arguments);

/// std::format, through format_arguments().
template <class... Values>
std::string format_text(std::format_string<const Values&...> pattern, const Values&... values) {
  return format_arguments(pattern.get(), std::make_format_args(values...));
}

/// Formats each value with `pattern`, and puts `separator` between them.
template <std::ranges::input_range Range>
std::string join_values(
    const Range& values, std::string_view separator,
    std::format_string<const std::ranges::range_value_t<Range>&> pattern = "{}") {
  std::string text;
  for (bool is_first = true; const auto& value : values) {
    if (!is_first) text += separator;
    text += format_text(pattern, value);
    is_first = false;
  }
  return text;
}

/// "a, b or c", for two or more values.
template <std::ranges::random_access_range Range>
std::string join_alternatives(const Range& values) {
  return format_text("{} or {}",
                     join_values(std::ranges::subrange(values.begin(), values.end() - 1), ", "),
                     values.back());
}

}  // namespace palettize
