#include "codec/gif/writer.hpp"
#include "codec/module.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

Encoded write_indexed_gif(const IndexedImage& image, const Metadata& /*metadata*/,
                          const Packing& /*packing*/) {
  check_built_in(kGif);
  return {write_gif(image), {}};
}

Bytes strip_gif(ByteView file) {
  ByteReader reader(file, Endian::little);
  const auto skip_table = [&](unsigned flags) {
    reader.take((flags & 0x80U) == 0 ? 0 : 6U << (flags & 7U));
  };
  constexpr std::size_t kHeader = 13;
  constexpr std::size_t kDescriptor = 9;
  skip_table(reader.take(kHeader)[kHeader - 3]);
  Bytes stripped(file.data(), reader.rest().data());
  while (!reader.rest().empty() && reader.rest()[0] != ';') {
    const ByteView start = reader.rest();
    const int kind = reader.u8();
    if (kind != ',' && kind != '!') fail_damaged("its GIF data is invalid");
    if (kind == ',') skip_table(reader.take(kDescriptor).back());
    reader.u8();  // The code size, or the extension's kind.
    while (const int size = reader.u8()) reader.take(size);
    const ByteView block = start.first(start.size() - reader.rest().size());
    // Pictures, their timing, the loop and the profile.
    constexpr std::array<std::string_view, 5> kShown{",", "!\xF9", "!\xFF\vNETSCAPE2.0",
                                                     "!\xFF\vANIMEXTS1.0", "!\xFF\vICCRGBG1012"};
    if (std::ranges::any_of(kShown, [&](auto name) { return as_text(block).starts_with(name); }))
      append(stripped, block);
  }
  stripped.push_back(';');
  return stripped;
}

constexpr TokenCosts kLzwCosts{.scheme = TokenCosts::Scheme::lzw};

}  // namespace

constexpr FileFormat kGif{
    .name = "GIF",
    .build_name = "gif",
    .extensions = ".gif",
    .recognises =
        [](std::string_view head) {
          return head.starts_with("GIF87a") || head.starts_with("GIF89a");
        },
    .probe = probe_in_module<kGif>,
    .read = read_in_module<kGif>,
    .strip_metadata = strip_gif,
    .is_animation =
        [](ByteStream stream) { return load_module(kGif).is_animation(std::move(stream)); },
    .open_frames =
        [](ByteStream stream, const DecodeOptions& options) {
          return load_module(kGif).open_frames(std::move(stream), options);
        },
    .picture_alpha = AlphaSupport::binary,
    .write_picture =
        [](const IndexedImage& image, const Metadata&) {
          return write_indexed(kIndexedGif, image, {}, {}).image;
        },
};

constexpr IndexedFormat kIndexedGif{
    .info = {.name = "GIF", .extension = ".gif", .max_colors = kByteLabels},
    .alpha = AlphaSupport::binary,
    .tokens = &kLzwCosts,
    .write = write_indexed_gif,
    .animation = &kAnimatedGif,
};

}  // namespace palettize
