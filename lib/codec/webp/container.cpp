#include "codec/webp/container.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/byte_reader.hpp"

namespace palettize {
namespace {

std::uint8_t with_metadata_flags(unsigned flags, std::span<const RiffChunk> chunks) {
  for (const auto& [type, flag] : {std::pair{"XMP ", 0x04U}, {"EXIF", 0x08U}, {"ICCP", 0x20U}})
    flags = std::ranges::count(chunks, type, &RiffChunk::type) > 0 ? flags | flag : flags & ~flag;
  return static_cast<std::uint8_t>(flags);
}

}  // namespace

std::vector<RiffChunk> read_webp_chunks(ByteView file) {
  ByteReader header(file, Endian::little);
  header.take(4);
  ByteReader reader(header.take(header.u32()), Endian::little);
  reader.take(4);
  return split_riff_chunks(reader.rest());
}

std::vector<RiffChunk> split_riff_chunks(ByteView bytes) {
  ByteReader reader(bytes, Endian::little);
  std::vector<RiffChunk> chunks;
  while (!reader.rest().empty()) {
    chunks.push_back({as_text(reader.take(4)), reader.take(reader.u32())});
    reader.take(std::min(chunks.back().data.size() % 2, reader.rest().size()));
  }
  return chunks;
}

void add_riff_chunk(Bytes& out, const RiffChunk& chunk) {
  append(out, as_bytes(chunk.type));
  append_little_endian(out, chunk.data.size());
  append(out, chunk.data);
  out.resize(out.size() + chunk.data.size() % 2);
}

Bytes extended_webp_header(cv::Size size, bool has_alpha) {
  constexpr std::size_t kAlphaFlag = 0x10;
  Bytes header;
  append_little_endian(header, has_alpha ? kAlphaFlag : 0);
  for (const int side : {size.width, size.height}) append_little_endian(header, side - 1, 24);
  return header;
}

Bytes write_webp_chunks(std::span<const RiffChunk> chunks) {
  Bytes body{'W', 'E', 'B', 'P'};
  for (const RiffChunk& chunk : chunks) {
    add_riff_chunk(body, chunk);
    if (chunk.type == "VP8X" && !chunk.data.empty()) {
      std::uint8_t& flags = body[body.size() - round_up(chunk.data.size(), 2)];
      flags = with_metadata_flags(flags, chunks);
    }
  }
  Bytes file{'R', 'I', 'F', 'F'};
  append_little_endian(file, body.size());
  append(file, body);
  return file;
}

}  // namespace palettize
