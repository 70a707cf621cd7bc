#pragma once

#include "palettize/palette.hpp"

namespace palettize {

/// The frame durations that a format can store.
struct FrameTiming {
  int ticks_per_second;
  int shortest;  ///< In ticks. Browsers slow shorter frames down.
  int longest;
};

/// Where and how a frame of an animation is drawn.
struct Placement {
  cv::Rect area;
  /// Its invisible entry erases the canvas. Otherwise that leaves the canvas as it is, and the
  /// other entries that it uses are opaque.
  bool replaces = false;
  bool is_cleared = false;  ///< The area is erased before the next frame.
};

struct Patch {
  Placement place;
  IndexedImage image;  ///< As large as the area.
};

}  // namespace palettize
