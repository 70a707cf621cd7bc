#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace palettize::lz {

inline constexpr int kLiterals = 256;

/// A copy, or with a distance of 0 the literal in `value`.
struct Token {
  std::uint16_t value;
  std::uint16_t distance;

  [[nodiscard]] std::size_t length() const { return distance == 0 ? 1 : value; }
  /// Numbers the literals, and after them the lengths.
  [[nodiscard]] int first_index() const { return value + (distance == 0 ? 0 : kLiterals); }
};

/// What each token costs with its extra bits, in steps of a bit.
struct PriceList {
  static constexpr int kLongest = 258;
  /// For a length that the format lacks.
  static constexpr std::uint32_t kNever = 1 << 14;

  static std::uint32_t steps(float bits) { return static_cast<std::uint32_t>(32 * bits); }

  std::array<std::uint32_t, kLiterals> literals;
  std::array<std::uint32_t, kLongest + 1> lengths;
  std::array<std::uint32_t, 40> distances;  ///< By symbol, from 0.
};

}  // namespace palettize::lz
