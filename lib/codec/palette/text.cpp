#include "codec/palette/text.hpp"

#include <charconv>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/format_text.hpp"
#include "base/text.hpp"
#include "palettize/error.hpp"

namespace palettize {
namespace {

using Words = std::vector<std::string_view>;
using Json = nlohmann::ordered_json;

constexpr std::string_view kDigits = "0123456789";

std::size_t hex_digits(std::string_view word) {
  return std::ranges::count_if(
      word, [](char c) { return std::string_view("0123456789abcdef").contains(c); });
}

bool is_marked(std::string_view word) { return word.starts_with('#') || word.starts_with("0x"); }

// The English words that happen to be six hex digits.
bool is_hex_word(std::string_view word) {
  constexpr std::array kWords{"accede", "beaded", "bedded", "beefed", "dabbed",
                              "decade", "deeded", "deface", "efface", "facade"};
  return std::ranges::count(kWords, word) > 0;
}

// Such as "#add" or "#2024", but not "#fff" or "#f00".
bool could_start_comment(std::string_view word) {
  constexpr std::size_t kShortForm = 5;
  if (!word.starts_with('#') || word.size() > kShortForm || word.size() < 2) return false;
  const auto digits = std::ranges::count_if(word, [](char c) { return kDigits.contains(c); });
  const bool is_year = digits == kShortForm - 1;
  return (digits == 0 || is_year) && word.find_first_not_of(word[1], 1) != std::string_view::npos;
}

// A cell whose formula failed stands for a colour, so skipping it would shift the rest.
void refuse_spreadsheet_error(std::string_view line) {
  constexpr std::array kErrors{"#n/a",  "#ref!",  "#value!", "#div/0!", "#name?",
                               "#num!", "#null!", "#spill!", "#calc!",  "#error!"};
  const Words cells = split(line, " \t,;\"");
  if (!cells.empty() && !line.starts_with(';') && std::ranges::count(kErrors, cells[0]) > 0)
    throw UsageError(format_text("'{}' is a spreadsheet's error, not a colour", cells[0]));
}

// True of a mistyped colour too, which must be reported and not pass for a comment or a name.
bool meant_as_hex(std::string_view word) {
  const bool marked = is_marked(word);
  if (marked) word.remove_prefix(word[0] == '#' ? 1 : 2);
  constexpr std::size_t kShortest = 3;
  constexpr std::size_t kUsual = 6;
  if (word.size() < (marked ? 1 : kUsual - 1)) return false;
  if (hex_digits(word) == word.size())
    return marked || word.size() >= kUsual || word.find_first_of(kDigits) != std::string_view::npos;
  return word.size() >= kShortest && (word.find_first_of(kDigits) != std::string_view::npos
                                          ? 2 * hex_digits(word) >= word.size()
                                          : word.size() == kUsual && hex_digits(word) >= 4);
}

bool starts_comment(std::string_view word) {
  return word.starts_with("//") || (word.starts_with('#') && !meant_as_hex(word));
}

bool is_decimal(std::string_view word) {
  return word.size() <= 3 && word.find_first_not_of(kDigits) == std::string_view::npos;
}

// Three or four numbers of which some have a point, as numpy.savetxt writes them. Otherwise none.
std::vector<double> fractions_in(const Words& words) {
  const auto has_point = [](std::string_view word) { return word.contains('.'); };
  if (words.size() < 3 || words.size() > 4 || std::ranges::none_of(words, has_point)) return {};
  std::vector<double> values;
  for (const std::string_view word : words) {
    double value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc() || end != word.data() + word.size()) return {};
    values.push_back(value);
  }
  return values;
}

// A semicolon separates fields in a spreadsheet's export, and otherwise starts a comment.
Words words_of(std::string_view line) {
  const std::size_t semicolon = line.find(';');
  if (semicolon != std::string_view::npos &&
      (semicolon == 0 || kWhitespace.contains(line[semicolon - 1]))) {
    line = line.substr(0, semicolon);
  }
  Words words = split(line, " \t,;\"'()\xC2\xA0");
  words.erase(std::ranges::find_if(words, starts_comment), words.end());
  if (!words.empty() && words[0] == "rgb") words.erase(words.begin());
  return words;
}

// Opaque colours in that order would be read as several see-through ones with full red.
bool seems_alpha_first(const std::vector<Color>& colors) {
  const auto shares_red = [](Color color) { return color.r == UINT8_MAX; };
  const auto is_another = [&](Color color) {
    return color.g != colors[0].g || color.b != colors[0].b;
  };
  return std::ranges::all_of(colors, shares_red) && std::ranges::any_of(colors, is_another) &&
         std::ranges::any_of(colors, [](Color color) { return color.a != UINT8_MAX; });
}

class ListParser {
 public:
  // `line` is `as_typed` in lower case.
  void add_line(std::string_view line, std::string_view as_typed) {
    refuse_spreadsheet_error(line);
    if (is_jasc_header(line)) return;
    if (line == "gimp palette") gimp_ = true;
    // Paint.NET puts alpha first.
    if (line.starts_with(';') && line.contains("paint.net")) alpha_first_ = true;
    if (gimp_ && line.starts_with("channels:")) gimp_alpha_ = line.ends_with("rgba");
    if (gimp_ && (line == "gimp palette" || line.starts_with('#') || line.starts_with("name:") ||
                  line.starts_with("columns:") || line.starts_with("channels:"))) {
      return;
    }
    const Words words = words_of(line);
    if (words.empty()) return;
    if (const std::vector<double> values = fractions_in(words); !gimp_ && !values.empty()) {
      has_only_long_hex_ = false;
      return add_fractions(values);
    }
    const bool in_decimal =
        gimp_ || (words.size() >= 3 && is_decimal(words[0]) && is_decimal(words[1]));
    constexpr std::size_t kLongHex = 8;
    has_only_long_hex_ =
        has_only_long_hex_ && words[0].size() >= kLongHex && !words[0].starts_with('#');
    const std::string_view last = words[(in_decimal ? add_decimal(words) : add_hex(words)) - 1];
    add_name(as_typed.substr(last.data() + last.size() - line.data()));
  }

  [[nodiscard]] const Swatches& swatches() const {
    if (jasc_count_ && *jasc_count_ != found_.colors.size())
      throw Error(
          format_text("it announces {} colours, but has {}", *jasc_count_, found_.colors.size()));
    if (largest_fraction_ && *largest_fraction_ <= 1)
      throw Error("its fractions all lie within 0 to 1; scale them to 0 to 255");
    if (has_only_long_hex_ && !alpha_first_ && seems_alpha_first(found_.colors))
      throw Error(
          "its colours all start with ff, and could be rrggbbaa or aarrggbb; write six digits, or "
          "if alpha comes first, start with the line '; paint.net'");
    return found_;
  }

 private:
  // Its name, a version, and the number of colours.
  bool is_jasc_header(std::string_view line) {
    if (line == "jasc-pal") jasc_lines_left_ = 3;
    if (jasc_lines_left_ == 0 || line.empty()) return false;
    if (--jasc_lines_left_ > 0) return true;
    jasc_count_ = parse_number<std::size_t>(line);
    if (!jasc_count_) throw UsageError("a JASC palette has the number of its colours here");
    return true;
  }

  void add_name(std::string_view rest) {
    constexpr std::string_view kAround = " \t,;\"'/";
    if (rest.starts_with(')')) rest.remove_prefix(1);
    rest.remove_prefix(std::min(rest.find_first_not_of(kAround), rest.size()));
    if (rest.starts_with("# ")) rest.remove_prefix(2);
    found_.name_last(rest.substr(0, rest.find_last_not_of(kAround) + 1));
  }

  void add_fractions(const std::vector<double>& values) {
    if (values.size() == 4 && values[3] > 0 && values[3] <= 1)
      throw UsageError("alpha runs from 0 to 255 here, not from 0 to 1");
    largest_fraction_ = std::max(largest_fraction_.value_or(0), std::ranges::max(values));
    found_.colors.push_back(parse_color(join_values(values, " ", "{:.0f}")));
  }

  // What follows the channels is the colour's name. Returns the words before it, like add_hex().
  std::size_t add_decimal(Words words) {
    const auto numbers = std::ranges::find_if_not(words, is_decimal) - words.begin();
    const std::size_t channels = gimp_ ? (gimp_alpha_ ? 4 : 3) : std::max<std::size_t>(numbers, 3);
    if (!gimp_ && numbers == 4 && words.size() > 4)
      throw UsageError(
          "one of its four numbers could be alpha or part of the name; write R G B, then ' ; ' and "
          "the name");
    words.resize(std::min(words.size(), channels));
    found_.colors.push_back(parse_color(join_values(words, " ")));
    return words.size();
  }

  void add_color(std::string_view word) {
    constexpr std::size_t kWithAlpha = 8;
    const bool rotate = alpha_first_ && word.size() == kWithAlpha;
    found_.colors.push_back(
        rotate ? parse_color(format_text("{}{}", word.substr(2), word.substr(0, 2)))
               : parse_color(word));
  }

  // A line is colours that are written alike, and then perhaps a name.
  std::size_t add_hex(const Words& words) {
    const std::string_view first = words[0];
    const auto name = std::find_if_not(words.begin() + 1, words.end(), [](std::string_view word) {
      return meant_as_hex(word) && !is_hex_word(word);
    });
    if (name != words.end() && could_start_comment(first))
      throw UsageError(format_text(
          "'{}' could be a colour or a comment; write six digits, or a space after the #", first));
    for (auto word = words.begin(); word != words.end(); ++word) {
      constexpr std::size_t kMarkedInFull = 7;
      const bool is_doubtful =
          word < name ? is_marked(*word) != is_marked(first) ||
                            (word != words.begin() && name != words.end() && !is_marked(first))
                      : is_marked(*word) && word->size() >= kMarkedInFull && meant_as_hex(*word);
      if (is_doubtful)
        throw UsageError(
            format_text("'{}' could be a colour or part of a name; give each colour a line, and "
                        "put ' ; ' before a name",
                        *word));
      if (word < name) add_color(*word);
    }
    return name - words.begin();
  }

  bool gimp_ = false;
  bool gimp_alpha_ = false;
  bool alpha_first_ = false;
  bool has_only_long_hex_ = true;  // Eight digits without the # of CSS.
  int jasc_lines_left_ = 0;
  std::optional<std::size_t> jasc_count_;
  Swatches found_;
  std::optional<double> largest_fraction_;
};

Swatches parse_list(std::string_view text) {
  const std::string lower = lowercase(text);
  const char line_end = text.contains('\n') ? '\n' : '\r';
  ListParser parser;
  std::size_t start = 0;
  for (int number = 1; start < lower.size(); ++number) {
    const std::size_t end = std::min(lower.find(line_end, start), lower.size());
    try {
      parser.add_line(trim(std::string_view(lower).substr(start, end - start)),
                      trim(text.substr(start, end - start)));
    } catch (const UsageError& error) {
      throw Error(format_text("line {}: {}", number, error.what()));
    }
    start = end + 1;
  }
  return parser.swatches();
}

Color json_color(const Json& entry) {
  const Json& value = entry.is_object() && entry.contains("hex") ? entry["hex"] : entry;
  if (value.is_string()) return parse_color(value.get<std::string>());
  if (!value.is_array() || !std::ranges::all_of(value, &Json::is_number)) {
    throw UsageError(R"(expected "#rrggbb", [R, G, B] or an object with "hex")");
  }
  return parse_color(join_values(value.get<std::vector<double>>(), ","));
}

Swatches parse_json(std::string_view text) {
  Json json;
  try {
    json = Json::parse(text, nullptr, true, true);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw Error(std::string(what.substr(what.find(' ') + 1)));
  }
  Swatches found;
  for (const Json& entry : json.is_object() && json.contains("colors") ? json["colors"] : json) {
    try {
      found.colors.push_back(json_color(entry));
      if (entry.is_object() && entry.contains("name") && entry["name"].is_string())
        found.name_last(entry["name"].get<std::string>());
    } catch (const UsageError& error) {
      throw Error(format_text("colour {}: {}", found.colors.size() + 1, error.what()));
    }
  }
  return found;
}

}  // namespace

Swatches parse_palette_text(std::string_view text) {
  text = utf8_text(text);
  if (std::ranges::any_of(text, [](char c) { return static_cast<unsigned char>(c) < '\t'; }))
    throw Error(
        "it is a binary file, and not an image, a .npy array, or Adobe's .act or .ase; a .pal has "
        "to be JASC's text");
  return trim(text).starts_with('{') || trim(text).starts_with('[') ? parse_json(text)
                                                                    : parse_list(text);
}

}  // namespace palettize
