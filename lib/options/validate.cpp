#include "palettize/options.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/checks.hpp"
#include "base/format_text.hpp"
#include "codec/format.hpp"
#include "image/colors.hpp"
#include "internal/option_table.hpp"
#include "methods/table.hpp"
#include "palettize/error.hpp"

namespace palettize {
namespace {

void check_ranges(const Options& o) {
  check_range("colors", o.colors, 1, static_cast<double>(describe(o.format).max_colors));
  check_range("frame", o.frame, 0, INT32_MAX);
  check_range<std::uint64_t>("max_pixels", o.max_pixels, 1, HUGE_VAL);
  check_range<int>("threads", o.threads, 0, kMany);
  check_range("restarts", o.restarts, 1, 10000);
  check_range("max_iter", o.max_iter, 1, kMany);
  check_range("tolerance", o.tolerance, 0, kMany);
  check_range<double>("distance", o.distance, 1, kMaxPower);
  check_range("bandwidth", o.bandwidth, 0, kMany);
  check_range("quantile", o.quantile, 0, 1);
  check_range<double>("dither_strength", o.dither_strength, 0, 1);
  check_range<double>("dot_gamma", o.dot_gamma, 0.25, 4);
  require(o.dot_gamma == 1 || (o.color_space.value_or(ColorSpace::srgb) == ColorSpace::srgb &&
                               o.dither != Dither::none && o.min_region == 1),
          "`dot_gamma` is for dithering in sRGB");
  check_range("quality", o.quality, 0, 100);
  check_range("min_quality", o.min_quality, 0, 100);
  check_range<int>("min_region", o.min_region, 1, INT32_MAX);
  require(!o.smooth || ((*o.smooth)[0] > 0 && (*o.smooth)[0] <= 100 && (*o.smooth)[1] >= 0 &&
                        (*o.smooth)[1] <= 255),
          "`smooth` takes a spatial radius of up to 100 pixels, and a colour radius of up to 255 "
          "levels");
  require(o.min_region == 1 || (o.dither.value_or(Dither::none) == Dither::none &&
                                (o.dither_strength == 0 || o.dither_strength == 1)),
          "`min_region` makes clean areas, so it excludes dithering");
  const std::string bits = std::to_string(static_cast<int>(o.bits));
  require(bits.size() == 3 && bits.find_first_not_of("12345678") == std::string::npos,
          "`bits` takes three digits from 1 to 8, such as 565");
  check_range("fps", o.fps, 0.001, 1000);
  check_range<double>("start", o.start, 0, kMany);
  check_range("duration", o.duration, 0.001, kMany);
  check_range("loop", o.loop, 0, UINT16_MAX);
  check_range<double>("speed", o.speed, 0.001, 1000);
  check_range<double>("hold", o.hold, 0, kMany);
  require(o.rotate >= 0 && o.rotate < 360 && o.rotate % 90 == 0, "`rotate` takes 90, 180 or 270");
  if (o.crop) {
    for (const int side : {o.crop->width, o.crop->height}) check_range<int>("crop", side, 1, kMany);
    for (const int offset : {o.crop->x, o.crop->y}) check_range<int>("crop", offset, 0, kMany);
  }
  check_range("width", o.width, 1, kMany);
  check_range("height", o.height, 1, kMany);
  require(!o.cover || (o.width && o.height), "`cover` needs `width` and `height`");
  const auto [lightest, heaviest] = std::ranges::minmax(o.weights);
  require(std::ranges::all_of(o.weights, [](double w) { return w > 0 && std::isfinite(w); }) &&
              heaviest <= 1000 * lightest,
          "`weights` takes positive numbers, none more than 1000 times another");
  require(o.background.value_or(kDefaultBackground).a == kOpaque,
          "`background` takes an opaque colour");
}

void check_method(const Options& o) {
  for (const MethodSpec& method : kMethods) {
    if (&method == &get_method(o.method)) continue;
    if (const OptionSpec* spec = find_set_option(o, method.own_options))
      throw UsageError(format_text("{} needs `method` {}", spec->quote_field(), method.name));
  }
  require(!o.bandwidth || !o.quantile, "`bandwidth` and `quantile` exclude each other");
  require(o.assign != Assign::votes ||
              (o.dither.value_or(Dither::none) == Dither::none && !o.quality && !o.max_bytes),
          "`assign` votes decides the labels, so it excludes dithering, `quality` and `max_bytes`");
}

void check_device(const Options& o) {
  if (!o.device_palette && o.device_codes.empty()) return;
  require(o.palette && !picks_entries(o),
          "`device_palette` needs the measured colours as `palette`, and all of them");
  const std::size_t size = o.device_palette ? o.device_palette->size() : o.device_codes.size();
  require(o.palette && size == o.palette->size(),
          "`device_palette` needs one colour or code for each entry of `palette`");
  require(!o.device_palette || (o.device_codes.empty() && !o.device_palette->has_alpha()),
          "`device_palette` takes opaque colours, or codes");
  require(std::set(o.device_codes.begin(), o.device_codes.end()).size() == o.device_codes.size(),
          "`device_palette` has a code twice");
  require(o.device_codes.empty() || indexed_format(o.format).exposes_indices,
          "a WebP's readers see colours and no indices, so `device_palette` takes no codes there");
}

void check_files(const Options& o) {
  require(o.metadata != MetadataRule::keep || describe(o.format).holds_annotations,
          "`metadata` keep needs an indexed PNG or WebP as output");
  if (const OptionSpec* spec = o.frame ? find_set_option(o, kForAnimations) : nullptr)
    throw UsageError(format_text("`frame` gives a still, so it excludes {}", spec->quote_field()));
  if (!o.lossless) return;
  require(holds_animations(o.format), "`lossless` writes PNG or WebP, or an animation as GIF");
  for (const OptionSpec& spec : get_option_specs()) {
    if (!spec.has(kForLossless) && spec.is_set(o))
      throw UsageError(
          format_text("`lossless` keeps every pixel, so it excludes {}", spec.quote_field()));
  }
}

}  // namespace

void check_in_place(const Options& options) {
  if (const OptionSpec* spec = find_set_option(options, kNotInPlace))
    throw UsageError(format_text(
        "an only copy keeps its size, timing, frames and detail, so {} does not apply in place",
        spec->quote_field()));
}

void validate(const Options& options) {
  check_ranges(options);
  check_files(options);
  check_method(options);
  check_device(options);
  require(
      !options.quality || !options.max_bytes,
      "`quality` and `max_bytes` exclude each other; `min_quality` sets a floor under `max_bytes`");
  require(options.goal != Goal::squared || (!options.quality && !options.max_bytes),
          "`quality` and `max_bytes` aim at visible error, so they exclude `goal` squared");
  require(!options.quality || options.min_quality.value_or(0) <= *options.quality,
          "`min_quality` is above `quality`");
  require(std::ssize(options.keep) <= get_color_count(options),
          "there are more `keep` colours than `colors` allows");
  if (!options.palette) return;
  if (const OptionSpec* spec = find_set_option(options, kForBuiltPalettes))
    throw UsageError(
        format_text("`palette` is used as it is, so it excludes {}", spec->quote_field()));
  const FormatInfo& format = describe(options.format);
  require(picks_entries(options) || options.palette->size() <= format.max_colors,
          format_text("the palette has {} colours, but {} holds at most {}",
                      options.palette->size(), format.name, format.max_colors));
}

}  // namespace palettize
