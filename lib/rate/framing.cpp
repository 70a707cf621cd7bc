#include "rate/framing.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/arithmetic.hpp"
#include "perception/tuning.hpp"
#include "rate/controller.hpp"

namespace palettize {
namespace {

constexpr double kGoodQuality = 71;

// Motion turns into a series of stills below these rates. Text stays useful at a lower one.
constexpr double kMinFilmFps = 8;
constexpr double kMinTextFps = 2.5;
constexpr double kMinFps = 4;  // For film that fits in no other way.
// Above this rate, and below this area, size adds more than smoothness does.
constexpr double kSmoothFps = 16;
constexpr double kAmpleArea = 480 * 270;
// In pixels along the longer side.
constexpr int kSmallSide = 96;
constexpr int kMinSide = 48;
constexpr int kMinSideWithText = 320;
// A frame with a shorter side lacks the coarsest scale of the score, which then flatters it, so it
// needs more bytes to be as good.
constexpr int kMinScoredSide = 114;
constexpr double kTinyFrameFactor = 1.35;

// The bytes follow the width and the rate to these powers. Smaller frames have more detail in each
// pixel, and fewer frames have more change in each.
constexpr double kFilmWidthPower = 1.7;
constexpr double kTextWidthPower = 1.2;
constexpr double kFilmFpsPower = 0.85;
constexpr double kTextFpsPower = 0.6;

// Whole fractions of the rate, which keep motion even, from the highest down to `min_fps`.
std::vector<double> list_rates(double full_fps, double min_fps) {
  constexpr double kMaxRatioToMin = 1.4;
  std::vector<double> rates{full_fps};
  for (int divisor = 2; full_fps / divisor >= min_fps; ++divisor)
    rates.push_back(std::ceil(100 * full_fps / divisor) / 100);
  if (rates.back() > kMaxRatioToMin * min_fps) rates.push_back(min_fps);
  return rates;
}

}  // namespace

double get_good_weight(const PassSummary& pass) {
  // Rounded alpha or a small palette can hold the score down at any weight, and a plain picture
  // can hold it up at one that leaves ghosts.
  const double max_over_default = pass.is_graphic ? 50 : 12;
  return std::clamp(
      pass.weight * std::pow(get_loss_ratio(pass.quality, kGoodQuality), -1 / fitted::kLossPower),
      fitted::kClipWeight, max_over_default * fitted::kClipWeight);
}

FramingModel::FramingModel(const PassSummary& full, Freedom freedom, double limit)
    : full_(full),
      freedom_(freedom),
      limit_(limit),
      has_text_(full.is_graphic && std::max(full.size.width, full.size.height) > kMinSideWithText) {
}

int FramingModel::get_min_scored_width() const {
  return divide_up(full_.size.width * kMinScoredSide,
                   std::min(full_.size.width, full_.size.height));
}

int FramingModel::fit_width(double fps, Framing measured, const PassSummary& pass) const {
  const auto solve_from = [&](int width) {
    const double share = limit_ / predict_bytes({fps, width}, measured, pass);
    return width * std::pow(share, 1 / (has_text_ ? kTextWidthPower : kFilmWidthPower));
  };
  // A slight reduction would blur more than it saves.
  constexpr double kMaxScale = 0.95;
  constexpr double kMinScaleBeforeTiny = 0.85;
  const int scored_width = get_min_scored_width();
  double width = solve_from(full_.size.width);
  if (width >= kMaxScale * full_.size.width) return full_.size.width;
  if (scored_width <= full_.size.width && width < scored_width) {
    if (width >= kMinScaleBeforeTiny * scored_width) return scored_width;
    width = solve_from(scored_width - 1);
  }
  return static_cast<int>(width);
}

double FramingModel::predict_bytes(Framing framing, Framing measured,
                                   const PassSummary& pass) const {
  const double size_power = has_text_ ? fitted::kGraphicSizePower : fitted::kClipSizePower;
  const bool is_tiny = framing.width < get_min_scored_width();
  return (is_tiny ? kTinyFrameFactor : 1) * pass.bytes *
         std::pow(pass.weight / get_good_weight(pass), size_power) *
         std::pow(framing.fps / measured.fps, has_text_ ? kTextFpsPower : kFilmFpsPower) *
         std::pow(1.0 * framing.width / measured.width,
                  has_text_ ? kTextWidthPower : kFilmWidthPower);
}

Framing FramingModel::choose(Framing measured, const PassSummary& pass) const {
  const int full_width = full_.size.width;
  const int long_side = std::max(full_width, full_.size.height);
  const auto get_width = [&](int side) {
    return freedom_.lowers_width ? divide_up(full_width * std::min(side, long_side), long_side)
                                 : full_width;
  };
  const auto get_rates = [&](double min_fps) {
    return list_rates(full_.frame_rate, freedom_.lowers_fps ? min_fps : HUGE_VAL);
  };

  const std::vector<double> rates = get_rates(has_text_ ? kMinTextFps : kMinFilmFps);
  for (const double fps : rates) {
    const int width = fit_width(fps, measured, pass);
    const bool is_ample = freedom_.lowers_width && !has_text_ && fps <= kSmoothFps &&
                          1.0 * width * width * full_.size.height / full_width >= kAmpleArea;
    if (width == full_width || is_ample) return {fps, width};
  }
  // At the least size, a coarser picture is still better than a series of stills.
  constexpr double kTolerableExcess = 1.5;
  const Framing small{rates.back(),
                      std::max(fit_width(rates.back(), measured, pass), get_width(kSmallSide))};
  if (predict_bytes(small, measured, pass) <= kTolerableExcess * limit_) return small;
  const double fps = get_rates(has_text_ ? kMinTextFps : kMinFps).back();
  return {fps, std::max(fit_width(fps, measured, pass), get_width(kMinSide))};
}

}  // namespace palettize
