#pragma once

// Lossless WebP's distances (RFC 9649, 3.6.2.2), and the bits that the parse is charged for its
// tokens.

#include <algorithm>
#include <array>
#include <tuple>

#include "codec/lz/deflate_costs.hpp"

namespace palettize {

/// The nearest places have short codes of their own. The others' codes follow.
struct NearPlace {
  int left;
  int up;
};
inline constexpr int kNearRows = 7;
inline constexpr int kNearColumns = 8;

/// By code, from 1.
inline constexpr auto kNearPlaces = [] {
  std::array<NearPlace, kNearColumns + kNearRows * 2 * kNearColumns> places{};
  std::size_t count = 0;
  for (int up = 0; up <= kNearRows; ++up) {
    for (int left = up == 0 ? 1 : 1 - kNearColumns; left <= kNearColumns; ++left)
      places[count++] = {left, up};
  }
  const auto rank = [](NearPlace p) {
    return std::tuple(p.left * p.left + p.up * p.up, p.left * p.left, -p.left);
  };
  std::sort(places.begin(), places.end(),
            [&](NearPlace a, NearPlace b) { return rank(a) < rank(b); });
  return places;
}();
inline constexpr int kNearCodes = kNearPlaces.size();

inline constexpr auto kWebpLengthBits = [] {
  constexpr float kSymbolBits = 3.5F;
  std::array<float, kMaxMatch + 1> bits{};
  for (int length = 1; length <= kMaxMatch; ++length)
    bits[length] = kSymbolBits + extra_bits(length - 1, 1);
  return bits;
}();

inline float webp_distance_bits(int distance, int row_length) {
  constexpr float kNearSymbolBits = 5;
  constexpr float kFarSymbolBits = 4.5F;
  const auto* near = std::ranges::find(kNearPlaces, distance,
                                       [&](NearPlace p) { return p.up * row_length + p.left; });
  return near == kNearPlaces.end()
             ? kFarSymbolBits + extra_bits(distance + kNearCodes - 1, 1)
             : kNearSymbolBits + extra_bits(static_cast<int>(near - kNearPlaces.begin()), 1);
}

/// The format's window is far wider, but places that far up are too dear to pay.
inline constexpr TokenCosts kWebpCosts{.window = kDeflateWindow,
                                       .row_prefix = 0,
                                       .length_bits = kWebpLengthBits,
                                       .distance_bits = webp_distance_bits,
                                       .cheap_groups = kNearRows + 1};

}  // namespace palettize
