// Labels as a display's memory takes them: bare, or in a C header.

#include "codec/packed_rows.hpp"

#include <cstring>

#include "base/format_text.hpp"
#include "codec/format.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

template <int kDepth>
void pack_narrow(const std::uint8_t* in, int count, std::uint8_t* out) {
  constexpr int kPerByte = 8 / kDepth;
  const auto gather = [&](int byte, int samples) {
    int bits = 0;
    for (int i = 0; i < samples; ++i) bits |= in[byte * kPerByte + i] << (8 - kDepth * (i + 1));
    return static_cast<std::uint8_t>(bits);
  };
  for (int byte = 0; byte < count / kPerByte; ++byte) out[byte] = gather(byte, kPerByte);
  if (count % kPerByte > 0) out[count / kPerByte] = gather(count / kPerByte, count % kPerByte);
}

int row_bytes(const IndexedImage& image) {
  return divide_up(image.size().width * index_depth(image.palette().size()), 8);
}

Encoded write_rows(const IndexedImage& image, const Metadata& /*metadata*/,
                   const Packing& /*packing*/) {
  const cv::Mat labels = labels_of(image);
  const auto stride = static_cast<std::size_t>(row_bytes(image));
  Bytes rows(stride * labels.rows);
  for (int y = 0; y < labels.rows; ++y)
    pack_samples(labels.ptr(y), labels.cols, index_depth(image.palette().size()),
                 &rows[y * stride]);
  return {std::move(rows), {}};
}

Encoded write_c_header(const IndexedImage& image, const Metadata& metadata,
                       const Packing& packing) {
  constexpr std::size_t kBytesPerLine = 16;
  const Bytes rows = write_rows(image, metadata, packing).image;
  const Palette& palette = image.palette();
  std::string text =
      format_text(R"(/* Define IMAGE_NAME before including this to name the picture. */
#include <stdint.h>

#ifndef IMAGE_NAME
#define IMAGE_NAME image
#endif

static const struct {{
  uint32_t width, height, bits_per_pixel, bytes_per_row, colors;
  uint32_t palette[{0}]; /* 0xRRGGBB */
  uint8_t pixels[{1}]; /* The first pixel of a byte is in its high bits. */
}} IMAGE_NAME = {{{2}, {3}, {4}, {5}, {0}, {{
)",
                  palette.size(), rows.size(), image.size().width, image.size().height,
                  index_depth(palette.size()), row_bytes(image));
  for (const Color color : palette.colors())
    text += format_text("  0x{},\n", to_hex(color).substr(1));
  text += "}, {\n";
  for (std::size_t at = 0; at < rows.size(); at += kBytesPerLine) {
    const ByteView line = ByteView(rows).subspan(at, std::min(kBytesPerLine, rows.size() - at));
    text += format_text("  {},\n", join_values(line, ", ", "{:#04x}"));
  }
  text += "}};\n\n#undef IMAGE_NAME\n";
  return {{text.begin(), text.end()}, {}};
}

}  // namespace

void pack_samples(const std::uint8_t* in, int count, int depth, std::uint8_t* out) {
  if (depth == 1) return pack_narrow<1>(in, count, out);
  if (depth == 2) return pack_narrow<2>(in, count, out);
  if (depth == 4) return pack_narrow<4>(in, count, out);
  std::memcpy(out, in, count);
}

constexpr IndexedFormat kPackedRows{
    .info = {.name = "a .bin file", .extension = ".bin", .max_colors = kByteLabels},
    .alpha = AlphaSupport::none,
    .holds_table = false,
    .write = write_rows,
};

constexpr IndexedFormat kCHeader{
    .info = {.name = "a C header", .extension = ".h", .max_colors = kByteLabels},
    .alpha = AlphaSupport::none,
    .write = write_c_header,
};

}  // namespace palettize
