#pragma once

#include <deque>

#include "animation/clip_source.hpp"
#include "animation/frame_spool.hpp"
#include "image/canvas_pool.hpp"
#include "transform/geometry.hpp"
#include "transform/retimer.hpp"

namespace palettize {

/// For frames that no format's clock rounds.
inline constexpr FrameTiming kFineTiming{1'000'000, 1, INT32_MAX};

/// As Clip::frames(), on a given clock.
NextFrame read_frames(const Clip::Source& source, const Options& options, FrameTiming timing);

/// How many frames of a size to work on at once, within a number of pixels.
std::size_t count_frames_within(std::size_t pixels, cv::Size size, std::size_t most);

/// Takes a clip's frames through the transform stage, several at once. Errors name the file.
class FrameDecoder {
 public:
  /// `alpha` is that of the options, or binary if the output needs it.
  FrameDecoder(Clip::Source source, Options options, FrameTiming timing, AlphaMode alpha);
  FrameDecoder(const FrameDecoder&) = delete;
  FrameDecoder& operator=(const FrameDecoder&) = delete;

  std::optional<DecodedFrame> next();

  /// These are complete after the last frame.
  [[nodiscard]] const AnimationFacts& facts() const { return frames_->facts; }
  [[nodiscard]] std::size_t count_too_short() const { return retimer_.count_too_short(); }
  [[nodiscard]] bool is_reduced() const { return shown_size_.area() < stored_size_.area(); }
  [[nodiscard]] bool changed_alpha() const { return changed_alpha_; }
  [[nodiscard]] bool lost_in_reading() const { return lost_in_reading_; }
  [[nodiscard]] bool has_invisible() const { return has_invisible_; }
  [[nodiscard]] const std::optional<std::string>& size_note() const { return size_note_; }

 private:
  struct TimedFrame {
    RawFrame frame;
    std::int64_t start;
    double progress;  // Taken as it is read, as the size of a batch depends on the thread count.
  };
  struct DecodeResult {
    DecodedFrame frame;
    cv::Size stored_size;
    bool is_patch = false;  // The frame's matrices hold only what changed.
    bool is_untransformed = false;
    bool lost = false;
    bool has_invisible = false;
    std::optional<std::string> size_note = {};
  };

  std::optional<TimedFrame> next_timed();
  [[nodiscard]] DecodeResult decode(const RawFrame& frame) const;
  void complete_patch(DecodeResult& result);
  void read_several();
  std::optional<DecodedFrame> next_forwards();
  std::optional<DecodedFrame> next_either_way();
  [[nodiscard]] bool is_finished() const;

  Clip::Source source_;
  Options options_;
  AlphaMode alpha_;
  Frames frames_;
  Retimer retimer_;
  std::optional<TimedFrame> ahead_;
  std::deque<DecodedFrame> ready_;
  cv::Size stored_size_;
  cv::Size shown_size_;
  std::size_t count_ = 0;

  bool takes_patches_ = false;
  DecodedFrame latest_;  // The last that was decoded.
  cv::Mat canvas_;       // The same, while patches follow one another.
  cv::Rect unpooled_;    // What has changed since the last snapshot.
  CanvasPool pool_;

  FrameSpool spool_;  // For `bounce`.
  cv::Mat given_;
  std::size_t reversed_count_ = 0;

  bool changed_alpha_ = false;
  bool lost_in_reading_ = false;
  bool has_invisible_ = false;
  std::optional<std::string> size_note_;
};

}  // namespace palettize
