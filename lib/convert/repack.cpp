#include "base/format_text.hpp"
#include "codec/png/editor.hpp"
#include "convert/source.hpp"
#include "internal/option_table.hpp"

namespace palettize {
namespace {

// What neither PNG nor WebP has a form for.
const char* find_foreign_content(const RawImage& raw) {
  if (raw.model == ColorModel::cmyk) return "CMYK";
  if (raw.model == ColorModel::lab) return "Lab";
  if (raw.pixels.depth() == CV_32F) return "floating-point samples";
  if (raw.premultiplied) return "premultiplied alpha";
  if (raw.narrow_range) return "narrow-range samples";
  return raw.has_unread_band ? "a band besides colour and alpha" : nullptr;
}

// Whether a PNG's chunks can all stay around new pixel data.
bool can_be_edited(const PngEditor& png) {
  return png.chunks().whole && !png.chunks().find("acTL") && !png.chunk_tied_to_pixels();
}

}  // namespace

Bytes repack_still(ByteView file, const Options& options) {
  const IndexedFormat& format = indexed_format(options.format);
  if (format.write_lossless == nullptr)
    throw UsageError("`lossless` writes a still as PNG or WebP");
  const DecodeOptions decode = get_decode_options(options);
  if (find_own_format(file) == Format::png && options.format == Format::png &&
      decode.frame.value_or(0) == 0) {
    const Bytes kept =
        decode.keep_annotations ? Bytes(file.begin(), file.end()) : strip_metadata(file);
    if (const PngEditor png(kept, decode); can_be_edited(png)) {
      const Bytes smallest = png.smallest(options.effort);
      return smallest.size() < kept.size() ? smallest : kept;
    }
  }
  RawImage raw = read_raw({file, decode});
  if (const char* content = find_foreign_content(raw))
    throw Error(format_text("it has {}, which cannot be written without loss", content));
  return format.write_lossless(std::move(raw), options.effort);
}

}  // namespace palettize
