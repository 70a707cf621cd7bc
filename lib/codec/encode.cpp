#include <algorithm>

#include "base/format_text.hpp"
#include "base/text.hpp"
#include "codec/module.hpp"
#include "color/as_shown.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

Palette in_srgb(const Palette& palette, const Metadata& metadata) {
  if (!metadata.gamma && !metadata.chromaticities && metadata.icc_profile.empty()) return palette;
  const cv::Mat codebook = palette.codebook();
  return Palette::from_codebook(
      in_srgb(Image{codebook.reshape(codebook.cols), metadata}).pixels.reshape(1));
}

Palette flattened(const Palette& palette, Color background) {
  std::vector<Color> colors;
  for (const Color color : palette.colors()) colors.push_back(flatten(color, background));
  return Palette(colors);
}

bool holds_alpha_of(const Palette& palette, AlphaSupport support) {
  if (support == AlphaSupport::binary)
    return std::ranges::none_of(palette.colors(), is_translucent);
  return support == AlphaSupport::soft || !palette.has_alpha();
}

const FileFormat& find_picture_format(std::string_view any_case_extension) {
  const std::string extension = lowercase(any_case_extension);
  const FileFormat* format = format_of_extension(extension);
  if (format != nullptr) check_built_in(*format);
  if ((format == nullptr || format->write_picture == nullptr) &&
      !load_module(kAnyOfOpenCv).can_write(extension))
    throw UsageError("OpenCV writes no image format with the extension '" + extension + "'");
  return format != nullptr ? *format : kAnyOfOpenCv;
}

}  // namespace

Encoded write_indexed(const IndexedFormat& format, const IndexedImage& image,
                      const Metadata& metadata, const Packing& packing) {
  const Palette& palette = image.palette();
  if (palette.size() > format.info.max_colors) {
    throw Error(format_text("{} holds at most {} colours, not {}", format.info.name,
                            format.info.max_colors, palette.size()));
  }
  if (format.alpha == AlphaSupport::none && palette.has_alpha())
    throw Error(format_text("{} holds no transparency", format.info.name));
  const bool as_it_is =
      metadata.icc_profile.empty() ? format.holds_color_tags : format.holds_profile;
  return format.write(as_it_is ? image : image.with_palette(in_srgb(palette, metadata)), metadata,
                      packing);
}

void check_picture_format(std::string_view extension) { find_picture_format(extension); }

Picture encode_picture(const Pair& pair, std::string_view extension, Color background) {
  const FileFormat& format = find_picture_format(extension);
  Palette palette = pair.image.palette();
  if (!format.picture_holds_color_tags) palette = in_srgb(palette, pair.metadata);
  const bool flatten = !holds_alpha_of(palette, format.picture_alpha);
  const IndexedImage image =
      pair.image.with_palette(flatten ? flattened(palette, background) : palette);
  return {format.write_picture != nullptr
              ? format.write_picture(image, pair.metadata)
              : load_module(kAnyOfOpenCv).write_picture(reconstruct(image), lowercase(extension)),
          flatten};
}

}  // namespace palettize
