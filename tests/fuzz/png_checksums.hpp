#pragma once

#include "codec/png/deflate.hpp"

namespace palettize {

/// Without right checksums, a mutated PNG would never get past its chunk list.
inline void mend_checksums(Bytes& png) {
  for (std::size_t at = 8; at + 12 <= png.size();) {
    std::size_t length = 0;
    for (std::size_t i = 0; i < 4; ++i) length = length << 8U | png[at + i];
    if (at + 12 + length > png.size()) return;
    const std::uint32_t crc = checksum(ByteView(png).subspan(at + 4, length + 4));
    at += length + 12;
    for (std::size_t i = 0; i < 4; ++i) png[at - 1 - i] = static_cast<std::uint8_t>(crc >> (8 * i));
  }
}

}  // namespace palettize
