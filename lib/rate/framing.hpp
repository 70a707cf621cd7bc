#pragma once

#include <opencv2/core/types.hpp>

namespace palettize {

/// A clip's frame rate and width.
struct Framing {
  double fps;
  int width;

  bool operator==(const Framing&) const = default;
};

/// What the start of a pass, or all of it, says of a clip.
struct PassSummary {
  cv::Size size;
  double frame_rate;
  bool is_still;  ///< It has one frame.
  bool is_graphic;
  bool is_complete;
  double bytes;  ///< Projected to the whole clip.
  double weight;
  double quality;
};

/// Chooses the frame rate and the width at which a limit on bytes leaves a good picture.
class FramingModel {
 public:
  struct Freedom {
    bool lowers_fps;
    bool lowers_width;
  };

  /// `full` is of a pass at the clip's own rate and size.
  FramingModel(const PassSummary& full, Freedom freedom, double limit);

  [[nodiscard]] Framing get_full() const { return {full_.frame_rate, full_.size.width}; }

  /// From a pass at the framing `measured`. It is the smallest allowed if none is good.
  [[nodiscard]] Framing choose(Framing measured, const PassSummary& pass) const;

  /// The bytes that a good picture needs at `framing`.
  [[nodiscard]] double predict_bytes(Framing framing, Framing measured,
                                     const PassSummary& pass) const;

 private:
  [[nodiscard]] int get_min_scored_width() const;
  [[nodiscard]] int fit_width(double fps, Framing measured, const PassSummary& pass) const;

  PassSummary full_;
  Freedom freedom_;
  double limit_;
  bool has_text_;
};

/// The highest weight that gives a good picture, as a pass's score suggests.
double get_good_weight(const PassSummary& pass);

}  // namespace palettize
