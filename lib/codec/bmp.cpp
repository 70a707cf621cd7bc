#include <bit>
#include <cstdlib>
#include <opencv2/core.hpp>

#include "base/arithmetic.hpp"
#include "codec/format.hpp"
#include "codec/packed_rows.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

constexpr std::size_t kFileHeaderSize = 14;
// The sizes of the header's versions.
enum HeaderSize : std::uint32_t { kCore = 12, kInfo = 40, kWithAlphaMask = 56, kV5 = 124 };
enum Compression : std::uint32_t { kPlain = 0, kRle8 = 1, kRle4 = 2, kMasks = 3, kAlphaMasks = 6 };

struct Header {
  std::uint32_t pixels_at = 0;
  std::uint32_t version = 0;
  cv::Size size;
  bool top_down = false;
  int bits = 0;
  std::uint32_t compression = kPlain;
  std::uint32_t colors = 0;
  std::array<std::uint32_t, 4> masks{};  // Red, green, blue, alpha.
};

void read_profile(ByteView file, RawImage& image) {
  constexpr std::size_t kSpaceAt = kFileHeaderSize + 56;
  constexpr std::size_t kProfileFieldsAt = kFileHeaderSize + 112;
  ByteReader reader(file, Endian::little);
  reader.seek(kSpaceAt);
  if (as_text(reader.take(4)) != "DEBM") return;  // "MBED", for an embedded profile.
  reader.seek(kProfileFieldsAt);
  const std::uint64_t start = std::uint64_t{kFileHeaderSize} + reader.u32();
  const std::size_t size = reader.u32();
  if (size <= kMaxMetadataBytes && lies_within(start, size, file))
    append(image.icc_profile, file.subspan(start, size));
}

Header read_header(const DecodeRequest& request, RawImage& image) {
  ByteReader reader(request.data, Endian::little);
  reader.seek(kFileHeaderSize - 4);
  Header header{reader.u32(), reader.u32()};
  if (header.version != kCore && header.version < kInfo)
    throw Error("this kind of BMP header is not supported");
  const auto dimension = [&]() -> std::int64_t {
    return header.version == kCore ? reader.u16() : static_cast<std::int32_t>(reader.u32());
  };
  const std::int64_t width = dimension();
  const std::int64_t height = dimension();
  header.size = request.checked_size(std::max<std::int64_t>(width, 0), std::abs(height));
  header.top_down = height < 0;
  reader.take(2);
  header.bits = reader.u16();
  header.masks = header.bits == 16 ? std::array{0x7C00U, 0x3E0U, 0x1FU, 0U}
                                   : std::array{0xFF0000U, 0xFF00U, 0xFFU, 0U};
  if (header.version == kCore) return header;

  header.compression = reader.u32();
  reader.take(4);
  const double x_density = reader.u32();
  set_density(image.metadata, x_density, reader.u32(), 1);
  header.colors = reader.u32();
  reader.take(4);
  if (header.compression == kMasks || header.compression == kAlphaMasks) {
    const bool has_alpha = header.version >= kWithAlphaMask || header.compression == kAlphaMasks;
    header.masks = {reader.u32(), reader.u32(), reader.u32(), has_alpha ? reader.u32() : 0};
  } else if (header.bits == 32) {
    header.masks[3] = 0xFF000000U;
  }
  if (header.version >= kV5) read_profile(request.data, image);
  return header;
}

std::vector<Color> read_palette(ByteView file, const Header& header) {
  const std::size_t entry_size = header.version == kCore ? 3 : 4;
  const std::uint64_t start = std::uint64_t{kFileHeaderSize} + header.version;
  std::size_t count = std::size_t{1} << header.bits;
  if (header.colors > 0) count = std::min<std::size_t>(count, header.colors);
  if (header.pixels_at > start)
    count = std::min<std::uint64_t>(count, (header.pixels_at - start) / entry_size);
  ByteReader reader(file, Endian::little);
  reader.seek(start);
  std::vector<Color> palette(count);
  for (Color& color : palette) {
    const ByteView entry = reader.take(entry_size);
    color = {entry[0], entry[1], entry[2]};
  }
  return palette;
}

cv::Mat read_runs(ByteReader reader, const Header& header) {
  enum Escape { kEndOfLine, kEndOfPicture, kMove };
  cv::Mat indices(header.size, CV_8UC1, cv::Scalar::all(0));
  std::int64_t x = 0;
  const int per_byte = 8 / header.bits;
  for (int y = 0; y < indices.rows;) {
    // Encoders may run past the right edge to fill a row's padding.
    const auto put = [&](std::uint8_t index) {
      if (x < indices.cols) indices.ptr(y)[x] = index;
      ++x;
    };
    const int count = reader.u8();
    const std::uint8_t value = reader.u8();
    if (count > 0) {
      for (int i = 0; i < count; ++i) put(packed_sample(&value, i % per_byte, header.bits));
    } else if (value == kEndOfPicture) {
      break;
    } else if (value == kEndOfLine) {
      x = 0;
      ++y;
    } else if (value == kMove) {
      x += reader.u8();
      y += reader.u8();
    } else {
      const ByteView literal = reader.take(round_up(divide_up<int>(value, per_byte), 2));
      for (int i = 0; i < value; ++i) put(packed_sample(literal.data(), i, header.bits));
    }
  }
  return indices;
}

void unmask_row(ByteView row, const Header& header, int channels, std::uint8_t* out) {
  ByteReader reader(row, Endian::little);
  for (int x = 0; x < header.size.width; ++x) {
    const std::uint64_t pixel = reader.number(header.bits / 8);
    for (const std::uint64_t mask : std::span(header.masks).first(channels)) {
      *out++ = mask == 0 ? 0 : static_cast<std::uint8_t>(((pixel & mask) * 255 + mask / 2) / mask);
    }
  }
}

cv::Mat read_rows(ByteReader reader, const Header& header) {
  const auto used = static_cast<std::size_t>(
      divide_up<std::int64_t>(std::int64_t{header.size.width} * header.bits, 8));
  const std::size_t stride = round_up(used, 4);
  const ByteView data = reader.take(std::uint64_t{stride} * (header.size.height - 1) + used);
  const int channels = header.bits <= 8 ? 1 : header.masks[3] != 0 && header.bits != 24 ? 4 : 3;
  cv::Mat pixels(header.size, CV_8UC(channels));
  for (int y = 0; y < pixels.rows; ++y) {
    const ByteView row = data.subspan(y * stride, used);
    if (header.bits == 24) {
      std::ranges::copy(row, pixels.ptr(y));
    } else if (header.bits > 8) {
      unmask_row(row, header, channels, pixels.ptr(y));
    } else {
      for (int x = 0; x < pixels.cols; ++x)
        pixels.ptr(y)[x] = packed_sample(row.data(), x, header.bits);
    }
  }
  // The fourth byte is alpha to some programs and zero padding to others.
  if (channels == 4 && cv::sum(pixels)[3] == 0)
    cv::bitwise_or(pixels, cv::Scalar(0, 0, 0, kOpaque), pixels);
  return pixels;
}

cv::Size probe_bmp(const DecodeRequest& request) {
  RawImage unused;
  return read_header(request, unused).size;
}

RawImage read_bmp(const DecodeRequest& request) {
  RawImage image;
  const Header header = read_header(request, image);
  static_cast<void>(request.chosen_frame(1));
  const bool indexed = header.bits <= 8 && std::has_single_bit(static_cast<unsigned>(header.bits));
  const bool runs = (header.compression == kRle8 && header.bits == 8) ||
                    (header.compression == kRle4 && header.bits == 4);
  const bool maskable = header.bits == 16 || header.bits == 32;
  const bool masked =
      maskable && (header.compression == kMasks || header.compression == kAlphaMasks);
  if (!runs && !masked &&
      !(header.compression == kPlain && (indexed || maskable || header.bits == 24))) {
    throw Error("this BMP's compression or bit depth is not supported");
  }
  image.model = indexed             ? ColorModel::indexed
                : header.bits == 24 ? ColorModel::bgr
                                    : ColorModel::rgb;
  if (indexed) image.palette = read_palette(request.data, header);
  ByteReader reader(request.data, Endian::little);
  reader.seek(header.pixels_at);
  image.pixels = runs ? read_runs(reader, header) : read_rows(reader, header);
  if (!header.top_down) cv::flip(image.pixels, image.pixels, 0);
  return image;
}

// `fill_row(y, out)` stores each row's pixels.
template <class FillRow>
Bytes write_file(cv::Size size, int bits, std::span<const Color> table, FillRow fill_row) {
  // Only the masks of a version 4 or 5 header make every reader take the fourth byte for alpha.
  const bool has_alpha = bits == 32;
  const std::size_t stride = 4 * divide_up<std::size_t>(std::size_t{1} * size.width * bits, 32);
  const std::uint32_t version = has_alpha ? kV5 : kInfo;
  const std::size_t pixels_at = kFileHeaderSize + version + 4 * table.size();
  const std::uint64_t length = pixels_at + std::uint64_t{stride} * size.height;
  if (length > UINT32_MAX) throw Error("a BMP holds at most 4 GiB");
  Bytes file{'B', 'M'};
  const auto add = [&](std::initializer_list<std::int64_t> fields) {
    for (const std::int64_t field : fields) append_little_endian(file, field);
  };
  add({static_cast<std::int64_t>(length), 0, static_cast<std::int64_t>(pixels_at), version,
       size.width, size.height});
  add({1 | bits << 16, has_alpha ? kMasks : kPlain, 0, 0, 0, std::ssize(table), 0});  // One plane.
  constexpr std::int64_t kSrgbMark = 0x73524742;
  if (has_alpha) add({0xFF0000, 0xFF00, 0xFF, 0xFF000000, kSrgbMark});
  for (const Color color : table) add({color.b | color.g << 8 | color.r << 16});
  file.resize(length);
  for (int y = 0; y < size.height; ++y) fill_row(y, &file[length - stride * (y + 1)]);
  return file;
}

Bytes write_bmp(const IndexedImage& image, const Metadata& /*metadata*/) {
  const cv::Mat labels = labels_of(image);
  const int channels = image.palette().has_alpha() ? 4 : 3;
  return write_file(image.size(), 8 * channels, {}, [&](int y, std::uint8_t* out) {
    paint_row(labels, y, image.palette().colors(), channels, out);
  });
}

Encoded write_indexed_bmp(const IndexedImage& image, const Metadata& /*metadata*/,
                          const Packing& /*packing*/) {
  const cv::Mat labels = labels_of(image);
  const int needed = index_depth(image.palette().size());
  const int bits = needed == 2 ? 4 : needed;  // Few programs read 2.
  return {write_file(image.size(), bits, image.palette().colors(),
                     [&](int y, std::uint8_t* out) {
                       pack_samples(labels.ptr(y), labels.cols, bits, out);
                     }),
          {}};
}

bool is_bmp(std::string_view head) {
  return head.starts_with("BM") && has_at(head, kFileHeaderSize + 1, std::string_view("\0\0\0", 3));
}

}  // namespace

constexpr FileFormat kBmp{
    .name = "BMP",
    .build_name = "bmp",
    .extensions = ".bmp",
    .recognises = is_bmp,
    .probe = probe_bmp,
    .read = read_bmp,
    .picture_alpha = AlphaSupport::soft,
    .write_picture = write_bmp,
};

constexpr IndexedFormat kIndexedBmp{
    .info = {.name = "an indexed BMP", .extension = ".bmp", .max_colors = kByteLabels},
    .alpha = AlphaSupport::none,
    .write = write_indexed_bmp,
};

}  // namespace palettize
