#pragma once

#include "animation/frame_decoder.hpp"

namespace palettize {

/// A clip's frames, with equal neighbours merged, as often as they are needed. Those of a pipe or a
/// function are recorded for that.
class FrameCache {
 public:
  FrameCache(const Clip::Source& source, const Options& options, FrameTiming timing,
             AlphaMode alpha);

  /// Starts a pass. Progress goes from one share of the whole job to another during it.
  void rewind(bool for_last_time, const cv::Vec2d& progress);
  std::optional<DecodedFrame> next();

  [[nodiscard]] const FrameDecoder& reader() const { return *reader_; }

 private:
  std::optional<DecodedFrame> next_distinct();

  std::function<void()> open_;
  const Options& options_;
  bool opens_once_;
  std::unique_ptr<FrameDecoder> reader_;
  std::optional<DecodedFrame> ahead_;
  std::size_t read_ = 0;  // Distinct frames that the reader has given.

  std::unique_ptr<FrameSpool> recorded_ = std::make_unique<FrameSpool>();
  bool records_ = true;
  std::size_t given_ = 0;
  cv::Mat latest_;
  cv::Vec2d progress_;
};

}  // namespace palettize
