#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <opencv2/core/mat.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace palettize {

/// An sRGB colour with straight (not premultiplied) alpha, laid out like an OpenCV BGRA pixel.
struct alignas(4) Color {
  std::uint8_t b = 0;
  std::uint8_t g = 0;
  std::uint8_t r = 0;
  std::uint8_t a = 255;

  friend bool operator==(Color, Color) = default;
};

inline constexpr Color kTransparent{0, 0, 0, 0};
inline constexpr Color kDefaultBackground{255, 255, 255, 255};

/// Reads `rgb`, `rgba`, `rrggbb` or `rrggbbaa` after an optional `#` or `0x`, decimal `R,G,B[,A]`,
/// `black` or `white`. Throws UsageError for anything else.
Color parse_color(std::string_view text);

/// `#rrggbb`, or `#rrggbbaa` for a colour that is not opaque.
std::string to_hex(Color color);

enum class ChannelOrder { bgr, rgb };

/// From 1 to 65,536 colours in a fixed order.
class Palette {
 public:
  static constexpr std::size_t kMaxSize = 65536;

  /// Throws UsageError if there are no colours or too many.
  explicit Palette(std::vector<Color> colors);

  /// Reads a CV_8UC1 matrix with a row per entry and 1 (grey), 3 or 4 columns.
  static Palette from_codebook(const cv::Mat& codebook, ChannelOrder order = ChannelOrder::bgr);

  /// A CV_8UC1 matrix with a row per entry: 3 columns, or 4 if any entry is not opaque.
  [[nodiscard]] cv::Mat codebook(ChannelOrder order = ChannelOrder::bgr) const;

  [[nodiscard]] std::span<const Color> colors() const { return colors_; }
  [[nodiscard]] std::size_t size() const { return colors_.size(); }
  [[nodiscard]] bool has_alpha() const;
  Color operator[](std::size_t index) const { return colors_[index]; }

  friend bool operator==(const Palette&, const Palette&) = default;

 private:
  std::vector<Color> colors_;
};

/// A palette, and for each pixel the index of one of its entries. Nothing changes it once it is
/// built, so its copies share their labels.
class IndexedImage {
 public:
  /// `labels` is a non-empty single-channel integer matrix. It is copied unless it is moved in and
  /// has no other owner. Throws Error if a label lies outside the palette.
  IndexedImage(Palette palette, cv::Mat labels);

  [[nodiscard]] const Palette& palette() const { return palette_; }
  [[nodiscard]] cv::Size size() const;

  /// The labels row by row: a byte each, or 16 bits if the palette has more than 256 entries.
  [[nodiscard]] std::span<const std::uint8_t> label_bytes() const;

  /// The same as CV_8UC1 or CV_16UC1. A cv::Mat is never read-only, so this is a copy, made on the
  /// first call, and editing it does not change the image.
  [[nodiscard]] const cv::Mat& labels() const;

  /// The labels for the caller to own, without a copy unless another image shares them.
  [[nodiscard]] cv::Mat take_labels() &&;

  /// The same labels with other colours. Throws UsageError unless there are as many.
  [[nodiscard]] IndexedImage with_palette(Palette palette) const;

 private:
  struct Labels;

  Palette palette_;
  std::shared_ptr<Labels> labels_;
};

/// The picture again: CV_8UC3, or CV_8UC4 if the palette has alpha.
cv::Mat reconstruct(const IndexedImage& image, ChannelOrder order = ChannelOrder::bgr);

/// The same for labels that are only borrowed. Throws as IndexedImage does.
cv::Mat reconstruct(const Palette& palette, const cv::Mat& labels);

}  // namespace palettize
#pragma GCC visibility pop
