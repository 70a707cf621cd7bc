#pragma once

// The bits that the parse is charged for deflate's tokens: the exact extra bits, and symbol lengths
// typical of photographs. Lengths learnt from an earlier pass give larger files, as they favour
// what is common until there is little variety left to copy from.

#include <algorithm>
#include <array>

#include "codec/lz/prefix_code.hpp"
#include "image/token_costs.hpp"

namespace palettize {

// From RFC 1951.
inline constexpr int kMinMatch = 3;
inline constexpr int kMaxMatch = 258;
inline constexpr int kDeflateWindow = 32768;

constexpr float extra_bits(int value, int split) {
  return static_cast<float>(lz::graded(value, split).extra_bits);
}

inline constexpr auto kLengthBits = [] {
  constexpr float kSymbolBits = 4.5F;
  std::array<float, kMaxMatch + 1> bits{};
  for (int length = 0; length <= kMaxMatch; ++length)
    bits[length] =
        length < kMinMatch ? kNoSuchCopy : kSymbolBits + extra_bits(length - kMinMatch, 2);
  return bits;
}();

constexpr float distance_bits(int distance, int row_length) {
  constexpr float kSymbolBits = 2.5F;
  constexpr float kRareSymbolBits = 6;  // For the many symbols between a run and the row above.
  return (distance > 1 && distance < row_length / 2 ? kRareSymbolBits : kSymbolBits) +
         extra_bits(distance - 1, 1);
}

inline constexpr TokenCosts kDeflateCosts{.window = kDeflateWindow,
                                          .row_prefix = 1,
                                          .length_bits = kLengthBits,
                                          .distance_bits = distance_bits,
                                          .cheap_groups = 3};

}  // namespace palettize
