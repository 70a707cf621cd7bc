#pragma once

// WebP's RIFF container, as RFC 9649 describes it.

#include <span>
#include <string_view>
#include <vector>

#include "codec/frame_reader.hpp"

namespace palettize {

struct RiffChunk {
  std::string_view type;
  ByteView data;
};

std::vector<RiffChunk> read_webp_chunks(ByteView file);
std::vector<RiffChunk> split_riff_chunks(ByteView bytes);
void add_riff_chunk(Bytes& out, const RiffChunk& chunk);

bool is_animated_webp(ByteStream stream);
Frames open_animated_webp(ByteStream stream, const DecodeOptions& options);

/// In the first byte of VP8X, and the last of an ANMF chunk's fields.
inline constexpr unsigned kWebpAnimates = 2;
inline constexpr unsigned kWebpFrameIsCleared = 1;
inline constexpr unsigned kWebpFrameReplaces = 2;

/// The data of a still picture's VP8X chunk.
Bytes extended_webp_header(cv::Size size, bool has_alpha);

/// The flags of a VP8X chunk are set to say which metadata follows.
Bytes write_webp_chunks(std::span<const RiffChunk> chunks);

}  // namespace palettize
