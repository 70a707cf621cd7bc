#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "palettize/image.hpp"
#include "palettize/options.hpp"
#include "palettize/palette.hpp"

#pragma GCC visibility push(default)
namespace palettize {

struct Encoded {
  Bytes image;     ///< The indexed file, or the labels of a pair.
  Bytes codebook;  ///< Empty unless the format is a pair.

  [[nodiscard]] std::size_t size() const { return image.size() + codebook.size(); }
};

struct FormatInfo {
  std::string_view name;       ///< Such as "an indexed PNG".
  std::string_view extension;  ///< Of the file, or of a pair's labels.
  std::size_t max_colors = 0;
  bool is_pair = false;
  bool holds_annotations = false;
};

const FormatInfo& describe(Format format);

/// The format of an indexed file, or of a pair's labels, with an extension such as ".gif". No
/// extension means PNG. Throws UsageError for any that cannot be written.
Format format_for(std::string_view extension, bool pair);

/// Stores an image in `options.format`, at `options.effort`, a codebook in `options.channel_order`.
/// Throws Error if the format cannot hold it.
Encoded encode(const IndexedImage& image, const Options& options, const Metadata& metadata = {});

struct PairOptions {
  /// For a pair whose labels do not record it. BGR by default.
  std::optional<ChannelOrder> channel_order;
  /// Accept a codebook other than the one that the labels were written with.
  bool allow_edited = false;
  std::uint64_t max_pixels = DecodeOptions{}.max_pixels;
};

struct Pair {
  IndexedImage image;
  Metadata metadata;
};

/// Reads a .npy codebook and its labels, which are a lossless image or a .npy array. Errors name
/// the file at fault.
Pair load_pair(const std::filesystem::path& codebook, const std::filesystem::path& labels,
               const PairOptions& options = {});

/// The labels alone, as a single-channel integer matrix.
cv::Mat load_labels(const std::filesystem::path& path,
                    std::uint64_t max_pixels = DecodeOptions{}.max_pixels);

struct Picture {
  Bytes file;
  bool flattened =
      false;  ///< The format has no alpha, so the picture was laid over the background.
};

/// The reconstructed picture as an ordinary image, in the format of an extension such as ".png"
/// or any other that OpenCV writes.
Picture encode_picture(const Pair& pair, std::string_view extension,
                       Color background = kDefaultBackground);

/// An 8-bit BGR or BGRA image as a true-colour PNG.
Bytes encode_png(const cv::Mat& pixels, const Metadata& metadata = {});

/// A PNG, JPEG, GIF or WebP file without its text, EXIF, XMP, private chunks and trailing bytes.
/// Its pixel data, colour profile, orientation and DPI stay. Other formats come back as they are.
Bytes strip_metadata(ByteView file);

struct NamedPalette {
  Palette palette;
  std::vector<std::string> names;  ///< One for each entry, in UTF-8, and empty where it has none.
};

/// A built-in palette (`bw`, `gray4`, `gray16`, `web`), a list such as "#000,#fff", a palette file
/// (.npy, .gpl, .hex, .json, .pal, .act, .ase, .txt) or the colours of an image. `order` is that of
/// a .npy file. `decode.frame` is for an image that has several.
NamedPalette load_named_palette(const std::filesystem::path& name,
                                ChannelOrder order = ChannelOrder::bgr,
                                const DecodeOptions& decode = {});
Palette load_palette(const std::filesystem::path& name, ChannelOrder order = ChannelOrder::bgr,
                     const DecodeOptions& decode = {});

/// A palette file in the format of an extension: those above, .css or .png. `shares` and `names`
/// each have a value per entry, or none. Throws Error if the format cannot hold the palette.
Bytes encode_palette(const Palette& palette, std::span<const double> shares,
                     std::string_view extension, ChannelOrder order = ChannelOrder::bgr,
                     std::span<const std::string> names = {});

}  // namespace palettize
#pragma GCC visibility pop
