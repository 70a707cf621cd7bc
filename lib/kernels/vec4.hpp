#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/arithmetic.hpp"

namespace palettize {

/// A point in a working space: three colour axes, then alpha, which is 0 for opaque colours.
using Vec4 = float __attribute__((vector_size(16)));

inline constexpr int kAxes = 4;
inline constexpr int kAlphaAxis = 3;

inline Vec4 splat(float value) { return Vec4{value, value, value, value}; }
inline float sum(Vec4 v) { return (v[0] + v[1]) + (v[2] + v[3]); }
inline float squared_length(Vec4 v) { return sum(v * v); }
inline float squared_distance(Vec4 a, Vec4 b) { return squared_length(a - b); }
inline Vec4 lower(Vec4 a, Vec4 b) { return a < b ? a : b; }
inline Vec4 upper(Vec4 a, Vec4 b) { return a > b ? a : b; }
inline bool same_bits(Vec4 a, Vec4 b) {
  using Halves = std::array<std::uint64_t, 2>;
  return std::bit_cast<Halves>(a) == std::bit_cast<Halves>(b);
}
inline bool is_opaque(Vec4 point) { return point[kAlphaAxis] == 0; }
inline void take_alpha(Vec4& to, Vec4 from) { to[kAlphaAxis] = from[kAlphaAxis]; }

struct Box {
  Vec4 low;
  Vec4 high;

  void include(Vec4 point) {
    low = lower(low, point);
    high = upper(high, point);
  }

  /// The squared distance from a point to the nearest place in the box.
  [[nodiscard]] float squared_gap(Vec4 point) const {
    return squared_length(point - lower(upper(point, low), high));
  }
  /// The least and the greatest squared distance between places in two boxes.
  [[nodiscard]] float squared_gap(const Box& other) const {
    return squared_length(upper(upper(low - other.high, other.low - high), Vec4{}));
  }
  [[nodiscard]] float squared_span(const Box& other) const {
    return squared_length(upper(high - other.low, other.high - low));
  }
};

}  // namespace palettize
