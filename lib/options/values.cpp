#include "options/values.hpp"

#include <cmath>

#include "palettize/codec.hpp"

namespace palettize {
namespace {

using Text = std::string_view;

// In hex it has one or two digits, since more make a colour.
bool is_code(Text word) {
  if (!word.starts_with("0x")) return word.find_first_not_of("0123456789") == Text::npos;
  word.remove_prefix(2);
  return (word.size() == 1 || word.size() == 2) &&
         word.find_first_not_of("0123456789abcdefABCDEF") == Text::npos;
}

}  // namespace

int parse_choice(Text text, Text choices) {
  const std::vector<Text> names = split(choices, "|");
  const auto found = std::ranges::find(names, lowercase(text));
  if (found == names.end())
    throw UsageError(format_text("'{}' is not one of {}", text, join_values(names, ", ")));
  return static_cast<int>(found - names.begin());
}

std::uint64_t parse_byte_count(Text text) {
  const std::string word = lowercase(trim(text));
  const std::size_t unit_index = std::min(word.find_first_not_of("0123456789."), word.size());
  const auto value = parse_number<double>(Text(word).substr(0, unit_index));
  constexpr std::array<std::pair<Text, double>, 11> kUnits{{{"", 1},
                                                            {"b", 1},
                                                            {"k", 1e3},
                                                            {"kb", 1e3},
                                                            {"kib", 0x1p10},
                                                            {"m", 1e6},
                                                            {"mb", 1e6},
                                                            {"mib", 0x1p20},
                                                            {"g", 1e9},
                                                            {"gb", 1e9},
                                                            {"gib", 0x1p30}}};
  const auto* unit = std::ranges::find(kUnits, trim(Text(word).substr(unit_index)),
                                       &std::pair<Text, double>::first);
  constexpr double kLargest = 1e15;
  if (!value || unit == kUnits.end() || *value * unit->second < 1 ||
      *value * unit->second > kLargest) {
    throw UsageError(format_text("'{}' is not a size such as 50000, 200k or 1.5M", text));
  }
  return std::llround(*value * unit->second);
}

double parse_seconds(Text text) {
  double total = 0;
  const std::vector<Text> parts =
      split(text.substr(0, text.size() - (text.ends_with('s') ? 1 : 0)), ":");
  for (const Text part : parts) total = 60 * total + parse_number<double>(trim(part)).value_or(NAN);
  if (parts.empty() || parts.size() > 3 || std::isnan(total))
    throw UsageError(format_text("'{}' is not a time such as 2.5 or 1:30", text));
  return total;
}

double parse_rate(Text text) {
  const std::vector<Text> parts = split(text, "/");
  return parts.size() == 2 ? parse_value<double>(parts[0]) / parse_value<double>(parts[1])
                           : parse_value<double>(text);
}

cv::Rect parse_crop(Text text) {
  const std::string word = lowercase(trim(text));
  std::string separators;
  std::ranges::copy_if(word, std::back_inserter(separators),
                       [](char c) { return c < '0' || c > '9'; });
  const std::vector<Text> fields = split(word, "x+");
  if ((separators != "x++" && separators != "x") || fields.size() != separators.size() + 1)
    throw UsageError(format_text("'{}' is not WxH+X+Y, such as 640x480+100+50", text));
  std::array<int, 4> values{};
  std::ranges::transform(fields, values.begin(), parse_value<int>);
  return {values[2], values[3], values[0], values[1]};
}

double parse_quality(Text text) {
  if (!parse_number<double>(trim(text)) && split(text, "-").size() == 2)
    throw UsageError("it takes one score, not pngquant's range; `min_quality` sets the floor");
  return parse_value<double>(text);
}

double parse_distance(Text text) {
  if (text == "euclidean") return 2;
  return text == "manhattan" ? 1 : parse_value<double>(text);
}

void set_device_palette(Options& options, Text text) {
  options.device_codes.clear();
  options.device_palette.reset();
  const std::vector<Text> words = split(text, ", ");
  if (words.empty() || !std::ranges::all_of(words, is_code)) {
    options.device_palette = load_palette(text, options.channel_order);
    return;
  }
  for (const Text word : words) {
    options.device_codes.push_back(word.starts_with("0x") ? static_cast<std::uint8_t>(std::stoi(
                                                                std::string(word), nullptr, 16))
                                                          : parse_value<std::uint8_t>(word));
  }
}

}  // namespace palettize
