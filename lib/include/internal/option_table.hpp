#pragma once

// Every option is one row here. The command line, the man page, Python's keywords and their types,
// and the rules on which options go together all come from it.

#include <span>
#include <string>
#include <string_view>

#include "palettize/image.hpp"
#include "palettize/options.hpp"

namespace palettize {

/// What a binding's type for the option is.
enum class ValueType {
  flag,
  integer,
  number,
  numbers,
  choice,       ///< One of the words in `OptionSpec::value`.
  text_number,  ///< A number, or text with a unit or a name, such as "200k" or "1:30".
  text,
  color,
  palette,
  mask,
};

inline std::string_view get_name(ValueType type) {
  constexpr std::array kNames{"flag",        "integer", "number", "numbers", "choice",
                              "text_number", "text",    "color",  "palette", "mask"};
  return kNames.at(static_cast<std::size_t>(type));
}

/// Bits of `OptionSpec::traits`.
enum OptionTrait : std::uint16_t {
  kEveryday = 1U << 0U,  ///< Listed first in the help.
  kRepeatable = 1U << 1U,
  kKeepsBytes = 1U << 2U,        ///< It never changes an output.
  kForcesConversion = 1U << 3U,  ///< It asks for more than fewer colours or bytes.
  kNamesColors = 1U << 4U,       ///< Its colours or levels are sRGB, whatever the image is.
  kNotInPlace = 1U << 5U,        ///< It discards more than colour precision.
  kForLossless = 1U << 6U,
  kForFiles = 1U << 7U,  ///< It has no meaning for pixels in memory.
  kForStills = 1U << 8U,
  kForAnimations = 1U << 9U,
  kForBuiltPalettes = 1U << 10U,
  kForKMeans = 1U << 11U,
  kForMeanShift = 1U << 12U,
};

constexpr unsigned get_command_bit(Command command) { return 1U << static_cast<unsigned>(command); }

struct OptionSpec {
  std::string_view name;
  std::string_view value;  ///< Its placeholder in the help. A flag's text is "true" or "false".
  ValueType type;
  std::string_view group;
  std::string_view help;
  unsigned commands;  ///< By get_command_bit().
  unsigned traits;
  void (*set)(Options& options, std::string_view text);
  /// Whether the option differs from its default.
  bool (*is_set)(const Options& options);

  [[nodiscard]] bool has(OptionTrait trait) const { return (traits & trait) != 0; }
  [[nodiscard]] bool is_for(Command command) const {
    return (commands & get_command_bit(command)) != 0;
  }
  /// As messages give it, such as "`max_bytes`".
  [[nodiscard]] std::string quote_field() const;
};

/// In the order in which they have to be set.
std::span<const OptionSpec> get_option_specs();

/// The first option with this trait that is set, or null.
const OptionSpec* find_set_option(const Options& options, OptionTrait trait);

/// `Options::colors`, or its default.
int get_color_count(const Options& options);

/// `Options::alpha`; or binary, where the output has no soft alpha and `background` gives a matte.
AlphaMode get_alpha_mode(const Options& options);

/// Whether only the best `colors` of the palette are to be used.
bool picks_entries(const Options& options);

/// Whether the options name colours or levels, which are sRGB whatever the image is.
bool names_colors(const Options& options);

/// Whether the options ask for more than fewer colours or bytes, so that no original will do.
bool forces_conversion(const Options& options);

/// Whether an image's gAMA and cHRM are applied, instead of being carried to the output.
bool needs_srgb(const Options& options);

/// Whether a job works in the gamut of an image's `icc_profile`, and writes that profile.
bool keeps_gamut(const Options& options);

/// Throws UsageError for an option that discards more than an only copy may lose.
void check_in_place(const Options& options);

/// How to decode a job's input.
DecodeOptions get_decode_options(const Options& options);

/// The options, changed to map images to a palette that a PaletteBuilder made with them.
Options with_shared_palette(const Options& requested, Palette palette);

}  // namespace palettize
