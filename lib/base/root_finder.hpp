#pragma once

#include <algorithm>
#include <cmath>

namespace palettize {

/// Finds the positive value at which a costly, noisy gap that grows with it crosses zero: the
/// secant method on the value's logarithm, kept within a bracket once there is one.
class RootFinder {
 public:
  /// `slope` is the gap's usual growth per unit of the logarithm.
  RootFinder(double guess, double least, double greatest, double slope)
      : least_(std::log(least)),
        greatest_(std::log(greatest)),
        at_(std::log(std::clamp(guess, least, greatest))),
        slope_(slope) {}

  [[nodiscard]] float value() const { return static_cast<float>(std::exp(at_)); }

  /// For a caller that can evaluate only some values.
  void move_to(double value) { at_ = std::log(value); }

  /// As last measured.
  [[nodiscard]] double slope() const { return last_slope_; }

  /// Takes the gap at value(). False if no other value is worth trying.
  bool next(double gap) {
    constexpr double kFlattest = 1.0 / 8;
    constexpr double kSteepest = 4;
    constexpr double kLongestStep = 3;
    constexpr double kNarrowest = 0.004;
    (gap < 0 ? low_ : high_) = at_;
    const double measured = (gap - last_gap_) / (at_ - last_at_);
    // A falling gap is noise, and says nothing of the slope.
    const double slope = std::isnan(measured) || measured < 0
                             ? slope_
                             : std::clamp(measured, slope_ * kFlattest, slope_ * kSteepest);
    last_slope_ = slope;
    last_at_ = at_;
    last_gap_ = gap;
    const double step = std::clamp(std::abs(gap) / slope, kNarrowest, kLongestStep);
    at_ += gap < 0 ? step : -step;
    if (at_ <= low_ || at_ >= high_) at_ = (low_ + high_) / 2;
    at_ = std::clamp(at_, least_, greatest_);
    return high_ - low_ > kNarrowest && std::abs(at_ - last_at_) > kNarrowest / 2;
  }

 private:
  double least_;
  double greatest_;
  double at_;
  double slope_;
  double last_slope_ = slope_;
  double low_ = -HUGE_VAL;
  double high_ = HUGE_VAL;
  double last_at_ = NAN;
  double last_gap_ = NAN;
};

}  // namespace palettize
