#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "palettize/files.hpp"
#include "palettize/metrics.hpp"
#include "palettize/options.hpp"

#pragma GCC visibility push(default)
namespace palettize {

/// The most frames that are read of a clip. Together they may have kMaxClipPictures times the
/// pixels that `DecodeOptions::max_pixels` allows one.
inline constexpr std::size_t kMaxFrames = 100'000;
inline constexpr int kMaxClipPictures = 100;

/// For frames that have no times of their own.
inline constexpr double kUsualFps = 20;

struct Frame {
  cv::Mat pixels;  ///< As quantize() takes them. All of a clip's have one size.
  /// How long it is shown. If empty, `Options::fps` or kUsualFps decides.
  std::optional<double> seconds = {};
};

/// Gives one frame at a time, and then nothing.
using NextFrame = std::function<std::optional<Frame>()>;

/// Frames that are yet to be read. Those of a function or a pipe can be used only once.
class Clip {
 public:
  /// `next` is called on the thread that uses the clip, and may reuse its matrix.
  explicit Clip(NextFrame next);

  /// A video, a Y4M stream or an animation; or stills, in natural order (2 before 10) if they are a
  /// folder's, or distinct files in one. `-` is standard input. Errors name the file.
  static Clip from_files(const std::vector<std::filesystem::path>& paths,
                         const DecodeOptions& options = {});
  /// A Y4M stream or an animation, which must outlive the clip and what is made from it.
  static Clip from_bytes(ByteView file, const DecodeOptions& options = {});

  /// As sRGB BGRA, with the options for time, size and alpha applied.
  [[nodiscard]] NextFrame frames(const Options& options = {}) const;

  /// Those that it reads, in order.
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const;

  struct Source;
  /// For the library's own use.
  [[nodiscard]] const Source& source() const { return *source_; }

 private:
  explicit Clip(Source source);

  std::shared_ptr<const Source> source_;
};

/// Whether this is a GIF, PNG or WebP file with several frames that play. False if it is damaged.
bool is_animation(ByteView file);
/// The same for a regular file, of which it reads little.
bool is_animation(const std::filesystem::path& path);

/// Where a clip's lowest score is.
struct FramePosition {
  std::size_t index = 0;  ///< From 0, among the source's frames after any editing.
  double seconds = 0;     ///< When it starts.
};

struct Animation {
  cv::Size size;
  std::size_t frames = 0;
  double seconds = 0;
  int plays = 0;           ///< 0 is for ever.
  std::size_t colors = 0;  ///< The most entries that one frame shows.
  double mse = 0;          ///< As in Result, and a mean over the clip's frames.
  /// The mean and the worst frame's, where `quality`, `min_quality` or `max_bytes` called for them.
  std::optional<double> quality;
  std::optional<double> least_quality;
  FramePosition worst_frame;
  /// What `max_bytes` chose for the option of that name, if it had to lower it.
  std::optional<double> chosen_fps;
  std::optional<int> chosen_width;
  bool is_exact = false;  ///< No pixel or frame was changed, but as the options asked.
  std::vector<std::string> notes;

  std::uint64_t bytes = 0;
  /// The file, for an OutputFile. A large one waits in the temporary folder, under no name.
  Pieces pieces;
  [[nodiscard]] Bytes file() const;
};

/// An indexed animation in `options.format`. Start from Options::for_quantize(). Memory does not
/// grow with the number of frames, and the bytes do not depend on the thread count.
Animation animate(const Clip& clip, const Options& options);

struct ClipDifference {
  Difference mean;  ///< Over the original's frames.
  double least_quality = 0;
  FramePosition worst_frame;
  std::size_t frames = 0;
  std::vector<double> qualities;  ///< Of each frame.
};

/// Compares each of the original's frames with what the other shows halfway through it. Throws
/// Error if their sizes or their lengths differ.
ClipDifference compare(const Clip& original, const Clip& other);

}  // namespace palettize
#pragma GCC visibility pop
