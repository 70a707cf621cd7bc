#pragma once

#include <span>

namespace palettize {

/// The cost of a length that a format has no copies of.
inline constexpr float kNoSuchCopy = 1e6F;

/// What a format's compression charges, in bits, for copies of earlier bytes and where they lie.
struct TokenCosts {
  /// The rest is only for LZ77, as LzwDictionary says all there is to say of the other.
  enum class Scheme { lz77, lzw };
  Scheme scheme = Scheme::lz77;
  int window;                          ///< How far back a copy may reach, in bytes.
  int row_prefix;                      ///< The bytes before each row's labels.
  std::span<const float> length_bits;  ///< By a copy's length, up to the longest.
  float (*distance_bits)(int distance, int row_length);
  /// How many CopyGroups it takes to cover the places that are cheapest to name.
  int cheap_groups;
};

}  // namespace palettize
