#include "color/profile.hpp"

#include <lcms2.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <opencv2/core.hpp>

#include "base/parallel.hpp"
#include "color/srgb.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
using Transform = std::unique_ptr<void, decltype(&cmsDeleteTransform)>;
using Curve = std::unique_ptr<cmsToneCurve, decltype(&cmsFreeToneCurve)>;

// x and y of white, red, green and blue.
using Chromaticities = std::array<double, 8>;
constexpr Chromaticities kSrgb{0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06};

// ITU-T H.273, table 2. Others are sRGB's, or unspecified.
constexpr std::array<std::pair<int, Chromaticities>, 10> kPrimaries{{
    {4, {0.310, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08}},
    {5, {0.3127, 0.3290, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06}},
    {6, {0.3127, 0.3290, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070}},
    {7, {0.3127, 0.3290, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070}},
    {8, {0.310, 0.316, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049}},
    {9, {0.3127, 0.3290, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046}},
    {10, {1.0 / 3, 1.0 / 3, 1, 0, 0, 1, 0, 0}},
    {11, {0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060}},
    {12, {0.3127, 0.3290, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060}},
    {22, {0.3127, 0.3290, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077}},
}};

Curve gamma_curve(double gamma) { return {cmsBuildGamma(nullptr, gamma), cmsFreeToneCurve}; }

Curve srgb_curve() {
  constexpr int kSrgbForm = 4;
  constexpr std::array kParameters{kSrgbGamma, 1 / (1 + kSrgbOffset),
                                   kSrgbOffset / (1 + kSrgbOffset), 1 / kSrgbSlope, kSrgbKnee};
  return {cmsBuildParametricToneCurve(nullptr, kSrgbForm, kParameters.data()), cmsFreeToneCurve};
}

Profile make_profile(ColorModel model, const Chromaticities& xy, const Curve& curve) {
  const cmsCIExyY white{xy[0], xy[1], 1};
  if (model == ColorModel::grey)
    return {cmsCreateGrayProfile(&white, curve.get()), cmsCloseProfile};
  const cmsCIExyYTRIPLE primaries{{xy[2], xy[3], 1}, {xy[4], xy[5], 1}, {xy[6], xy[7], 1}};
  const std::array curves{curve.get(), curve.get(), curve.get()};
  return {cmsCreateRGBProfile(&white, &primaries, curves.data()), cmsCloseProfile};
}

Profile from_code_points(ColorModel model, CodePoints code) {
  enum Transfer { kGamma22 = 4, kGamma28 = 5, kLinear = 8, kCinema = 17 };
  if (is_hdr(code.transfer)) {
    throw Error("the image is HDR (PQ or HLG), which needs tone mapping to SDR first");
  }
  // Viewers show the video curves as sRGB.
  Curve curve = srgb_curve();
  if (code.transfer == kGamma22) curve = gamma_curve(2.2);
  if (code.transfer == kGamma28) curve = gamma_curve(2.8);
  if (code.transfer == kLinear) curve = gamma_curve(1);
  if (code.transfer == kCinema) curve = gamma_curve(2.6);
  const auto* known =
      std::ranges::find(kPrimaries, code.primaries, &std::pair<int, Chromaticities>::first);
  return make_profile(model, known == kPrimaries.end() ? kSrgb : known->second, curve);
}

Profile from_png_tags(ColorModel model, const Metadata& tags) {
  constexpr double kPngUnit = 100000;
  Chromaticities xy = kSrgb;
  if (tags.chromaticities) {
    std::ranges::transform(*tags.chromaticities, xy.begin(), [](double v) { return v / kPngUnit; });
  }
  // PNG's way to say sRGB without an sRGB chunk is a gamma of 1 / 2.2.
  const double gamma = tags.gamma ? kPngUnit / *tags.gamma : 2.2;
  return make_profile(model, xy, std::abs(gamma - 2.2) < 0.05 ? srgb_curve() : gamma_curve(gamma));
}

Profile open_profile(ByteView icc) {
  return {cmsOpenProfileFromMem(icc.data(), static_cast<cmsUInt32Number>(icc.size())),
          cmsCloseProfile};
}

Profile source_profile(const RawImage& image, bool use_png_tags) {
  if (image.model == ColorModel::lab) return {cmsCreateLab4Profile(nullptr), cmsCloseProfile};
  if (!image.icc_profile.empty()) return open_profile(image.icc_profile);
  if (image.code_points) return from_code_points(image.model, *image.code_points);
  if (use_png_tags && (image.metadata.gamma || image.metadata.chromaticities)) {
    return from_png_tags(image.model, image.metadata);
  }
  return {nullptr, cmsCloseProfile};
}

cmsUInt32Number pixel_format(ColorModel model, const cv::Mat& pixels) {
  const int colors = color_channels(model);
  const int space = colors == 1                ? PT_GRAY
                    : colors == 4              ? PT_CMYK
                    : model == ColorModel::lab ? PT_Lab
                                               : PT_RGB;
  const int extra = pixels.channels() - colors;
  const int reversed = model == ColorModel::bgr ? 1 : 0;
  return COLORSPACE_SH(space) | CHANNELS_SH(colors) | EXTRA_SH(extra) |
         BYTES_SH(static_cast<int>(pixels.elemSize1())) | DOSWAP_SH(reversed) |
         SWAPFIRST_SH(reversed * extra);
}

Profile srgb_profile() { return {cmsCreate_sRGBProfile(), cmsCloseProfile}; }

Transform make_transform(cmsHPROFILE from, cmsUInt32Number from_format, const Profile& to,
                         cmsUInt32Number to_format, cmsUInt32Number flags = cmsFLAGS_NOOPTIMIZE) {
  return {cmsCreateTransform(from, from_format, to.get(), to_format, INTENT_PERCEPTUAL,
                             flags | cmsFLAGS_NOCACHE),
          cmsDeleteTransform};
}

// Most profiles are one of sRGB's many spellings, and converting would only add rounding.
bool acts_as_srgb(const Profile& source) {
  const Transform transform = make_transform(source.get(), TYPE_BGR_8, srgb_profile(), TYPE_BGR_8);
  if (!transform) return false;
  constexpr std::array<std::uint8_t, 5> kLevels{12, 40, 100, 180, 255};
  Bytes probes;
  for (const std::uint8_t b : kLevels) {
    for (const std::uint8_t g : kLevels) {
      for (const std::uint8_t r : kLevels) probes.insert(probes.end(), {b, g, r});
    }
  }
  Bytes converted(probes.size());
  cmsDoTransform(transform.get(), probes.data(), converted.data(),
                 static_cast<cmsUInt32Number>(probes.size() / 3));
  return std::ranges::equal(probes, converted, [](int a, int b) { return std::abs(a - b) <= 1; });
}

// Columns for red, green and blue.
cv::Matx33d primaries_of(cmsHPROFILE profile) {
  cv::Matx33d to_xyz;
  int column = 0;
  for (const auto tag : {cmsSigRedColorantTag, cmsSigGreenColorantTag, cmsSigBlueColorantTag}) {
    if (const auto* xyz = static_cast<const cmsCIEXYZ*>(cmsReadTag(profile, tag))) {
      to_xyz(0, column) = xyz->X;
      to_xyz(1, column) = xyz->Y;
      to_xyz(2, column) = xyz->Z;
    }
    ++column;
  }
  return to_xyz;
}

constexpr std::array kCurveTags{cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};

Bytes saved(cmsHPROFILE profile) {
  cmsUInt32Number size = 0;
  cmsSaveProfileToMem(profile, nullptr, &size);
  Bytes icc(size);
  if (cmsSaveProfileToMem(profile, icc.data(), &size) == 0)
    throw Error("its colour profile cannot be written");
  // The time of making would give each run other bytes.
  constexpr std::size_t kTimeAt = 24;
  constexpr std::array<std::uint8_t, 12> kStartOf2000{0x07, 0xD0, 0, 1, 0, 1};
  std::ranges::copy(kStartOf2000, &icc.at(kTimeAt));
  return icc;
}

// Only a pixel that reached an end of a channel's range can have been clipped.
bool may_be_clipped(const std::uint8_t* bgr) {
  const auto [least, most] = std::minmax({bgr[0], bgr[1], bgr[2]});
  return least != most && (least == 0 || most == UINT8_MAX);
}

}  // namespace

SourceProfile::SourceProfile(const RawImage& image, bool use_png_tags) : image_(image) {
  if (Profile source = source_profile(image, use_png_tags); source && !acts_as_srgb(source))
    profile_ = std::move(source);
}

bool SourceProfile::is_unusable() const {
  if (image_.icc_profile.empty()) return image_.has_damaged_profile;
  if (is_srgb()) return !open_profile(image_.icc_profile);
  return !make_transform(profile_.get(), pixel_format(image_.model, image_.pixels), srgb_profile(),
                         TYPE_BGR_8);
}

std::optional<cv::Mat> SourceProfile::converted(ByteView target) const {
  if (target.empty() ? is_srgb() : !is_srgb() && std::ranges::equal(target, as_icc()))
    return std::nullopt;
  const cv::Mat& pixels = image_.pixels;
  const ColorModel model = image_.model;
  // The lookup table that lcms would make for grey or 16-bit pixels is too coarse in the shadows.
  const bool precise =
      model != ColorModel::cmyk && (model == ColorModel::grey || model == ColorModel::lab ||
                                    pixels.depth() != CV_8U || has_only_greys(pixels));
  const Profile srgb = srgb_profile();
  const Transform transform =
      make_transform(is_srgb() ? srgb.get() : profile_.get(), pixel_format(model, pixels),
                     target.empty() ? srgb_profile() : open_profile(target), TYPE_BGR_8,
                     precise ? cmsFLAGS_NOOPTIMIZE : 0);
  if (!transform) return std::nullopt;
  cv::Mat converted(pixels.size(), CV_8UC3);
  parallel_rows(pixels.cols, pixels.rows, [&](int begin, int end) {
    for (int y = begin; y < end; ++y)
      cmsDoTransform(transform.get(), pixels.ptr(y), converted.ptr(y), pixels.cols);
  });
  return converted;
}

bool SourceProfile::is_plain_rgb() const {
  cmsHPROFILE profile = profile_.get();
  constexpr double kLeastVolume = 1e-3;  // sRGB's is 0.2.
  return !is_srgb() && cmsGetColorSpace(profile) == cmsSigRgbData &&
         image_.model != ColorModel::grey &&
         std::ranges::all_of(kCurveTags,
                             [&](auto tag) { return cmsReadTag(profile, tag) != nullptr; }) &&
         std::abs(cv::determinant(primaries_of(profile))) > kLeastVolume;
}

SharedEncoding SourceProfile::encoding() const {
  if (!is_plain_rgb()) return nullptr;
  ColorEncoding encoding{.to_srgb = primaries_of(srgb_profile().get()).inv() *
                                    primaries_of(profile_.get())};
  for (std::size_t c = 0; c < kCurveTags.size(); ++c) {
    const auto* curve = static_cast<const cmsToneCurve*>(cmsReadTag(profile_.get(), kCurveTags[c]));
    float light = 0;
    for (int level = 0; level <= UINT8_MAX; ++level) {
      const float value = cmsEvalToneCurveFloat(curve, static_cast<float>(level) / UINT8_MAX);
      encoding.light[c][level] = light = std::min(std::max(light, value), 1.0F);
    }
  }
  return std::make_shared<const ColorEncoding>(encoding);
}

Bytes SourceProfile::as_icc() const {
  return image_.icc_profile.empty() ? saved(profile_.get()) : image_.icc_profile;
}

Bytes SourceProfile::for_8_bits() const {
  constexpr float kMostLightAtMiddle = 0.35F;  // sRGB has 0.22, and linear light 0.5.
  if (image_.pixels.depth() == CV_8U || encoding()->light[1][UINT8_MAX / 2] <= kMostLightAtMiddle)
    return as_icc();
  const Profile bent = srgb_profile();
  for (const auto tag : {cmsSigRedColorantTag, cmsSigGreenColorantTag, cmsSigBlueColorantTag})
    cmsWriteTag(bent.get(), tag, cmsReadTag(profile_.get(), tag));
  cmsWriteTag(bent.get(), cmsSigChromaticityTag, nullptr);
  cmsWriteTag(bent.get(), cmsSigProfileDescriptionTag,
              cmsReadTag(profile_.get(), cmsSigProfileDescriptionTag));
  return saved(bent.get());
}

SourceProfile::Clipping SourceProfile::clipping(const cv::Mat& in_srgb) const {
  const cv::Mat& pixels = image_.pixels;
  const Profile lab(cmsCreateLab4Profile(nullptr), cmsCloseProfile);
  const Transform before =
      make_transform(profile_.get(), pixel_format(image_.model, pixels), lab, TYPE_Lab_DBL);
  const Transform after = make_transform(srgb_profile().get(), TYPE_BGR_8, lab, TYPE_Lab_DBL);
  if (!before || !after) return {};
  constexpr std::size_t kSamples = 1 << 16;
  constexpr double kVisible = 2.3;  // A just noticeable difference in CIE76.
  constexpr double kLevelsPerUnit = 2.55;
  const bool has_alpha = pixels.channels() > color_channels(image_.model);
  std::size_t step = pixels.total() / kSamples + 1;
  while (std::gcd<std::size_t>(step, pixels.cols) > 1) ++step;  // So that every column is seen.
  const double weight = 1.0 / static_cast<double>(divide_up(pixels.total(), step));
  Clipping clipping;
  for (std::size_t at = 0; at < pixels.total(); at += step) {
    const auto y = static_cast<int>(at / pixels.cols);
    const auto x = static_cast<int>(at % pixels.cols);
    const std::uint8_t* pixel = pixels.ptr(y, x);
    const ByteView last_channel = ByteView(pixel, pixels.elemSize()).last(pixels.elemSize1());
    if (!may_be_clipped(in_srgb.ptr(y, x)) || (has_alpha && std::ranges::max(last_channel) == 0))
      continue;
    std::array<cmsCIELab, 2> colors{};
    cmsDoTransform(before.get(), pixel, colors.data(), 1);
    cmsDoTransform(after.get(), in_srgb.ptr(y, x), &colors[1], 1);
    const double change = cmsDeltaE(colors.data(), &colors[1]);
    if (change < kVisible) continue;
    clipping.share += weight;
    clipping.mse += weight * std::pow(kLevelsPerUnit * change, 2) / 3;
  }
  return clipping;
}

SharedEncoding encoding_of(const Metadata& metadata) {
  if (metadata.icc_profile.empty()) return nullptr;
  RawImage image;
  image.icc_profile = metadata.icc_profile;
  return SourceProfile(image, false).encoding();
}

}  // namespace palettize
