#include "rate/frame_controllers.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/effort.hpp"
#include "perception/tuning.hpp"

namespace palettize {
namespace {

float clamp_weight(double weight) {
  return static_cast<float>(std::clamp<double>(weight, kMinFrameWeight, kMaxFrameWeight));
}

// By how much to multiply the weight to turn one score into another.
double get_weight_factor(double score, double target) {
  return std::pow(get_loss_ratio(score, target), -1 / fitted::kLossPower);
}

}  // namespace

FrameQualityController::FrameQualityController(double target)
    : RateController(clamp_weight(get_typical_weight(target))), target_(target) {}

// What settles under a high weight could not be corrected if the next scene were harder.
float FrameQualityController::planning_weight() const {
  return std::min(weight(), static_cast<float>(2 * get_typical_weight(target_)) + kMinFrameWeight);
}

bool FrameQualityController::accept_frame(double score, int repeats) {
  constexpr double kMaxDip = 5;
  constexpr int kMaxRetries = 4;
  constexpr double kMargin = 0.5;
  const double needed = target_ - std::min(std::max(surplus_, 0.0) / repeats, kMaxDip);
  if (score < needed && retries_++ < kMaxRetries && weight() > kMinFrameWeight) {
    set_weight(clamp_weight(
        weight() * std::clamp(get_weight_factor(score, needed + kMargin * retries_), 0.2, 0.85)));
    return false;
  }
  retries_ = 0;
  surplus_ += (score - target_) * repeats;

  // A reserve lets the next frames dip without being encoded twice.
  constexpr double kReserve = 8;
  constexpr double kFramesToRefill = 8;
  constexpr double kGain = 0.3;
  // As in a still, the score hardly sees one ruined patch of a plain picture.
  constexpr double kMaxOverTypical = 5;
  const double aim = target_ + std::clamp((kReserve - surplus_) / kFramesToRefill, -1.0, 2.0);
  set_weight(clamp_weight(
      std::min(weight() * std::pow(std::clamp(get_weight_factor(score, aim), 0.25, 2.0), kGain),
               kMaxOverTypical * get_typical_weight(target_))));
  return true;
}

FrameSizeController::FrameSizeController(double limit, Effort effort, float first_weight,
                                         bool may_stop)
    : RateController(first_weight),
      limit_(limit),
      enough_(limit * by_effort(effort, 0.95, 0.95, 0.97)),
      first_weight_(weight()),
      may_stop_(may_stop) {}

bool FrameSizeController::accept_frame(double score, int /*repeats*/) {
  constexpr int kMaxRetries = 2;
  constexpr double kMargin = 2;
  if (score >= min_score_ || retries_ == kMaxRetries) {
    retries_ = 0;
    return true;
  }
  ++retries_;
  set_weight(clamp_weight(weight() *
                          std::clamp(get_weight_factor(score, min_score_ + kMargin), 0.2, 0.7)));
  return false;
}

bool FrameSizeController::needs_frames() const {
  constexpr double kMaxShareOfLimit = 1.5;
  constexpr std::size_t kMinFrames = 10;  // The first costs far more than the others.
  return !may_stop_ || progress_ == 0 || progress_ == 1 || measured_.sizes.size() < kMinFrames ||
         static_cast<double>(bytes_) <= kMaxShareOfLimit * limit_;
}

PassSummary FrameSizeController::summarise(const Animation& made) const {
  // Rounding to a format's clock blurs a whole rate.
  constexpr double kMaxRateError = 0.02;
  const double rate =
      moving_count_ > 0 ? moving_count_ / moving_seconds_ : frame_count_ / made.seconds;
  const bool is_whole = std::abs(std::round(rate) - rate) < kMaxRateError * rate;
  const bool is_complete = needs_frames();
  return {.size = made.size,
          .frame_rate = is_whole ? std::round(rate) : rate,
          .is_still = frame_count_ == 1,
          .is_graphic = 2 * graphic_count_ > frame_count_,
          .is_complete = is_complete,
          .bytes = static_cast<double>(made.bytes) / (is_complete ? 1 : progress_),
          .weight = first_weight_,
          .quality = made.quality.value_or(0)};
}

void FrameSizeController::record_frame(const WrittenFrame& frame) {
  constexpr double kMinPauseSeconds = 0.25;
  progress_ = frame.progress;
  frame_count_ += frame.repeats;
  graphic_count_ += frame.is_graphic ? frame.repeats : 0;
  if (frame.seconds < kMinPauseSeconds * frame.repeats) {
    moving_seconds_ += frame.seconds;
    moving_count_ += frame.repeats;
  }

  const std::uint64_t bytes = frame.file_size;
  measured_.sizes.push_back(static_cast<double>(bytes - bytes_) * std::pow(weight(), size_power_));
  measured_.total += measured_.sizes.back();
  bytes_ = bytes;
  if (measured_.sizes.size() >= expected_.sizes.size()) return;
  // The first frames say little of how far the rest will deviate from the pass before.
  constexpr double kPriorShare = 0.05;
  constexpr double kMaxSwing = 4;
  expected_so_far_ += expected_.sizes[measured_.sizes.size() - 1];
  const double deviation = (measured_.total + kPriorShare * expected_.total) /
                           (expected_so_far_ + kPriorShare * expected_.total);
  const double solved = solve_weight(deviation * std::max(expected_.total - expected_so_far_, 0.0),
                                     goal_ - static_cast<double>(bytes));
  set_weight(
      clamp_weight(std::clamp(solved, first_weight_ / kMaxSwing, first_weight_ * kMaxSwing)));
}

double FrameSizeController::solve_weight(double bytes_at_one, double bytes) const {
  return std::pow(bytes_at_one / std::max(bytes, 1.0), 1 / size_power_);
}

void FrameSizeController::set_size_power(double power) {
  const double factor = std::pow(previous_weight_, power - std::exchange(size_power_, power));
  for (double& size : expected_.sizes) size *= factor;
  expected_.total *= factor;
}

bool FrameSizeController::plan_next_pass(Candidate& latest, const Selector& selector, int pass) {
  constexpr int kMaxPasses = 8;
  constexpr double kGoalShare = 0.985;
  const auto size = static_cast<double>(latest.size());
  const bool is_done =
      is_abandoned_ ||
      (size > limit_ ? first_weight_ == kMaxFrameWeight
                     : size >= enough_ || first_weight_ == kMinFrameWeight || latest.is_blank());
  // A clip that is near its best takes few more bytes at any lower weight.
  constexpr double kMinGain = 0.5;
  const bool has_room = size <= limit_ && previous_size_ <= limit_ && pass > 1;
  if (is_done || pass == kMaxPasses ||
      (has_room && latest.quality() < previous_quality_ + kMinGain))
    return false;
  double measured_power = size_power_;
  if (pass == 1 && size <= limit_ && 2 * graphic_count_ > frame_count_)
    measured_power = fitted::kGraphicSizePower;
  if (has_room && previous_weight_ > first_weight_)
    measured_power = std::log(size / previous_size_) / std::log(previous_weight_ / first_weight_);
  previous_size_ = size;
  previous_quality_ = latest.quality();
  // Ever more room is left while nothing fits.
  const int margin_power = selector.winner() != nullptr ? 1 : 1 + ((pass - 1) * (pass - 1));
  const double overhead = size - static_cast<double>(std::exchange(bytes_, 0));
  goal_ = limit_ * std::pow(kGoalShare, margin_power) - overhead;
  expected_ = std::exchange(measured_, {});
  expected_so_far_ = 0;
  previous_weight_ = first_weight_;
  constexpr double kMinPower = 0.05;
  set_size_power(std::clamp(measured_power, kMinPower, size_power_));
  first_weight_ = clamp_weight(solve_weight(expected_.total, goal_));
  // No frame should fall far below the mean that the new weight is expected to give.
  constexpr double kMaxDip = 8;
  min_score_ = kExactQuality - kMaxDip -
               (kExactQuality - latest.quality()) *
                   std::pow(first_weight_ / previous_weight_, fitted::kLossPower);
  may_stop_ = false;
  set_weight(first_weight_);
  return true;
}

}  // namespace palettize
