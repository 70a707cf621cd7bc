#pragma once

// Short forms of convert_file().

#include <cstdint>
#include <optional>
#include <string>

#include "palettize/conversion.hpp"

#pragma GCC visibility push(default)
namespace palettize {

/// The smallest PNG or WebP found with the same pixels and profile, in true colour if need be. Of
/// `options`, only the format, effort and threads count. Throws Error if it would lose anything.
Bytes repack(ByteView file, const Options& options, const DecodeOptions& decode = {});

struct RewriteOptions {
  Options options = Options::for_quantize();
  bool strip_metadata = false;
  Bytes shared_mark = {};  ///< As in ConversionRequest.
  std::uint64_t max_pixels = DecodeOptions{}.max_pixels;
  bool lossless = false;  ///< Only repack.
};

struct Rewrite {
  Bytes file;  ///< Smaller than the original, or empty if that should be left alone.
  std::optional<Result> result;  ///< If `file` has fewer colours, and was not only repacked.
  cv::Mat pixels;                ///< What `result` was made from.
  std::string reason;            ///< Why there is no `result`, such as "it has 16 bits per sample".
  std::optional<Animation> animation = {};  ///< In place of `result`, for an animation.
};

/// convert_file() with Preserve::everything.
Rewrite rewrite_png(ByteView file, const RewriteOptions& options);
inline Rewrite rewrite_animation(ByteView file, const RewriteOptions& options) {
  return rewrite_png(file, options);
}

}  // namespace palettize
#pragma GCC visibility pop
