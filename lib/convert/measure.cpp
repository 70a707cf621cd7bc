// What results are measured against, and what a page may show of them.

#include "codec/format.hpp"
#include "convert/source.hpp"
#include "image/conventions.hpp"
#include "image/pixel_source.hpp"
#include "internal/option_table.hpp"
#include "transform/geometry.hpp"

namespace palettize {

cv::Mat make_reference(const cv::Mat& pixels, const Options& options) {
  const bool holds_alpha = indexed_format(options.format).alpha != AlphaSupport::none;
  if (pixels.channels() != 4 || (get_alpha_mode(options) == AlphaMode::keep && holds_alpha))
    return pixels;
  return PixelSource(pixels, ChannelOrder::bgr,
                     holds_alpha ? get_alpha_mode(options) : AlphaMode::flatten, options.background)
      .to_bgra();
}

cv::Mat make_preview(const cv::Mat& pixels, int max_side) {
  const cv::Mat small = transform_pixels(pixels, {.width = max_side, .height = max_side});
  return small.channels() == 4 ? PixelSource(small).to_bgra() : small;
}

bool has_hidden_content(const Clip::Source& clip) {
  const Frames frames = clip.open({});
  while (frames->next()) continue;
  const AnimationFacts& facts = frames->facts;
  return facts.hidden.is_varied || facts.has_skipped_content || facts.has_separate_still;
}

bool has_hidden_content(ByteView file, const DecodeOptions& options) {
  if (is_animation(file)) return has_hidden_content(source_of_bytes(file, options));
  const cv::Mat pixels = decode_image(file, options).pixels;
  return pixels.channels() == 4 &&
         std::ranges::any_of(hidden_colors(pixels, ChannelOrder::bgr),
                             [](Color color) { return color != kTransparent; });
}

Remeasurement remeasure(ByteView input, ByteView output, const Options& options) {
  DecodeOptions decode = get_decode_options(options);
  decode.frame = options.frame.value_or(0);
  decode.keep_annotations = false;
  Remeasurement found{decode_image(input, decode), {}, {}};
  found.before.pixels = make_reference(transform_pixels(found.before.pixels, options), options);
  decode.frame = 0;
  decode.gamut = found.before.metadata.icc_profile.empty() ? Gamut::srgb : Gamut::own;
  found.after = decode_image(output, decode);
  if (is_animation(output)) {
    if (!forces_conversion(options))
      found.difference =
          compare(Clip::from_bytes(input, decode), Clip::from_bytes(output, decode)).mean;
    return found;
  }
  // Both carry the same gAMA and cHRM, if any, and a conversion is measured without them.
  const auto untagged = [](const Image& image) {
    return Image{image.pixels, {.icc_profile = image.metadata.icc_profile}};
  };
  const bool shares_tags = found.before.metadata.gamma == found.after.metadata.gamma;
  Difference difference = shares_tags ? compare(untagged(found.before), untagged(found.after))
                                      : compare(found.before, found.after);
  difference.mse += std::max(found.before.losses.mse - found.after.losses.mse, 0.0);
  difference.psnr = psnr(difference.mse);
  found.difference = difference;
  return found;
}

}  // namespace palettize
