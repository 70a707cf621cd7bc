#pragma once

#include <span>
#include <vector>

#include "perception/importance.hpp"

namespace palettize {

/// Looks ahead in an animation, block by block. What is drawn stays on the canvas, so an error
/// counts for as many frames as its block stays as it is, as in x264's macroblock tree.
class Motion {
 public:
  struct Frame {
    cv::Mat pixels;  ///< BGRA, with invisible pixels all zero.
    const Importance* importance;
    int repeats;  ///< How many frames it stands for.
  };

  struct Advice {
    cv::Mat aim;  ///< The mean of the frames that each block will last for, which has less noise.
    /// For Importance::emphasised(). A block is settled if it has hardly changed since it last was
    /// not, so still areas are never drawn again.
    cv::Mat emphasis;
  };

  /// For the first `count` frames of `window`, which follow those of the call before.
  std::vector<Advice> advise(std::span<const Frame> window, std::size_t count, float rate_weight);

 private:
  void settle(const Frame& frame, const cv::Mat& before, int top, float rate_weight,
              Advice& advice);

  cv::Mat previous_;
  cv::Mat drawn_aim_;  // What each block aimed at when it was last not settled.
};

}  // namespace palettize
