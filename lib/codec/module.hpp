#pragma once

#include <span>
#include <string>

#include "base/parallel.hpp"
#include "codec/format.hpp"

namespace palettize {

/// A format's code whose library is loaded on first use, so that PNG and JPEG jobs do not wait for
/// it. Each module.cpp defines `palettize_module`, with the functions that it has.
struct Module {
  cv::Size (*probe)(const DecodeRequest& request) = nullptr;
  RawImage (*read)(const DecodeRequest& request) = nullptr;
  std::optional<Samples> (*read_samples)(const DecodeRequest& request) = nullptr;
  Bytes (*write_samples)(const Samples& samples) = nullptr;
  bool (*is_animation)(ByteStream stream) = nullptr;
  Frames (*open_frames)(ByteStream stream, const DecodeOptions& options) = nullptr;
  Frames (*open_video)(const VideoRequest& request) = nullptr;
  /// `labels` are 8-bit.
  Bytes (*write_indexed)(const cv::Mat& labels, std::span<const Color> palette,
                         Effort effort) = nullptr;
  Bytes (*write_lossless)(const cv::Mat& pixels, Effort effort) = nullptr;  ///< BGR or BGRA.
  Bytes (*write_picture)(const cv::Mat& pixels, const std::string& extension) = nullptr;
  bool (*can_write)(const std::string& extension) = nullptr;
};

const Module& load_module(const FileFormat& format);

template <const FileFormat& kFormat>
cv::Size probe_in_module(const DecodeRequest& request) {
  return load_module(kFormat).probe(request);
}

template <const FileFormat& kFormat>
RawImage read_in_module(const DecodeRequest& request) {
  DecodeRequest threaded = request;
  threaded.threads = thread_limit();
  return load_module(kFormat).read(threaded);
}

}  // namespace palettize

extern "C" [[gnu::visibility("default")]] const palettize::Module palettize_module;
