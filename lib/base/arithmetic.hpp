#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace palettize {

template <class T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return divide_up(value, multiple) * multiple;
}

/// From 0 at `low` or below to 1 at `high` or above, on a logarithmic scale.
inline double get_log_fraction(double value, double low, double high) {
  return std::clamp(std::log(value / low) / std::log(high / low), 0.0, 1.0);
}

}  // namespace palettize
