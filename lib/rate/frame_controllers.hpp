#pragma once

// Controllers that change the weight from frame to frame, since a pass over a clip is slow.

#include <cmath>
#include <vector>

#include "palettize/animation.hpp"
#include "perception/tuning.hpp"
#include "rate/controller.hpp"
#include "rate/framing.hpp"

namespace palettize {

inline constexpr float kMinFrameWeight = 0.03F;
inline constexpr float kMaxFrameWeight = 2e4F;

/// Keeps the mean score at or just above a target, and every frame's near it, in one pass.
class FrameQualityController : public RateController {
 public:
  explicit FrameQualityController(double target);

  [[nodiscard]] float planning_weight() const override;
  bool accept_frame(double score, int repeats) override;

 private:
  double target_;
  double surplus_ = 0;  // The sum of the scores above the target.
  int retries_ = 0;
};

/// Spends a number of bytes evenly, going by what each frame took in the pass before. The first
/// pass keeps to one weight.
class FrameSizeController : public RateController {
 public:
  /// With `may_stop`, the first pass ends once it is sure to be far over the limit.
  FrameSizeController(double limit, Effort effort, float first_weight, bool may_stop);

  bool accept_frame(double score, int repeats) override;
  void record_frame(const WrittenFrame& frame) override;
  [[nodiscard]] bool needs_frames() const override;

  /// No pass follows the present one.
  void abandon() { is_abandoned_ = true; }

  /// Of the first pass, which gave `made`.
  [[nodiscard]] PassSummary summarise(const Animation& made) const;

 protected:
  bool plan_next_pass(Candidate& latest, const Selector& selector, int pass) override;

 private:
  // Each frame's bytes, scaled to a weight of 1.
  struct FrameSizes {
    std::vector<double> sizes;
    double total = 0;
  };

  [[nodiscard]] double solve_weight(double bytes_at_one, double bytes) const;
  void set_size_power(double power);

  double limit_;
  double enough_;
  FrameSizes expected_;
  FrameSizes measured_;
  double expected_so_far_ = 0;
  double goal_ = 0;
  float first_weight_;
  std::uint64_t bytes_ = 0;
  double min_score_ = -HUGE_VAL;
  int retries_ = 0;
  double size_power_ = fitted::kClipSizePower;
  double previous_size_ = 0;  // Of the pass before.
  double previous_quality_ = 0;
  float previous_weight_ = 0;

  bool may_stop_;
  bool is_abandoned_ = false;
  double progress_ = 0;
  int frame_count_ = 0;
  int graphic_count_ = 0;
  double moving_seconds_ = 0;  // Of the frames that are not pauses.
  int moving_count_ = 0;
};

}  // namespace palettize
