#pragma once

// Modules use this too, so it is all inline.

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/byte_stream.hpp"
#include "codec/decode_request.hpp"

namespace palettize {

struct RawFrame {
  double seconds;
  /// The whole picture. It is called at most once, on any thread, and not for a dropped frame.
  std::function<RawImage()> picture = {};
  double pixel_aspect = 1;  ///< Width over height, once upright.
  std::string file = {};    ///< If it has one of its own.
  /// If it is known, an area of the stored picture that holds all its changes from the one before.
  std::optional<cv::Rect> changed = {};
  /// In place of `picture`: one of this size once upright, averaged down by up to a given factor.
  cv::Size size = {};
  std::function<RawImage(int)> reduced_picture = {};
};

/// The colours under alpha 0. One alone may be a key, and several are content.
struct HiddenColors {
  std::optional<Color> first;
  bool is_varied = false;

  void add(Color color) {
    if (!first) first = color;
    is_varied = is_varied || color != *first;
  }
};

/// What an animation says beside its frames. It is complete after the last one.
struct AnimationFacts {
  int plays = 0;       ///< 0 is for ever.
  Bytes other_blocks;  ///< Profiles, comments and the like, as the format stores them.
  /// Something that a new file with those blocks would still lack, as in "it has ...".
  std::string uncopyable;
  HiddenColors hidden = {};
  bool has_separate_still = false;   ///< For viewers that do not animate.
  bool has_skipped_content = false;  ///< Varied colours in pixels that leave the canvas as it is.
};

/// Gives the frames of an animation or a video in order. Throws Error if it is damaged or cut off.
class FrameReader {
 public:
  virtual ~FrameReader() = default;

  virtual std::optional<RawFrame> next() = 0;
  /// 0 if it is not known.
  [[nodiscard]] virtual double share_read() const = 0;

  AnimationFacts facts;
};

using Frames = std::unique_ptr<FrameReader>;

/// Browsers show a frame without a delay for this long.
inline constexpr double kUnstatedDelay = 0.1;
inline constexpr const char* kTrailingBytes = "bytes after its end";

inline RawFrame frame_of(RawImage image, double seconds, std::optional<cv::Rect> changed = {}) {
  return {.seconds = seconds,
          .picture = [shown = std::move(image)] { return shown; },
          .changed = changed};
}

/// How long browsers show an animation's frame. They take a delay of up to 10 ms for none.
inline double get_shown_seconds(double stored_seconds, AnimationFacts& facts) {
  constexpr double kMaxIgnoredDelay = 0.0105;
  if (stored_seconds > kMaxIgnoredDelay) return stored_seconds;
  facts.uncopyable = "frames too short for browsers";
  return kUnstatedDelay;
}

/// A clip holds some twenty frames at once, so each may have only a share of `max_pixels`.
inline void check_frame_size(cv::Size size, const DecodeOptions& options) {
  constexpr std::uint64_t kFramesPerLimit = 10;
  constexpr std::uint64_t kAlwaysAllowed = 1 << 21;  // Full HD.
  const std::uint64_t limit = std::max(options.max_pixels / kFramesPerLimit, kAlwaysAllowed);
  if (cv::Size_<std::uint64_t>(size).area() <= limit) return;
  throw PixelLimitError(std::to_string(size.width) + " x " + std::to_string(size.height) +
                        " is over the limit of " + std::to_string(limit) +
                        " pixels for a frame; `max_pixels` raises it");
}

/// Players take video that does not name its matrix for BT.709 if it is HD, and else for BT.601.
inline bool is_high_definition(cv::Size size) { return size.width >= 1280 || size.height > 576; }

/// 1 for a ratio that is missing or absurd.
inline double pixel_aspect_of(double width, double height) {
  constexpr double kMostStretch = 10;
  return width < kMostStretch * height && height < kMostStretch * width ? width / height : 1;
}

struct VideoRequest {
  std::string path;
  DecodeOptions options;
  double start;  ///< The first frame may stand in for all before this time.
  int threads;
};

bool is_y4m(ByteView head);
Frames open_y4m(ByteStream stream, const DecodeOptions& options);
Frames open_video(const VideoRequest& request);

}  // namespace palettize
