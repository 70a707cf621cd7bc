#pragma once

#include <cmath>

#include "animation/frame_decoder.hpp"
#include "metrics/tally.hpp"
#include "perception/quality.hpp"

namespace palettize {

inline QualityMeter make_frame_meter(const DecodedFrame& frame) {
  return {PixelSource(frame.reference), frame.has_alpha || frame.is_rounded(), nullptr};
}

/// The errors of a clip's frames as they are shown. One thread may add each kind.
class ErrorTally {
 public:
  explicit ErrorTally(FrameTiming timing) : ticks_per_second_(timing.ticks_per_second) {}

  void add_squared_error(const DecodedFrame& frame, const cv::Mat& shown) {
    double sum = 0;
    for (int y = 0; y < shown.rows; ++y)
      sum += squared_error(std::span(frame.reference.ptr<Color>(y), shown.cols),
                           std::span(shown.ptr<Color>(y), shown.cols),
                           frame.has_alpha || frame.is_rounded());
    squared_errors_ += sum * frame.repeats / (3 * static_cast<double>(shown.total()));
    frame_count_ += frame.repeats;
  }

  void add_score(const DecodedFrame& frame, double score) {
    scores_total_ += score * frame.repeats;
    if (score < least_score_) {
      least_score_ = score;
      worst_frame_ = next_frame_;
    }
    next_frame_.index += frame.repeats;
    next_frame_.seconds += static_cast<double>(frame.ticks) / ticks_per_second_;
  }

  /// Fills `mse`, and the qualities if the frames were scored.
  void describe(Animation& made) const {
    made.mse = squared_errors_ / frame_count_;
    if (std::isinf(least_score_)) return;
    made.quality = scores_total_ / frame_count_;
    made.least_quality = least_score_;
    made.worst_frame = worst_frame_;
  }

 private:
  double ticks_per_second_;
  double frame_count_ = 0;
  double squared_errors_ = 0;
  double scores_total_ = 0;
  double least_score_ = HUGE_VAL;
  FramePosition next_frame_;
  FramePosition worst_frame_;
};

}  // namespace palettize
