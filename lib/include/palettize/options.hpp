#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "palettize/image.hpp"
#include "palettize/palette.hpp"

#pragma GCC visibility push(default)
namespace palettize {

enum class Command { compress, reconstruct, quantize, animate, palette, cluster, compare };
enum class Goal { squared, visible };
enum class Method { kmeans, meanshift };
enum class Effort { fast, normal, max };
enum class Init { split, kmeans_plus_plus, random, mean };
enum class ColorSpace { srgb, oklab, lab, xyb };
enum class Assign { nearest, votes };
/// `ordered` is the same as `bayer4`.
enum class Dither { none, diffusion, ordered, atkinson, bayer2, bayer4, bayer8, blue_noise };
enum class Sort { light, hue, share };
enum class AlphaMode { keep, binary, flatten };
enum class Resample { area, nearest };
enum class MetadataRule { keep, strip };
/// Three digits from 1 to 8, for red, green and blue. Those without a name are written `Bits{332}`.
enum class Bits { rgb888 = 888, rgb565 = 565, rgb555 = 555, rgb444 = 444 };

/// What a result is stored as: a codebook with PNG or NumPy labels, or one indexed file.
enum class Format { pair, pair_npy, png, gif, webp, bmp, bin, c_header };

/// Each field is the command-line option of the same name, which docs/commands.md describes.
/// The defaults are those of `compress`. An empty optional is chosen to suit the rest.
struct Options {
  /// The defaults of `quantize`.
  static Options for_quantize();

  Format format = Format::pair;
  std::optional<Goal> goal;
  std::optional<int> colors;  ///< With a larger `palette`, the best so many of it are picked.
  Method method = Method::kmeans;
  Effort effort = Effort::normal;
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0: as many as the caller's oneTBB arena has.
  /// The order of the input matrix's channels. Files are always decoded to BGR.
  ChannelOrder input_order = ChannelOrder::bgr;
  /// The order of a written codebook's columns.
  ChannelOrder channel_order = ChannelOrder::bgr;

  Init init = Init::split;
  std::optional<int> restarts;
  std::optional<int> max_iter;
  std::optional<double> tolerance;
  double distance = 2;                     ///< The Minkowski power.
  std::array<double, 3> weights{1, 1, 1};  ///< R, G, B; or lightness and the two colour axes.
  std::optional<ColorSpace> color_space;

  std::optional<double> bandwidth;
  std::optional<double> quantile;
  Assign assign = Assign::nearest;

  std::optional<Dither> dither;
  double dither_strength = 1;
  double dot_gamma = 1;

  std::optional<double> quality;
  std::optional<double> min_quality;
  std::optional<std::uint64_t> max_bytes;

  std::optional<Palette> palette;
  bool palette_fitted = false;  ///< `palette` comes from a PaletteBuilder that saw this image.
  /// What is written in place of each entry of `palette`: another colour, or a code as its label.
  std::optional<Palette> device_palette;
  std::vector<std::uint8_t> device_codes;
  std::vector<Color> keep;
  AlphaMode alpha = AlphaMode::keep;
  std::optional<Color> background;  ///< White by default. With binary alpha, a matte.
  Bits bits = Bits::rgb888;
  std::optional<Sort> sort;

  /// A weight for each pixel, as a single-channel matrix of any type. Its greatest value is white.
  cv::Mat mask;
  std::optional<std::array<double, 2>> smooth;
  int min_region = 1;

  std::optional<int> width;
  std::optional<int> height;
  bool cover = false;

  /// For animate(). Times are in seconds.
  std::optional<double> fps;
  double start = 0;
  std::optional<double> duration;
  std::optional<int> loop;

  /// These come before `width` and `height`, in this order.
  std::optional<cv::Rect> crop;
  int rotate = 0;  ///< Clockwise, in degrees.
  Resample resample = Resample::area;

  /// For animate(), after `start` and `duration`, in this order.
  double speed = 1;
  bool bounce = false;
  double hold = 0;

  /// For convert_file().
  bool lossless = false;
  std::optional<MetadataRule> metadata;
  std::optional<int> frame;
  std::uint64_t max_pixels = DecodeOptions{}.max_pixels;  ///< It limits enlarging too.

  Command defaults = Command::compress;  ///< Whose `goal` and `colors` apply where those are empty.

  /// Told the share of a long search that is done, from 0 to 1. It may throw to cancel. An
  /// animation tells it once for each frame, and tells it 0 if its length is not known.
  std::function<void(double)> progress;
};

/// Throws UsageError if an option is out of range or contradicts another.
void validate(const Options& options);

/// Sets the option that the command line calls `--name`. Throws UsageError.
void set_option(Options& options, std::string_view name, std::string_view text);

}  // namespace palettize
#pragma GCC visibility pop
