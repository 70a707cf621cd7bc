#pragma once

#include "palettize/conversion.hpp"
#include "palettize/metrics.hpp"

namespace palettize {

/// A copy that fits within `max_side` pixels each way, with no colour under alpha 0.
cv::Mat make_preview(const cv::Mat& pixels, int max_side = INT32_MAX);

/// Whether a file holds content that no viewer shows, such as varied colours under alpha 0.
bool has_hidden_content(ByteView file, const DecodeOptions& options);

/// Each pixel's root mean squared error over its channels, as CV_32FC1. Throws as compare() does.
cv::Mat pixel_errors(const cv::Mat& original, const cv::Mat& other);

/// How many colours an 8-bit image has, or nothing if more than `most`. Invisible pixels are one.
std::optional<std::size_t> count_distinct_colors(const cv::Mat& pixels, std::size_t most);

/// An input and the output that an earlier conversion wrote, measured as that conversion did.
struct Remeasurement {
  Image before;  ///< For an animation, the first frames.
  Image after;
  std::optional<Difference> difference;  ///< Empty for an animation whose timing was changed.
};
Remeasurement remeasure(ByteView input, ByteView output, const Options& options);

/// What a file has to do with a palette that is shared in place.
struct SharedPalettePart {
  cv::Mat pixels;                ///< To build it from. Empty if the file would not take it.
  std::optional<Palette> taken;  ///< If the file bears `shared_mark`.
};
SharedPalettePart get_shared_palette_part(ByteView file, const ConversionRequest& request);

/// False for the frames of a pipe or a function.
bool can_replay(const Clip& clip);
/// The frames of such a clip that `made`, which is `file`, was measured against.
NextFrame read_reference_frames(const Clip& clip, const Options& options, const Animation& made,
                                ByteView file);

/// One of an original's frames, and what another clip shows halfway through it.
struct FramePair {
  cv::Mat original;
  cv::Mat other;
  double seconds;  ///< How long the original's lasts.
};
/// Calls `visit` for each until it returns false. Returns how long `other` lasts.
double pair_frames(const NextFrame& original, const NextFrame& other,
                   const std::function<bool(const FramePair&)>& visit);

}  // namespace palettize
