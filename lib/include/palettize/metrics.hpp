#pragma once

#include <opencv2/core/mat.hpp>
#include <optional>

#include "palettize/image.hpp"
#include "palettize/palette.hpp"

#pragma GCC visibility push(default)
namespace palettize {

/// Images with alpha are laid over black and over white, and the two results averaged.
struct Difference {
  double mse = 0;
  double psnr = 0;             ///< Infinite for equal images.
  std::optional<double> ssim;  ///< As scikit-image's default; needs 7 x 7 pixels.
  double delta_e = 0;          ///< Mean CIE76 colour difference.
  double quality = 0;          ///< The perceptual estimate that `--quality` aims at.
};

/// Compares two 8-bit grey, BGR or BGRA images. Throws Error if their sizes differ.
Difference compare(const cv::Mat& original, const cv::Mat& other);

/// The same in the gamut of `original`.
Difference compare(const Image& original, const Image& other);

/// Peak signal-to-noise ratio in decibels, for 8-bit channels.
double psnr(double mse);

/// How far two labellings agree on which pairs of pixels belong together, each from 0 to 1.
struct Agreement {
  double rand = 0;
  double jaccard = 0;
  double fowlkes_mallows = 0;
};

Agreement compare_labels(const cv::Mat& first, const cv::Mat& second);

/// Measured in sRGB on the pixels of each label. The indices need two labels in use.
struct ClusterQuality {
  std::optional<double> davies_bouldin;
  /// The least distance between pixels of two clusters over the greatest within one. Empty too if
  /// every cluster is a single colour.
  std::optional<double> dunn;
};

ClusterQuality cluster_quality(const cv::Mat& pixels, const IndexedImage& result);

/// The same for rows as cluster() takes them. Those with a negative label are left out.
ClusterQuality cluster_quality(const cv::Mat& rows, std::span<const std::int32_t> labels);

}  // namespace palettize
#pragma GCC visibility pop
