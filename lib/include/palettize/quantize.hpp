#pragma once

#include <cstdint>
#include <memory>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <string>
#include <vector>

#include "palettize/codec.hpp"
#include "palettize/image.hpp"
#include "palettize/options.hpp"
#include "palettize/palette.hpp"

#pragma GCC visibility push(default)
namespace palettize {

/// How a palette was found.
struct Clustering {
  int iterations = 0;
  std::optional<double> bandwidth;  ///< Mean-shift only, like `modes`.
  std::optional<int> modes;
};

struct Result {
  IndexedImage image;
  Clustering clustering;
  std::vector<std::uint64_t> counts;  ///< Pixels per entry.
  /// Mean squared error per sRGB channel. With alpha, the mean over black and over white.
  double mse = 0;
  /// The perceptual estimate, where `quality`, `min_quality` or `max_bytes` called for it.
  std::optional<double> quality;
  /// What the user should be told, such as that the format could not hold the alpha.
  std::vector<std::string> notes;
  /// The result in `Options::format`. Only convert() always fills it.
  Encoded encoded;
  /// Beyond `mse`. convert() adds the image's own.
  Losses losses = {};
  /// With a device's colours or codes in `image`, the picture in those of `Options::palette`.
  std::optional<IndexedImage> on_device = {};

  /// What `mse` and `quality` describe.
  [[nodiscard]] const IndexedImage& as_seen() const { return on_device ? *on_device : image; }
};

/// Builds a palette for a CV_8UC1, CV_8UC3 or CV_8UC4 image, or takes the given one, and labels
/// the pixels. The result depends on neither the thread count nor the processor's vector width.
Result quantize(const cv::Mat& pixels, const Options& options = {});

/// quantize(), then encode() with the image's metadata. Moving the image in frees it in between.
Result convert(Image image, const Options& options = {});

/// A palette with each entry's share of the pixels that it was built from.
struct SharedPalette {
  Palette palette;
  std::vector<double> shares;
  Clustering clustering;
};

/// Builds one palette for any number of images, in bounded memory.
class PaletteBuilder {
 public:
  /// Without `exact_shares`, add() is faster, and shares are only estimates.
  explicit PaletteBuilder(const Options& options, bool exact_shares = true);
  PaletteBuilder(const PaletteBuilder&) = delete;
  PaletteBuilder& operator=(const PaletteBuilder&) = delete;
  ~PaletteBuilder();

  /// May be called from several threads at once. The order of the images does not matter.
  void add(const cv::Mat& pixels);

  /// The builder's options, changed to map any of the images to the one palette. That has a
  /// transparent entry if any pixel was invisible.
  [[nodiscard]] Options mapping_options() const;

  /// The colours of the visible pixels alone, the largest share first. With `Options::palette`, its
  /// entries, or those picked from it, in its order.
  [[nodiscard]] SharedPalette dominant() const;

  /// The same with no two that look alike, so perhaps fewer.
  [[nodiscard]] SharedPalette distinct() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace palettize
#pragma GCC visibility pop
