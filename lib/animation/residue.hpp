#pragma once

#include "animation/frame_preparer.hpp"

namespace palettize {

/// Finds the blocks whose mean colour on the canvas is visibly wrong, as a ghost's or a lost hue's
/// is, and has them drawn again. The look-ahead cannot know of these, since it never sees the
/// canvas.
class ResidueTracker {
 public:
  /// Among the blocks that the frame would leave as they are. Returns how many.
  std::size_t emphasise_settled(PreparedFrame& prepared, const cv::Mat& canvas);
  /// Once the frame is drawn: among all blocks if it `is_held`, and otherwise those that will last.
  std::size_t emphasise_drawn(PreparedFrame& prepared, const cv::Mat& shown, bool is_held);
  /// No block is drawn again until it changes, so that still areas cannot flicker.
  void accept_canvas();

 private:
  enum class Blocks { settled, lasting, all };

  std::size_t emphasise(PreparedFrame& prepared, const cv::Mat& shown, Blocks blocks);

  cv::Mat attempts_;  // For each block, since it last changed.
};

}  // namespace palettize
