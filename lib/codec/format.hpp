#pragma once

#include <span>
#include <string>
#include <string_view>

#include "codec/frame_reader.hpp"
#include "image/number_type.hpp"
#include "image/patch.hpp"
#include "image/token_costs.hpp"
#include "internal/formats.hpp"

namespace palettize {

/// How hard to compress.
struct Packing {
  /// What the labels are like, which decides how much a deeper search for repeats would find.
  enum class Labels {
    long_runs,  ///< As a given palette leaves.
    usual,
    parsed,  ///< With repeats that the parse planted.
  };

  Effort effort = Effort::normal;
  Labels labels = Labels::usual;
  ChannelOrder codebook_order = ChannelOrder::bgr;
  bool may_widen_labels = false;  ///< Few entries may take 8 bits each, where that is smaller.
};

enum class AlphaSupport { none, binary, soft };

struct FileFormat;

/// What is known of an animation once its frames are written.
struct AnimationSummary {
  cv::Size size;
  const Palette& first_table;
  std::size_t frames;
  std::uint64_t frame_bytes;
  const AnimationFacts& facts;
};

/// A way to store Patches. The first one covers the canvas.
struct AnimationFormat {
  struct Ends {
    Bytes head;
    Bytes tail;
  };

  const FileFormat* read_as;
  FrameTiming timing;
  bool has_table_per_frame;
  bool can_replace;  ///< If not, a pixel turns invisible only if the frame before is cleared.
  bool packs_labels = false;
  int alignment;  ///< Of a patch's corner.
  /// The costly part of a frame, which does not depend on the others.
  Bytes (*pack)(const Patch& patch, bool has_first_table, const Packing& packing);
  Bytes (*write_frame)(const Patch& patch, ByteView packed, int ticks, std::size_t index);
  Ends (*write_ends)(const AnimationSummary& summary);
};

extern const AnimationFormat kAnimatedPng, kAnimatedGif, kAnimatedWebp;

/// A way to store an IndexedImage.
struct IndexedFormat {
  FormatInfo info;
  AlphaSupport alpha = AlphaSupport::soft;
  bool holds_color_tags = false;  ///< If not, it is handed sRGB.
  bool holds_profile = false;     ///< Likewise.
  bool holds_table = true;
  bool exposes_indices = true;         ///< If not, its readers give only colours.
  const TokenCosts* tokens = nullptr;  ///< Null if repeats make it no smaller.
  bool packs_labels = false;           ///< Several to a byte, if there are few entries.
  Encoded (*write)(const IndexedImage& image, const Metadata& metadata,
                   const Packing& packing) = nullptr;
  /// A smaller file with the same pixels, or the same one. For results that lost nothing.
  Bytes (*tighten)(Bytes file, Effort effort) = nullptr;
  /// Writes a picture of any number of colours. Throws Error if the format cannot hold it whole.
  Bytes (*write_lossless)(RawImage image, Effort effort) = nullptr;
  const AnimationFormat* animation = nullptr;
};

/// A kind of image file. A function that it lacks is null.
struct FileFormat {
  std::string_view name;
  std::string_view build_name;  ///< What PALETTIZE_WITHOUT, and its module if it has one, call it.
  std::string_view extensions;  ///< With spaces between.
  bool (*recognises)(std::string_view head) = nullptr;
  cv::Size (*probe)(const DecodeRequest& request) = nullptr;
  RawImage (*read)(const DecodeRequest& request) = nullptr;
  bool is_lossless = true;
  /// Adds those that read() leaves out, as they take time to gather.
  void (*add_annotations)(ByteView file, Annotations& annotations) = nullptr;
  Bytes (*strip_metadata)(ByteView file) = nullptr;

  /// For data that need not be a picture. Reading gives nothing where read() serves as well.
  std::optional<Samples> (*read_samples)(const DecodeRequest& request) = nullptr;
  Bytes (*write_samples)(const Samples& samples) = nullptr;

  /// Whether the file has several frames that play, and a reader for one that has.
  bool (*is_animation)(ByteStream stream) = nullptr;
  Frames (*open_frames)(ByteStream stream, const DecodeOptions& options) = nullptr;

  /// What a reconstructed picture may have.
  AlphaSupport picture_alpha = AlphaSupport::none;
  bool picture_holds_color_tags = false;
  /// If null, OpenCV writes it.
  Bytes (*write_picture)(const IndexedImage& image, const Metadata& metadata) = nullptr;
};

/// Each is defined beside its format's code, and listed in registry.cpp.
extern const FileFormat kPng, kJpeg, kBmp, kPnm, kPam, kGif, kWebp, kTiff, kJpeg2000, kHeif,
    kSunRaster, kOpenExr, kRadiance, kAnyOfOpenCv;
extern const IndexedFormat kIndexedPng, kIndexedGif, kIndexedWebp, kIndexedBmp, kPackedRows,
    kCHeader, kPairWithPng, kPairWithNpy;

/// Null if there is none.
const FileFormat* format_of_content(ByteView file);
const FileFormat* format_of_extension(std::string_view extension);

/// As for a file, in internal/formats.hpp.
std::optional<Format> find_own_format(const FileFormat* content);

const IndexedFormat& indexed_format(Format format);
std::span<const IndexedFormat* const> indexed_formats();

/// Throws the Error that names a format which this build leaves out.
void check_built_in(const FileFormat& format);

/// Picks the reader by content.
RawImage read_raw(const DecodeRequest& request);

/// Throws Error if the format cannot hold the image.
Encoded write_indexed(const IndexedFormat& format, const IndexedImage& image,
                      const Metadata& metadata, const Packing& packing);

inline bool has_at(std::string_view head, std::size_t offset, std::string_view text) {
  return head.size() >= offset && head.substr(offset).starts_with(text);
}

}  // namespace palettize
