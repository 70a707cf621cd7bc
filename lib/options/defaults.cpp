// What a set of options implies.

#include "codec/format.hpp"
#include "image/colors.hpp"
#include "internal/option_table.hpp"

namespace palettize {

Options Options::for_quantize() { return {.format = Format::png, .defaults = Command::quantize}; }

int get_color_count(const Options& options) {
  constexpr int kForPairs = 16;
  constexpr int kForListing = 8;
  if (options.colors) return *options.colors;
  if (options.defaults == Command::quantize || options.defaults == Command::animate)
    return kByteLabels;
  return options.defaults == Command::palette ? kForListing : kForPairs;
}

AlphaMode get_alpha_mode(const Options& options) {
  const AlphaSupport support = indexed_format(options.format).alpha;
  const bool rounds = support == AlphaSupport::binary ||
                      (support == AlphaSupport::soft && options.palette &&
                       std::ranges::none_of(options.palette->colors(), is_translucent));
  return options.alpha == AlphaMode::keep && options.background && rounds ? AlphaMode::binary
                                                                          : options.alpha;
}

bool picks_entries(const Options& options) {
  return options.palette && options.colors && !options.palette_fitted &&
         std::cmp_greater(options.palette->size(), *options.colors);
}

bool names_colors(const Options& options) {
  return find_set_option(options, kNamesColors) != nullptr || options.alpha == AlphaMode::flatten ||
         (options.background && get_alpha_mode(options) == AlphaMode::binary);
}

bool forces_conversion(const Options& options) {
  return names_colors(options) || find_set_option(options, kForcesConversion) != nullptr;
}

// Colours and levels that users give are sRGB, and so are scores.
bool needs_srgb(const Options& options) {
  return names_colors(options) || options.quality || options.min_quality || options.max_bytes;
}

bool keeps_gamut(const Options& options) {
  return indexed_format(options.format).holds_profile && !names_colors(options);
}

DecodeOptions get_decode_options(const Options& options) {
  return {.max_pixels = options.max_pixels,
          .frame = options.frame,
          .force_srgb = needs_srgb(options),
          .keep_annotations = options.metadata == MetadataRule::keep,
          .gamut = keeps_gamut(options) ? Gamut::where_needed : Gamut::srgb};
}

}  // namespace palettize
