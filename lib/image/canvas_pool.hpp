#pragma once

// Modules use this too, so it is all inline.

#include <algorithm>
#include <atomic>
#include <opencv2/core.hpp>
#include <vector>

namespace palettize {

/// Gives snapshots of a canvas in time proportional to what changed: one that nobody holds any more
/// is brought up to date and given out again. So nobody may write to them.
class CanvasPool {
 public:
  /// `changed` holds every pixel that differs from the last call's canvas.
  cv::Mat take_snapshot(const cv::Mat& canvas, cv::Rect changed) {
    for (Snapshot& snapshot : snapshots_) snapshot.stale |= changed;
    const auto unused = std::ranges::find_if(snapshots_, [](const Snapshot& each) {
      return std::atomic_ref(each.pixels.u->refcount).load() == 1;
    });
    if (unused == snapshots_.end()) return snapshots_.emplace_back(canvas.clone()).pixels;
    if (!unused->stale.empty()) canvas(unused->stale).copyTo(unused->pixels(unused->stale));
    unused->stale = {};
    return unused->pixels;
  }

 private:
  struct Snapshot {
    cv::Mat pixels;
    cv::Rect stale = {};
  };

  std::vector<Snapshot> snapshots_;
};

}  // namespace palettize
