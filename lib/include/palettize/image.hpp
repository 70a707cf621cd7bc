#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "palettize/palette.hpp"

#pragma GCC visibility push(default)
namespace palettize {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;

/// What people and programs noted in a file. It does not change how the picture looks.
struct Annotations {
  Bytes exif;  ///< From its TIFF header on, without a thumbnail. Like `xmp`, it says "upright".
  std::string xmp;
  Bytes png_chunks;  ///< Text from any format, and a PNG's private chunks, as a PNG stores them.

  friend bool operator==(const Annotations&, const Annotations&) = default;
};

/// All that is carried from an input to its outputs beside the pixels, in PNG's units.
struct Metadata {
  std::optional<std::array<std::uint32_t, 2>> pixels_per_metre;
  /// gAMA and cHRM of a PNG that has no profile. Its pixels are left unconverted.
  std::optional<std::uint32_t> gamma;
  std::optional<std::array<std::uint32_t, 8>> chromaticities;
  /// Only with `DecodeOptions::keep_annotations`, and only written to an indexed PNG or WebP.
  Annotations annotations = {};
  /// Only if `DecodeOptions::gamut` kept the pixels in the file's own gamut.
  Bytes icc_profile = {};

  friend bool operator==(const Metadata&, const Metadata&) = default;
};

/// What a file held and its Image or Result does not.
struct Losses {
  bool depth = false;         ///< Finer levels than 8 bits have.
  bool gamut = false;         ///< Colours visibly outside sRGB, or brighter than its white.
  bool band = false;          ///< A channel that is neither colour nor alpha.
  bool hidden_color = false;  ///< Colours under alpha 0.
  bool profile = false;       ///< A colour profile that is damaged, so that sRGB was assumed.
  bool alpha = false;         ///< Transparency that the output's format cannot hold.
  /// The share of the pixels that were clipped, where Gamut::where_needed would have kept them.
  double avoidably_clipped = 0;
  /// The mean squared error of the first two, in 8-bit levels. That of clipping is an estimate.
  double mse = 0;

  [[nodiscard]] bool any() const {
    return depth || gamut || band || hidden_color || profile || alpha;
  }
};

struct Image {
  /// Upright CV_8UC3 (BGR) or CV_8UC4 (BGRA), in sRGB unless `metadata` says otherwise.
  cv::Mat pixels;
  Metadata metadata;
  /// The file's metadata may hold GPS data.
  bool source_has_location = false;
  Losses losses = {};
  /// The file's own table and indices, if it has them. Ignored if `pixels` no longer match.
  std::optional<IndexedImage> indexed = {};
};

/// Where the pixels of an RGB file with a profile end up.
enum class Gamut {
  srgb,
  where_needed,  ///< In the file's own gamut if sRGB would clip visibly.
  own,
};

struct DecodeOptions {
  std::uint64_t max_pixels = 500'000'000;
  /// The frame or page to read, from 0. Without it, a file that has several is an error.
  std::optional<int> frame;
  /// Convert gAMA and cHRM to sRGB instead of carrying them, to compare or to pool images.
  bool force_srgb = false;
  bool keep_annotations = false;
  Gamut gamut = Gamut::srgb;
};

/// How many leading bytes image_format() needs.
inline constexpr std::size_t kSignatureBytes = 64;

/// The format that `data` starts like, such as "PNG", or an empty string.
std::string_view image_format(ByteView data);

struct ImageInfo {
  std::string_view format;  ///< As image_format() gives it.
  cv::Size size;            ///< As stored, before any rotation.
};

/// What the headers of an image, or of a .npy array of labels, say. It decodes no pixels, so it
/// takes any size. Throws Error if they are damaged.
ImageInfo probe(ByteView data, std::optional<int> frame = std::nullopt);

/// Decodes a file as a colour-managed viewer shows it. Throws Error if it is damaged or cut off.
Image decode_image(ByteView data, const DecodeOptions& options = {});

/// The same in less memory, since it may rearrange the bytes.
Image decode_image(Bytes&& data, const DecodeOptions& options = {});

/// decode_image() on a file, whose name errors then carry.
Image load_image(const std::filesystem::path& path, const DecodeOptions& options = {});

}  // namespace palettize
#pragma GCC visibility pop
