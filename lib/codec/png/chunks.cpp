#include "base/format_text.hpp"
#include "codec/decode_request.hpp"
#include "codec/png/deflate.hpp"
#include "codec/png/png.hpp"

namespace palettize {
namespace {

bool is_letter(char c) { return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z'); }

}  // namespace

void add_chunk(Bytes& file, std::string_view type, ByteView data) {
  append_big_endian(file, static_cast<std::uint32_t>(data.size()));
  append(file, as_bytes(type));
  append(file, data);
  append_big_endian(file, checksum(data, checksum(as_bytes(type))));
}

Bytes inflate_metadata(ByteView stream) {
  constexpr std::size_t kUsualSize = 1 << 14;
  for (std::size_t room = kUsualSize; room <= kMaxMetadataBytes; room *= 4) {
    Bytes data(room);
    const std::size_t size = zlib_decompress(stream, data).value_or(0);
    if (size > room) continue;
    data.resize(size);
    return data;
  }
  fail_metadata_limit();
}

PngChunks::PngChunks(ByteView file) {
  constexpr std::size_t kFieldSize = 4;
  ByteReader reader(file, Endian::big);
  reader.take(kPngSignature.size());
  for (trailer = reader.rest(); trailer.size() >= 3 * kFieldSize; trailer = reader.rest()) {
    const std::size_t length = reader.u32();
    if (length > trailer.size() - 3 * kFieldSize) return;
    const ByteView body = reader.take(kFieldSize + length);
    const PngChunk chunk{std::string(as_text(body.first(kFieldSize))), body.subspan(kFieldSize),
                         trailer.first(length + 3 * kFieldSize)};
    const std::uint32_t crc = reader.u32();
    if (chunk.type == "IEND") trailer = reader.rest();
    whole = chunk.type == "IEND" || !std::ranges::all_of(chunk.type, is_letter);
    if (whole) return;
    stored.push_back(chunk);
    if (crc == checksum(body)) {
      list.push_back(chunk);
    } else if (chunk.holds_picture()) {
      fail_damaged(format_text("its {} chunk has a wrong checksum", chunk.type));
    }
  }
}

std::optional<ByteView> PngChunks::find(std::string_view type) const {
  const auto found = std::ranges::find(list, type, &PngChunk::type);
  return found == list.end() ? std::nullopt : std::optional(found->data);
}

std::optional<std::string_view> PngChunks::text(std::string_view keyword) const {
  for (const PngChunk& chunk : list) {
    const std::string_view body = as_text(chunk.data);
    if (chunk.type == "tEXt" && body.find('\0') == keyword.size() && body.starts_with(keyword)) {
      return body.substr(keyword.size() + 1);
    }
  }
  return std::nullopt;
}

}  // namespace palettize
