#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

namespace palettize::lz {

inline std::uint64_t word_at(const std::uint8_t* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// How many bytes agree, up to `most`, given that the first `length` do.
inline int common_length(const std::uint8_t* a, const std::uint8_t* b, int length, int most) {
  constexpr int kWord = sizeof(std::uint64_t);
  for (; length + kWord <= most; length += kWord) {
    if (const std::uint64_t change = word_at(a + length) ^ word_at(b + length); change != 0)
      return length + std::countr_zero(change) / 8;
  }
  while (length < most && a[length] == b[length]) ++length;
  return length;
}

}  // namespace palettize::lz
