#pragma once

#include <vector>

#include "animation/decoded_frame.hpp"
#include "base/spool.hpp"

namespace palettize {

/// Frames in a temporary file, each as its difference from the one before. That is mostly zeros for
/// all but filmed clips, and leads either way.
class FrameSpool {
 public:
  /// `previous` is the `reference` of the frame before, or empty for the first.
  void append(DecodedFrame frame, const cv::Mat& previous);

  /// From the `reference` of the frame before, which the first does not need.
  [[nodiscard]] DecodedFrame read_forwards(std::size_t index, const cv::Mat& previous) const;
  /// From that of the frame after.
  [[nodiscard]] DecodedFrame read_backwards(std::size_t index, const cv::Mat& following) const;

  [[nodiscard]] std::size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    DecodedFrame frame;  // Without its pixels.
    std::uint64_t offset;
    std::size_t size;
    bool is_rounded;
  };

  [[nodiscard]] DecodedFrame restore(const Entry& entry, const Entry& difference,
                                     const cv::Mat& neighbour) const;

  Spool spool_;
  std::vector<Entry> entries_;
  cv::Size frame_size_;
};

}  // namespace palettize
