#pragma once

#include <opencv2/core/mat.hpp>
#include <optional>

#include "image/color_encoding.hpp"
#include "image/raw_image.hpp"

namespace palettize {

/// What an image's profile or code points say of its colours, or with `use_png_tags` its gAMA and
/// cHRM. One that cannot be used is taken for sRGB, as viewers take it. The image must outlive it.
class SourceProfile {
 public:
  SourceProfile(const RawImage& image, bool use_png_tags);

  [[nodiscard]] bool is_srgb() const { return !profile_; }

  /// Whether the image has a profile that is damaged, or is not for its kind of pixel.
  [[nodiscard]] bool is_unusable() const;

  /// The colour channels of the 8-bit or 16-bit pixels as 8-bit BGR, in the gamut of an ICC
  /// profile or else in sRGB. Empty if that would change nothing.
  [[nodiscard]] std::optional<cv::Mat> converted(ByteView target = {}) const;

  /// Whether it is RGB given by three curves and three primaries, which the next two need.
  [[nodiscard]] bool is_plain_rgb() const;
  [[nodiscard]] SharedEncoding encoding() const;
  /// An ICC profile of the same gamut whose curves suit 8 bits: as_icc() if its own do.
  [[nodiscard]] Bytes for_8_bits() const;

  [[nodiscard]] Bytes as_icc() const;

  struct Clipping {
    double share = 0;  ///< Of the pixels, that are visibly changed.
    double mse = 0;
  };

  /// Judged from a sample. `in_srgb` is what converted() gave.
  [[nodiscard]] Clipping clipping(const cv::Mat& in_srgb) const;

 private:
  const RawImage& image_;
  std::shared_ptr<void> profile_;
};

/// Whether a transfer function, as H.273 numbers them, is PQ or HLG.
inline bool is_hdr(int transfer) { return transfer == 16 || transfer == 18; }

/// That of pixels that bear `Metadata::icc_profile`.
SharedEncoding encoding_of(const Metadata& metadata);

}  // namespace palettize
