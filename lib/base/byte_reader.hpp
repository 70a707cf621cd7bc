#pragma once

#include <cstdint>
#include <string_view>

#include "palettize/error.hpp"
#include "palettize/image.hpp"

namespace palettize {

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline ByteView as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline void append(Bytes& out, ByteView bytes) {
  out.insert(out.end(), bytes.begin(), bytes.end());
}

inline void append_big_endian(Bytes& out, std::uint32_t value) {
  for (int shift = 24; shift >= 0; shift -= 8)
    out.push_back(static_cast<std::uint8_t>(value >> shift));
}

inline void append_little_endian(Bytes& out, std::uint64_t value, int bits = 32) {
  for (int shift = 0; shift < bits; shift += 8)
    out.push_back(static_cast<std::uint8_t>(value >> shift));
}

[[noreturn]] inline void fail_cut_off() {
  throw Error("the file is cut off (truncated)", ErrorCode::cut_off);
}

[[noreturn]] inline void fail_damaged(std::string_view cause) {
  throw Error("the file is damaged: " + std::string(cause), ErrorCode::damaged);
}

/// Whether `size` bytes from `offset` on are all in `data`. No sum is formed that could overflow.
inline bool lies_within(std::uint64_t offset, std::uint64_t size, ByteView data) {
  return offset <= data.size() && size <= data.size() - offset;
}

enum class Endian { big, little };

/// Reads fields in order, and reports a cut-off file instead of passing the end.
class ByteReader {
 public:
  ByteReader(ByteView data, Endian endian) : data_(data), endian_(endian) {}

  [[nodiscard]] ByteView rest() const { return data_.subspan(position_); }

  void seek(std::uint64_t position) {
    if (position > data_.size()) fail_cut_off();
    position_ = static_cast<std::size_t>(position);
  }

  ByteView take(std::uint64_t count) {
    if (count > rest().size()) fail_cut_off();
    const ByteView taken = rest().first(static_cast<std::size_t>(count));
    position_ += taken.size();
    return taken;
  }

  /// An unsigned number of up to 8 bytes.
  std::uint64_t number(std::size_t size) {
    const ByteView bytes = take(size);
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < size; ++i) {
      value = value << 8U | bytes[endian_ == Endian::big ? i : size - 1 - i];
    }
    return value;
  }
  std::uint8_t u8() { return take(1)[0]; }
  std::uint16_t u16() { return static_cast<std::uint16_t>(number(2)); }
  std::uint32_t u32() { return static_cast<std::uint32_t>(number(4)); }

 private:
  ByteView data_;
  Endian endian_;
  std::size_t position_ = 0;
};

/// Sample `index` of a row of 1-, 2-, 4- or 8-bit samples, the first in the high bits.
inline std::uint8_t packed_sample(const std::uint8_t* row, std::size_t index, int bits) {
  const std::size_t bit = index * bits;
  return static_cast<std::uint8_t>(row[bit / 8] >> (8 - bits - bit % 8) & ((1U << bits) - 1));
}

}  // namespace palettize
