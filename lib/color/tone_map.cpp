#include "color/tone_map.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/parallel.hpp"
#include "color/srgb.hpp"

namespace palettize {
namespace {

// In cd/m². BT.2408 puts paper white here, and it becomes sRGB's white.
constexpr double kReferenceWhite = 203;
constexpr double kPqPeak = 10'000;
constexpr double kHlgPeak = 1000;  // BT.2100's nominal display, whose system gamma is 1.2.

// BT.2100, table 4.
constexpr double kPqM1 = 2610.0 / 16384;
constexpr double kPqM2 = 2523.0 / 32;
constexpr double kPqC1 = 3424.0 / 4096;
constexpr double kPqC2 = 2413.0 / 128;
constexpr double kPqC3 = 2392.0 / 128;

double decode_pq(double signal) {
  const double power = std::pow(signal, 1 / kPqM2);
  return kPqPeak * std::pow(std::max(power - kPqC1, 0.0) / (kPqC2 - kPqC3 * power), 1 / kPqM1);
}

double encode_pq(double luminance) {
  const double power = std::pow(luminance / kPqPeak, kPqM1);
  return std::pow((kPqC1 + kPqC2 * power) / (1 + kPqC3 * power), kPqM2);
}

// To scene light from 0 to 1, by table 5.
double decode_hlg(double signal) {
  constexpr double kA = 0.17883277;
  constexpr double kB = 1 - 4 * kA;
  constexpr double kC = 0.55991073;
  return signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - kC) / kA) + kB) / 12;
}

// The identity up to a knee, and then a Hermite spline in PQ that takes `peak` to white.
double compress_luminance(double luminance, double peak) {
  const double range = encode_pq(peak);
  const double signal = std::min(encode_pq(luminance) / range, 1.0);
  const double white = encode_pq(kReferenceWhite) / range;
  const double knee = 1.5 * white - 0.5;
  if (signal <= knee) return luminance;
  const double t = (signal - knee) / (1 - knee);
  const double bent = ((2 * t - 3) * t * t + 1) * knee + ((t - 2) * t + 1) * t * (1 - knee) +
                      (3 - 2 * t) * t * t * white;
  return decode_pq(bent * range);
}

// A function from 0 to 1, sampled finely enough for 10-bit video.
class SampledCurve {
 public:
  template <class Function>
  explicit SampledCurve(Function function) : values_(kSteps + 2) {
    for (int step = 0; step <= kSteps; ++step)
      values_[step] = static_cast<float>(function(1.0 * step / kSteps));
  }

  float operator()(float x) const {
    const float position = std::clamp(x, 0.0F, 1.0F) * kSteps;
    const auto step = static_cast<int>(position);
    return values_[step] +
           (values_[step + 1] - values_[step]) * (position - static_cast<float>(step));
  }

 private:
  static constexpr int kSteps = 1024;

  std::vector<float> values_;
};

// From linear BGR in H.273's primaries to sRGB's, by BT.2087 for BT.2020.
cv::Matx33f get_primaries_matrix(int primaries) {
  constexpr int kBt709 = 1;
  constexpr int kDisplayP3 = 12;
  if (primaries == kBt709) return cv::Matx33f::eye();
  if (primaries == kDisplayP3)
    return {1.0983F, -0.0786F, -0.0197F, 0, 1.0421F, -0.0421F, 0, -0.2249F, 1.2249F};
  return {1.1187F, -0.1006F, -0.0181F, -0.0083F, 1.1329F, -0.1246F, -0.0729F, -0.5876F, 1.6605F};
}

}  // namespace

RawImage tone_map(const RawImage& hdr) {
  constexpr int kHlg = 18;
  const CodePoints code = hdr.code_points.value_or(CodePoints{});
  const bool is_hlg = code.transfer == kHlg;
  const double peak =
      is_hlg ? kHlgPeak : std::clamp(hdr.peak_luminance, 2 * kReferenceWhite, kPqPeak);
  // Light is a share of the peak. Curves of light take its root, which keeps shadows precise.
  const SampledCurve to_light(
      [&](double signal) { return is_hlg ? decode_hlg(signal) : decode_pq(signal) / peak; });
  const SampledCurve system_gain([](double root) { return std::pow(root * root, 0.2); });
  const SampledCurve compressed([&](double root) {
    return std::sqrt(compress_luminance(root * root * peak, peak) / kReferenceWhite);
  });
  const SampledCurve to_level([](double root) { return linear_to_srgb(root * root); });
  const cv::Matx33f to_srgb = get_primaries_matrix(code.primaries);
  const cv::Vec3f luma_weights(0.0593F, 0.6780F, 0.2627F);  // BT.2100's, blue first.
  const auto get_root = [](float light) { return std::sqrt(std::max(light, 0.0F)); };

  cv::Mat pixels(hdr.pixels.size(), CV_8UC4);
  parallel_rows(pixels.cols, pixels.rows, [&](int begin, int end) {
    constexpr float kPerWord = 1.0F / UINT16_MAX;
    for (int y = begin; y < end; ++y) {
      auto* out = pixels.ptr<cv::Vec4b>(y);
      for (const cv::Vec4f in : std::span(hdr.pixels.ptr<cv::Vec4w>(y), pixels.cols)) {
        cv::Vec3f light(to_light(in[0] * kPerWord), to_light(in[1] * kPerWord),
                        to_light(in[2] * kPerWord));
        if (is_hlg) light *= system_gain(get_root(light.dot(luma_weights)));
        light = to_srgb * light;
        const float greatest = std::max({light[0], light[1], light[2], FLT_MIN});
        const float root = compressed(get_root(greatest));
        light *= root * root / greatest;
        *out++ = cv::Vec4f(to_level(get_root(light[0])), to_level(get_root(light[1])),
                           to_level(get_root(light[2])), in[3] * kPerWord * UINT8_MAX);
      }
    }
  });
  return {.pixels = pixels, .model = ColorModel::bgr, .orientation = hdr.orientation};
}

}  // namespace palettize
