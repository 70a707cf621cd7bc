#pragma once

// What PNG's reader and writer share. Section numbers are those of the PNG specification.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_reader.hpp"
#include "codec/format.hpp"

namespace palettize {

inline constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";

enum class PngColor : std::uint8_t { grey = 0, rgb = 2, indexed = 3, grey_alpha = 4, rgba = 6 };
enum class PngFilter : std::uint8_t { none, sub, up, average, paeth };

struct PngHeader {
  cv::Size size;
  int depth = 8;
  PngColor color = PngColor::grey;
  bool interlaced = false;

  [[nodiscard]] int channels() const {
    return color == PngColor::rgba         ? 4
           : color == PngColor::rgb        ? 3
           : color == PngColor::grey_alpha ? 2
                                           : 1;
  }
  [[nodiscard]] std::size_t row_bytes(int width) const {
    return static_cast<std::size_t>((std::int64_t{width} * channels() * depth + 7) / 8);
  }
  /// How far back filters look for the byte "to the left".
  [[nodiscard]] int filter_step() const { return std::max(channels() * depth / 8, 1); }
};

/// Paeth's predictor (9.4), without absolute values, and with masks for branches, which a
/// photograph would make unpredictable.
inline int paeth(int left, int above, int corner) {
  const int low = std::min(left, above);
  const int high = std::max(left, above);
  const int pivot = 3 * corner - above - left;
  const int unless_high = corner ^ ((corner ^ low) & -static_cast<int>(pivot >= high));
  return unless_high ^ ((unless_high ^ high) & -static_cast<int>(pivot <= low));
}

inline int predict(PngFilter filter, int left, int above, int corner) {
  switch (filter) {
    case PngFilter::sub:
      return left;
    case PngFilter::up:
      return above;
    case PngFilter::average:
      return (left + above) / 2;
    case PngFilter::paeth:
      return paeth(left, above, corner);
    case PngFilter::none:
      break;
  }
  return 0;
}

struct PngChunk {
  std::string type;
  ByteView data;
  ByteView stored;  ///< With its length, type and checksum.

  /// Animation chunks are ancillary only to viewers that show a single picture.
  [[nodiscard]] bool holds_picture() const {
    return is_critical() || is_one_of({"acTL", "fcTL", "fdAT"});
  }
  [[nodiscard]] bool is_critical() const { return type[0] <= 'Z'; }
  /// Whether it says of itself that it still holds after the pixels change (5.4).
  [[nodiscard]] bool is_safe_to_copy() const { return type[3] >= 'a'; }
  [[nodiscard]] bool is_one_of(std::initializer_list<std::string_view> types) const {
    return std::ranges::find(types, type) != types.end();
  }
};

void add_chunk(Bytes& file, std::string_view type, ByteView data);

/// The chunks before IEND. `whole` is false if the file ends first.
struct PngChunks {
  explicit PngChunks(ByteView file);

  [[nodiscard]] std::optional<ByteView> find(std::string_view type) const;
  /// The text of the tEXt chunk with this keyword.
  [[nodiscard]] std::optional<std::string_view> text(std::string_view keyword) const;

  std::vector<PngChunk> list;    ///< Less ancillary ones with a wrong checksum.
  std::vector<PngChunk> stored;  ///< With those.
  ByteView trailer;              ///< What follows IEND, or stands in its place.
  bool whole = false;
};

inline constexpr int kUsualDeflateLevel = 6;
/// On dithered labels, level 6 saves another 1% or 2% in 60% more time.
inline constexpr int kLabelsDeflateLevel = 4;

RawImage read_png(const DecodeRequest& request);

class Compositor;
/// Draws a frame of an APNG, given its fcTL chunk and its compressed data.
RawFrame play_png_frame(ByteView control, ByteView data, const PngHeader& header,
                        const PngChunks& chunks, Compositor& compositor);

bool is_apng(ByteStream stream);
Frames open_apng(ByteStream stream, const DecodeOptions& options);

/// The level of zlib_compress() for labels.
int deflate_level(const Packing& packing);

/// A compressed profile or text. Empty if it is damaged.
Bytes inflate_metadata(ByteView stream);

PngHeader read_png_header(const PngChunks& chunks, const DecodeRequest& request);

/// Inflates and unfilters image data into a matrix with a byte or a word per sample. Samples of
/// under 8 bits are not scaled. `whole_file` decides what a failure is called.
cv::Mat decode_png_samples(const PngHeader& header, std::span<const ByteView> data,
                           bool whole_file);

/// Scales narrow greys to 8 bits, and turns a colour key into alpha.
cv::Mat expand_png_samples(cv::Mat samples, const PngHeader& header, const PngChunks& chunks);

struct PngContent {
  PngColor color = PngColor::grey;
  std::span<const Color> palette;
  Metadata metadata;
  std::string text;               ///< A keyword, a zero and the text; or empty.
  int min_depth = 1;              ///< For indices.
  bool may_widen_labels = false;  ///< As in Packing.
};

/// The signature and the header's chunk.
Bytes start_png(const PngHeader& header);

/// The chunks for all but the annotations.
void add_png_metadata(Bytes& file, const Metadata& metadata);
void add_png_palette(Bytes& file, std::span<const Color> palette);

/// One way for a PNG to store a picture.
struct PngForm {
  PngHeader header;
  cv::Mat samples;    ///< As decode_png_samples() gives them.
  Bytes chunks = {};  ///< Between the header and the pixels.
};

/// Some rows as deflate gets them, each after its filter byte.
Bytes filtered_rows(const PngForm& form, PngFilter filter, int begin, int end);

/// `filters` has one for each row. If it is empty, one is chosen for all.
Bytes write_png_form(const PngForm& form, int level, std::span<const PngFilter> filters = {});

/// `samples` are 8-bit or 16-bit grey, 8-bit BGR or BGRA, or labels for the palette. An indexed
/// file gets the smallest depth that holds its palette. `level` is zlib_compress()'s.
Bytes write_png(const cv::Mat& samples, const PngContent& content, int level);

inline constexpr const char* kApplePngCause =
    "this is Apple's CgBI form of PNG, as Xcode puts in apps; use the original file";

inline bool is_apple_png(ByteView file) {
  constexpr std::size_t kFirstTypeOffset = 12;
  return format_of_content(file) == &kPng && has_at(as_text(file), kFirstTypeOffset, "CgBI");
}

}  // namespace palettize
