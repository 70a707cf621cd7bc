#pragma once

#include "image/raw_image.hpp"

namespace palettize {

/// Labels are never quantized, so their rows need only fit an int, with padding.
inline constexpr std::uint64_t kMaxLabelSide = 1 << 27;

struct DecodeRequest {
  ByteView data;
  DecodeOptions options;
  /// A row's buffers take hundreds of bytes a pixel. This is libpng's limit too.
  std::uint64_t max_side = 1'000'000;
  std::span<std::uint8_t> writable;  ///< The same bytes as `data`, if they may be changed.
  int threads = 1;                   ///< For a library that starts its own.

  /// To be called before any allocation that depends on the size.
  [[nodiscard]] cv::Size checked_size(std::uint64_t width, std::uint64_t height) const {
    const std::string size = std::to_string(width) + " x " + std::to_string(height);
    if (width == 0 || height == 0) fail_damaged("its size is " + size);
    if (width > options.max_pixels / height) {
      throw PixelLimitError(size + " is over the limit of " + std::to_string(options.max_pixels) +
                            " pixels; `max_pixels` raises it");
    }
    if (std::max(width, height) > max_side)
      throw Error(size + " is over the limit of " + std::to_string(max_side) + " pixels a side");
    // A few bytes can declare a vast blank canvas. No PNG packs its pixels this tightly.
    constexpr std::uint64_t kMostPixelsPerByte = 1 << 14;
    constexpr std::uint64_t kShareAlwaysAllowed = 16;
    if (!data.empty() &&
        (width * height - std::min(width * height, options.max_pixels / kShareAlwaysAllowed)) /
                kMostPixelsPerByte >
            data.size()) {
      throw PixelLimitError(size + " is over the limit for a file of " +
                            std::to_string(data.size()) + " bytes; `max_pixels` raises it");
    }
    // Readers multiply sizes freely, by up to 16 channels of 8 bytes.
    constexpr std::uint64_t kMostBytesPerPixel = 128;
    if (width * height > SIZE_MAX / kMostBytesPerPixel)
      throw Error(size + " is more than this system can address");
    return {static_cast<int>(width), static_cast<int>(height)};
  }

  /// Which of a file's frames to read.
  [[nodiscard]] std::size_t chosen_frame(std::size_t frames) const {
    if (frames == 0) fail_damaged("it holds no picture");
    if (options.frame ? static_cast<std::size_t>(*options.frame) < frames : frames == 1) {
      return options.frame.value_or(0);
    }
    throw Error("the file has " + std::to_string(frames) +
                    (frames == 1 ? " frame" : " frames or pages") +
                    "; `frame` N picks one, from 0 to " + std::to_string(frames - 1),
                ErrorCode::several_frames);
  }
};

}  // namespace palettize
