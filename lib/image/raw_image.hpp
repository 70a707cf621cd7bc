#pragma once

// What readers give. Modules use it too, so it is all inline.

#include <array>
#include <cmath>
#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/byte_reader.hpp"
#include "palettize/image.hpp"
#include "palettize/palette.hpp"

namespace palettize {

/// No real profile or text chunk comes near this size.
inline constexpr std::size_t kMaxMetadataBytes = 16 << 20;

[[noreturn]] inline void fail_metadata_limit() {
  throw Error("its profile or text is over the limit of " + std::to_string(kMaxMetadataBytes) +
              " bytes");
}

enum class ColorModel { grey, bgr, rgb, cmyk, lab, indexed };

inline int color_channels(ColorModel model) {
  return model == ColorModel::grey ? 1 : model == ColorModel::cmyk ? 4 : 3;
}

/// Primaries and transfer function as numbered in ITU-T H.273.
struct CodePoints {
  static constexpr int kUnspecified = 2;

  int primaries = kUnspecified;
  int transfer = kUnspecified;

  [[nodiscard]] bool says_anything() const {
    return primaries != kUnspecified || transfer != kUnspecified;
  }
};

/// `keyword` is one of PNG's, such as "Author". The text is UTF-8 or Latin-1.
struct TextField {
  std::string keyword;
  std::string text;
};

/// Pixels as the file stores them, with all that is needed to show them.
struct RawImage {
  /// 8-bit, 16-bit or float; a channel beyond the model's is alpha. CMYK 0 is no ink, and Lab is
  /// relative to D50, in ICC's integers.
  cv::Mat pixels;
  ColorModel model = ColorModel::rgb;
  std::vector<Color> palette;  ///< For the indexed model.
  bool premultiplied = false;
  bool narrow_range = false;     ///< Black is 16 and white is 235, as in video.
  bool has_unread_band = false;  ///< A channel that is neither colour nor alpha was left out.
  int orientation = 1;           ///< As in EXIF.
  Bytes icc_profile;
  bool has_damaged_profile = false;  ///< There is one, and it could not be extracted.
  std::optional<CodePoints> code_points;
  double peak_luminance = 0;  ///< In cd/m², for video alone, which is tone-mapped if it is HDR.
  Metadata metadata;          ///< Its annotations are as the file has them.
  std::vector<TextField> text;
  bool has_location = false;
};

/// One is likely a mask or padding. More make the file data, which a picture of some would destroy.
inline void note_unread_bands(int count, RawImage& image) {
  if (count > 1)
    throw Error(
        "it has " + std::to_string(count) +
        " bands besides colour and alpha, which a picture cannot hold; 'cluster' takes them");
  image.has_unread_band = count == 1;
}

inline constexpr double kInchesPerMetre = 1 / 0.0254;
inline constexpr double kCentimetresPerMetre = 100;

/// Ignores densities that PNG could not store.
inline void set_density(Metadata& metadata, double x, double y, double units_per_metre) {
  x = std::round(x * units_per_metre);
  y = std::round(y * units_per_metre);
  if (x >= 1 && y >= 1 && x <= INT32_MAX && y <= INT32_MAX) {
    metadata.pixels_per_metre = {static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y)};
  }
}

}  // namespace palettize
