#include "convert/source.hpp"

#include "base/format_text.hpp"
#include "internal/formats.hpp"
#include "internal/option_table.hpp"

namespace palettize {

Bytes apply_metadata_rule(ByteView file, const ConversionRequest& request) {
  const bool is_in_place = request.preserve == Preserve::everything;
  const MetadataRule rule =
      request.options.metadata.value_or(is_in_place ? MetadataRule::keep : MetadataRule::strip);
  return rule == MetadataRule::keep ? Bytes(file.begin(), file.end()) : strip_metadata(file);
}

bool replaces_hidden_colors(const Options& options) {
  return options.alpha == AlphaMode::flatten || std::ranges::contains(options.keep, 0, &Color::a);
}

Options get_pass_options(Options options, Source::Pass pass) {
  if (!pass.uses_max_bytes) options.max_bytes.reset();
  if (!pass.uses_quality) {
    // The default is only a rival, so it may miss the floor; and it has the search's goal.
    options.quality = options.min_quality = std::nullopt;
    options.goal = Goal::visible;
  }
  return options;
}

// A search that stops short of the palette's limit has had entries to spare, and is well below the
// default's size. On a small picture, the default costs too little to be worth that reasoning.
bool is_near_default(const Conversion& result, const Options& options) {
  constexpr double kFullShare = 0.85;  // Above the next smaller size that a search tries.
  constexpr int kSmallArea = 128 * 128;
  return result.quality < options.quality || result.size.area() <= kSmallArea ||
         static_cast<double>(result.colors) >= kFullShare * get_color_count(options);
}

std::uint64_t get_size(const Conversion& conversion) {
  return conversion.encoded.size() == 0 && conversion.animation ? conversion.animation->bytes
                                                                : conversion.encoded.size();
}

Conversion describe_still(Result result, Losses reading_losses) {
  reading_losses.hidden_color = result.losses.hidden_color;
  reading_losses.alpha = result.losses.alpha;
  result.losses = reading_losses;
  if (reading_losses.avoidably_clipped > 0)
    result.notes.push_back(
        format_text("{:.3g}% of its pixels lie outside sRGB, and were clipped; an indexed PNG or "
                    "WebP with a palette of its own keeps them",
                    100 * reading_losses.avoidably_clipped));
  if (reading_losses.profile)
    result.notes.emplace_back(
        "its colour profile is damaged or unsuitable, so it was read as sRGB");
  return {.encoded = std::exchange(result.encoded, {}),
          .size = result.image.size(),
          .colors = result.as_seen().palette().size(),
          .mse = result.mse + result.losses.mse,
          .quality = result.quality,
          .is_exact = result.mse == 0 && !result.losses.any(),
          .losses = result.losses,
          .notes = result.notes,
          .result = std::move(result)};
}

Conversion describe_clip(Animation made) {
  return {.size = made.size,
          .colors = made.colors,
          .mse = made.mse,
          .quality = made.quality,
          .is_exact = made.is_exact,
          .notes = made.notes,
          .animation = std::move(made)};
}

Conversion describe_copy(Bytes file, Action action) {
  return {.action = action, .encoded = {std::move(file), {}}};
}

}  // namespace palettize
