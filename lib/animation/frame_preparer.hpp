#pragma once

#include <deque>
#include <memory>

#include "animation/frame_cache.hpp"
#include "image/patch.hpp"
#include "perception/motion.hpp"
#include "quantizer/palette_sizes.hpp"

namespace palettize {

/// A frame with all that can be worked out before the canvas is known.
struct PreparedFrame {
  DecodedFrame decoded;
  Placement place;  ///< With an empty area if nothing is to be drawn.
  /// What the canvas shows in settled blocks can stay there, and need not be drawn again.
  bool keeps_settled = false;
  float planning_weight = 0;
  Motion::Advice advice = {};  ///< For the whole frame.
  std::shared_ptr<const Importance> importance = {};
  cv::Mat aim;  ///< Of the area. The job shares it.
  std::unique_ptr<Job> job;
  std::unique_ptr<Job> earlier_job;        ///< If the palettes were made for that.
  std::unique_ptr<PaletteSizes> palettes;  ///< Unless the plan gives the entries.

  /// Makes the job and its palettes, for the area and the advice as they are now.
  void make_job(const Plan& plan, bool keeps_palettes = false);
  /// Only a limit on bytes is a reason to let text shimmer from frame to frame.
  [[nodiscard]] bool is_text_lossy() const;
  [[nodiscard]] const std::vector<Color>& entries(float rate_weight) const;
};

/// Those that suit a rate weight, with `coarser` times a still's error unless it is a graphic.
const std::vector<Color>& choose_entries(PaletteSizes& palettes, float rate_weight, bool is_graphic,
                                         double coarser = 1);

/// Reads ahead, and prepares several frames at a time.
class FramePreparer {
 public:
  /// The plan's entries are given, or have the invisible one pinned.
  FramePreparer(FrameCache& frames, const Plan& plan) : frames_(frames), plan_(plan) {}

  /// Empty at the end.
  std::vector<PreparedFrame> next(float rate_weight);

 private:
  struct LookaheadFrame {
    DecodedFrame decoded;
    std::shared_ptr<const Importance> importance;
  };

  void read_ahead();
  [[nodiscard]] PreparedFrame place(std::size_t index, Motion::Advice& advice);

  FrameCache& frames_;
  const Plan& plan_;
  std::deque<LookaheadFrame> ahead_;
  std::size_t at_once_ = 1;
  Motion motion_;
  cv::Mat previous_;
  cv::Rect cleared_;  // After the frame before.
};

}  // namespace palettize
