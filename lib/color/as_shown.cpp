#include <opencv2/core.hpp>

#include "base/parallel.hpp"
#include "color/as_shown.hpp"
#include "color/depth.hpp"
#include "color/profile.hpp"
#include "color/srgb.hpp"
#include "image/colors.hpp"
#include "image/raw_image.hpp"
#include "kernels/kernels.hpp"

namespace palettize {
namespace {

constexpr double kWordMax = 65535;

void straighten_pixel(const RawImage& raw, bool linear, const float* in, std::uint16_t* out) {
  const int colors = color_channels(raw.model);
  const bool has_alpha = raw.pixels.channels() > colors;
  const double alpha = has_alpha ? std::clamp(in[colors], 0.0F, 1.0F) : 1;
  if (has_alpha) out[colors] = cv::saturate_cast<std::uint16_t>(alpha * kWordMax);
  const double coverage = raw.premultiplied && alpha > 0 ? alpha : 1;
  for (int c = 0; c < colors; ++c) {
    const double value = std::clamp(in[c] / coverage, 0.0, 1.0);
    out[c] =
        cv::saturate_cast<std::uint16_t>((linear ? linear_to_srgb(value) / 255 : value) * kWordMax);
  }
}

// Leaves 16-bit straight colour. Floats without a profile are linear light.
void straighten(RawImage& raw) {
  const int depth = raw.pixels.depth();
  const bool linear = depth == CV_32F && raw.icc_profile.empty() && raw.model != ColorModel::cmyk;
  const double to_unit = depth == CV_8U ? 1.0 / 255 : depth == CV_16U ? 1 / kWordMax : 1;
  cv::Mat words(raw.pixels.size(), CV_16UC(raw.pixels.channels()));
  parallel_rows(words.cols, words.rows, [&](int begin, int end) {
    cv::Mat row;
    for (int y = begin; y < end; ++y) {
      raw.pixels.row(y).convertTo(row, CV_32F, to_unit);
      cv::patchNaNs(row);
      for (int x = 0; x < words.cols; ++x)
        straighten_pixel(raw, linear, row.ptr<float>(0, x), words.ptr<std::uint16_t>(y, x));
    }
  });
  raw.pixels = words;
}

// The levels are those of 8 bits, shifted up for more.
void widen_range(RawImage& raw) {
  const double step = raw.pixels.depth() == CV_8U ? 1 : 256;
  const double gain = (raw.pixels.depth() == CV_8U ? 255 : kWordMax) / ((235 - 16) * step);
  std::vector<cv::Mat> planes;
  cv::split(raw.pixels, planes);
  for (cv::Mat& plane : std::span(planes).first(color_channels(raw.model)))
    plane.convertTo(plane, -1, gain, -16 * step * gain);
  cv::merge(planes, raw.pixels);
  raw.narrow_range = false;
}

cv::Mat to_bytes(const cv::Mat& pixels) {
  if (pixels.depth() == CV_8U) return pixels;
  cv::Mat bytes;
  pixels.convertTo(bytes, CV_8U, 255 / kWordMax);
  return bytes;
}

// Without a profile, viewers treat inks as ideal filters.
cv::Mat cmyk_to_bgr(const cv::Mat& cmyk) {
  cv::Mat bgr(cmyk.size(), CV_8UC3);
  parallel_rows(cmyk.cols, cmyk.rows, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < cmyk.cols; ++x) {
        const std::uint8_t* ink = cmyk.ptr(y, x);
        for (int c = 0; c < 3; ++c) {
          bgr.ptr(y, x)[2 - c] =
              static_cast<std::uint8_t>(((255 - ink[c]) * (255 - ink[3]) + 127) / 255);
        }
      }
    }
  });
  return bgr;
}

// `colors` has grey or BGR first; `alpha`, if not empty, has alpha last.
cv::Mat join_channels(const cv::Mat& colors, bool grey, const cv::Mat& alpha) {
  if (!grey && alpha.empty()) return colors;
  cv::Mat joined(colors.size(), alpha.empty() ? CV_8UC3 : CV_8UC4);
  const std::array sources{colors, alpha};
  const std::array from_to{
      0, 0, grey ? 0 : 1, 1, grey ? 0 : 2, 2, colors.channels() + alpha.channels() - 1, 3};
  cv::mixChannels(sources.data(), alpha.empty() ? 1 : 2, &joined, 1, from_to.data(),
                  joined.channels());
  return joined;
}

// `converted` stands in for the colour channels.
cv::Mat to_bgr(const RawImage& raw, const std::optional<cv::Mat>& converted) {
  cv::Mat pixels = to_bytes(raw.pixels);
  const cv::Mat alpha = pixels.channels() > color_channels(raw.model) ? pixels : cv::Mat();
  if (converted) return join_channels(*converted, false, alpha);
  if (raw.model == ColorModel::grey) return join_channels(pixels, true, alpha);
  if (raw.model == ColorModel::cmyk) return join_channels(cmyk_to_bgr(pixels), false, alpha);
  if (raw.model == ColorModel::rgb) {
    parallel_rows(pixels.cols, pixels.rows, [&](int begin, int end) {
      for (int y = begin; y < end; ++y)
        kernels().swap_red_blue(pixels.ptr(y), pixels.channels(), pixels.cols);
    });
  }
  return pixels;
}

// Viewers show an index past the table's end as black.
cv::Mat painted(std::vector<Color> table, const cv::Mat& indices) {
  table.resize(kByteLabels);
  return reconstruct(Palette(std::move(table)), indices);
}

// The pixels in sRGB or, with `image.metadata.icc_profile` set, in their own gamut.
std::optional<cv::Mat> manage_colors(const RawImage& raw, const DecodeOptions& options,
                                     Image& image) {
  constexpr double kLeastShareSeen = 1e-4;
  const SourceProfile source(raw, options.force_srgb);
  std::optional<cv::Mat> converted = source.converted();
  if (!converted) {
    image.losses.profile = source.is_unusable();
    return converted;
  }
  const SourceProfile::Clipping clipping = source.clipping(*converted);
  const bool clips = clipping.share >= kLeastShareSeen;
  if (source.is_plain_rgb() &&
      (options.gamut == Gamut::own || (options.gamut == Gamut::where_needed && clips))) {
    image.metadata.icc_profile = source.for_8_bits();
    return source.converted(image.metadata.icc_profile);
  }
  if (clips) {
    image.losses.gamut = true;
    image.losses.mse += clipping.mse;
    image.losses.avoidably_clipped = source.is_plain_rgb() ? clipping.share : 0;
  }
  return converted;
}

void show_samples(RawImage& raw, const DecodeOptions& options, Image& image) {
  const int depth = raw.pixels.depth();
  if (depth == CV_32F) check_float_range(raw, image.losses);
  if (raw.narrow_range) widen_range(raw);
  if (raw.premultiplied || depth == CV_32F) straighten(raw);
  if (depth != CV_8U) check_depth(raw.pixels, image.losses);
  image.pixels = to_bgr(raw, manage_colors(raw, options, image));
}

// Converts the table, not each pixel, so any entry's clipping counts as if it were used.
void show_indexed(RawImage& raw, const DecodeOptions& options, Image& image) {
  if (raw.palette.empty()) raw.palette.emplace_back();
  cv::Mat indices = std::exchange(
      raw.pixels, cv::Mat(static_cast<int>(raw.palette.size()), 1, CV_8UC4, raw.palette.data()));
  raw.model = ColorModel::bgr;
  show_samples(raw, options, image);
  const Palette table = Palette::from_codebook(image.pixels.reshape(1, image.pixels.rows));
  image.pixels = painted({table.colors().begin(), table.colors().end()}, indices);
  if (cv::norm(indices, cv::NORM_INF) < static_cast<double>(table.size()))
    image.indexed.emplace(table, std::move(indices));
}

RawImage as_raw(const Image& image) {
  RawImage raw{.pixels = image.pixels,
               .model = image.pixels.channels() == 1 ? ColorModel::grey : ColorModel::bgr};
  raw.metadata = image.metadata;
  raw.icc_profile = image.metadata.icc_profile;
  return raw;
}

}  // namespace

void make_upright(RawImage& raw) {
  constexpr int kFirstTransposed = 5;
  if (raw.orientation >= kFirstTransposed) {
    cv::Mat transposed;
    cv::transpose(raw.pixels, transposed);
    raw.pixels = transposed;
    if (auto& density = raw.metadata.pixels_per_metre) std::swap((*density)[0], (*density)[1]);
  }
  // In each half of EXIF's list: as is, mirrored left to right, both ways, top to bottom.
  constexpr std::array kFlipCodes{1, -1, 0};
  const int step = (std::exchange(raw.orientation, 1) - 1) % 4;
  if (step > 0) cv::flip(raw.pixels, raw.pixels, kFlipCodes[step - 1]);
}

cv::Mat stored_colors(const RawImage& raw) {
  return raw.model == ColorModel::indexed ? painted(raw.palette, raw.pixels)
                                          : to_bgr(raw, std::nullopt);
}

Image as_shown(RawImage raw, const DecodeOptions& options) {
  // Deep samples are turned after they are narrowed, and indices before they are painted.
  const bool indexed = raw.model == ColorModel::indexed;
  if (indexed) make_upright(raw);
  Image image{.metadata = raw.metadata, .source_has_location = raw.has_location};
  image.losses.band = raw.has_unread_band;
  (indexed ? show_indexed : show_samples)(raw, options, image);
  if (options.force_srgb || !raw.icc_profile.empty() || raw.code_points) {
    image.metadata.gamma.reset();
    image.metadata.chromaticities.reset();
  }
  raw.pixels = image.pixels;
  make_upright(raw);
  image.pixels = raw.pixels;
  image.metadata.pixels_per_metre = raw.metadata.pixels_per_metre;
  return image;
}

Image in_srgb(Image image) {
  Metadata& metadata = image.metadata;
  if (!metadata.gamma && !metadata.chromaticities && metadata.icc_profile.empty()) return image;
  const RawImage raw = as_raw(image);
  metadata.icc_profile.clear();
  metadata.gamma.reset();
  metadata.chromaticities.reset();
  image.pixels = to_bgr(raw, manage_colors(raw, {.force_srgb = true}, image));
  return image;
}

cv::Mat in_gamut(const Image& image, ByteView profile) {
  const RawImage raw = as_raw(image);
  return to_bgr(raw, SourceProfile(raw, true).converted(profile));
}

}  // namespace palettize
