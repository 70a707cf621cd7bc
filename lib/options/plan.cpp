#include "options/plan.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "base/format_text.hpp"
#include "image/colors.hpp"
#include "methods/table.hpp"
#include "perception/tuning.hpp"

namespace palettize {
namespace {

Goal get_goal(const Options& options) {
  const bool is_visible = options.quality || options.max_bytes ||
                          options.defaults == Command::quantize ||
                          options.defaults == Command::animate;
  return options.goal.value_or(is_visible ? Goal::visible : Goal::squared);
}

std::array<double, 3> get_axis_weights(const Options& full) {
  if (full.color_space != ColorSpace::xyb || full.dither != Dither::none) return full.weights;
  constexpr int kFewEntries = 8;
  constexpr int kEnoughEntries = 32;
  const double color =
      std::pow(fitted::kColorWeightWithFew,
               1 - get_log_fraction(get_color_count(full), kFewEntries, kEnoughEntries));
  return {full.weights[0], full.weights[1] * color, full.weights[2] * color};
}

std::shared_ptr<const Builder> make_builder(const Options& options, bool is_clip = false) {
  return get_method(options.method)
      .make_builder(
          {options, get_goal(options), get_color_count(options),
           is_clip || options.quality || options.max_bytes || options.effort == Effort::max});
}

Plan::Entries plan_entries(const Options& options) {
  Plan::Entries entries{
      .count = get_color_count(options),
      .bits = options.bits,
      .fitted = options.palette ? options.palette_fitted : options.bits == Bits::rgb888};
  std::vector<Color>& listed = picks_entries(options) ? entries.chart : entries.given;
  if (options.palette)
    listed.assign(options.palette->colors().begin(), options.palette->colors().end());
  for (const Color kept : options.keep)
    entries.pinned.push_back(kept.a == 0 ? kTransparent : snap(kept, options.bits));
  entries.first = entries.pinned;
  entries.sort = options.sort;
  for (const Color kept : options.keep) {
    if (kept.a != 0) continue;
    if (entries.invisible != kTransparent && entries.invisible != snap(kept, options.bits))
      throw UsageError("`keep` takes one transparent colour, as invisible pixels share an entry");
    entries.invisible = snap(kept, options.bits);
  }
  const IndexedFormat& format = indexed_format(options.format);
  if (format.alpha != AlphaSupport::soft &&
      std::ranges::any_of(options.palette ? listed : entries.pinned, is_translucent))
    throw UsageError(format_text("{} cannot hold partly transparent colours", format.info.name));
  if (format.alpha == AlphaSupport::none &&
      std::ranges::count(options.palette ? entries.given : entries.pinned, 0, &Color::a) > 0)
    throw UsageError(format_text("{} cannot hold a transparent colour", format.info.name));
  return entries;
}

bool searches_labels(const Options& full) {
  return full.effort == Effort::max && full.palette && !full.palette_fitted &&
         full.dither == Dither::diffusion && full.dither_strength == 1 && !full.quality &&
         !full.max_bytes;
}

Target get_target(const Options& options) {
  if (options.quality) return {Target::Kind::quality, *options.quality};
  if (options.max_bytes) return {Target::Kind::bytes, static_cast<double>(*options.max_bytes)};
  return {options.goal == Goal::visible && options.effort == Effort::max &&
                  !searches_labels(options)
              ? Target::Kind::best_looking
              : Target::Kind::none};
}

// `full` comes from with_implied(), whose choices validate() would take for the user's.
Plan resolve_plan(const Options& full, const SharedEncoding& encoding, bool is_clip) {
  const std::shared_ptr<const Builder> builder = make_builder(full, is_clip);
  const Builder::Abilities abilities = builder->abilities();
  const Space space(full.color_space.value_or(ColorSpace::srgb), get_axis_weights(full),
                    full.distance, encoding);
  return {
      .pixels = {full.input_order, get_alpha_mode(full), full.background, full.mask, full.smooth},
      .entries = plan_entries(full),
      .builder = builder,
      .weighs_pixels = abilities.any_weights && full.goal == Goal::visible,
      .builder_space = abilities.any_space ? space : Space(ColorSpace::srgb),
      .space = full.dot_gamma == 1
                   ? space
                   : Space(ColorSpace::srgb, full.weights, full.distance, {}, full.dot_gamma),
      .dither = full.dither.value_or(Dither::none),
      .dither_strength = static_cast<float>(full.dither_strength),
      .searches_labels = searches_labels(full),
      .min_region = full.min_region,
      .effort = full.effort,
      .target = get_target(full),
      .min_quality = full.min_quality.value_or(-HUGE_VAL),
      .format = &indexed_format(full.format),
      .packs_labels = is_clip ? indexed_format(full.format).animation->packs_labels
                              : indexed_format(full.format).packs_labels,
      .device_palette = full.device_palette,
      .device_codes = full.device_codes,
      .progress = full.progress ? full.progress : [](double) {}};
}

}  // namespace

Options with_implied(Options options) {
  validate(options);
  require(!options.lossless, "`lossless` is for files, which convert_file() takes");
  options.goal = get_goal(options);
  const bool visible = options.goal == Goal::visible;
  const bool own_labels = make_builder(options)->abilities().decides_labels;
  // Users who bring a palette, weights or a distance think of them in sRGB.
  const bool in_srgb = (options.palette && !options.palette_fitted) || options.distance != 2 ||
                       options.weights != Options().weights || options.dot_gamma != 1 || own_labels;
  if (!options.color_space)
    options.color_space = visible && !in_srgb ? ColorSpace::xyb : ColorSpace::srgb;
  if (!options.dither)
    options.dither = (visible || options.dither_strength < 1 || options.dot_gamma != 1) &&
                             !own_labels && options.min_region == 1
                         ? Dither::diffusion
                         : Dither::none;
  if (options.dither_strength == 0) options.dither = Dither::none;
  return options;
}

Plan make_plan(const Options& options, const SharedEncoding& encoding) {
  Plan plan = resolve_plan(with_implied(options), encoding, false);
  if (options.max_bytes && get_undithered_options(options, plan.entries.count))
    plan.make_undithered = [options, encoding](int colors) {
      return make_plan(get_undithered_options(options, colors).value(), encoding);
    };
  return plan;
}

std::optional<Options> get_undithered_options(Options options, int colors) {
  if (options.dither || options.palette || options.dither_strength != 1 || options.dot_gamma != 1 ||
      !options.keep.empty() || !make_builder(options)->abilities().any_size)
    return std::nullopt;
  options.goal = get_goal(options);
  options.colors = colors;
  options.dither = Dither::none;
  options.max_bytes.reset();
  options.min_quality.reset();
  options.progress = nullptr;
  if (options.effort == Effort::max) options.effort = Effort::normal;
  return options;
}

Plan make_animation_plan(const Options& options) {
  Options full = with_implied(options);
  full.input_order = ChannelOrder::bgr;
  if (full.color_space == ColorSpace::xyb && full.dither == Dither::diffusion) {
    full.weights[1] *= fitted::kColorWeightInMotion;
    full.weights[2] *= fitted::kColorWeightInMotion;
  }
  return resolve_plan(full, {}, true);
}

Packing get_packing(const Options& options, bool with_limit) {
  using Labels = Packing::Labels;
  const bool parsed = options.quality || (options.max_bytes && with_limit);
  return {options.effort,
          parsed                                  ? Labels::parsed
          : options.palette && !options.max_bytes ? Labels::long_runs
                                                  : Labels::usual,
          options.channel_order, parsed && !options.palette};
}

}  // namespace palettize
