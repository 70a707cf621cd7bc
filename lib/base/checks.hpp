#pragma once

#include <optional>

#include "base/format_text.hpp"
#include "palettize/error.hpp"

namespace palettize {

inline constexpr double kMany = 1e6;
/// Beyond this the distance is the largest difference alone, and its power overflows.
inline constexpr double kMaxPower = 64;

inline void require(bool holds, std::string_view message) {
  if (!holds) throw UsageError(std::string(message));
}

template <class T>
void check_range(std::string_view name, std::optional<T> value, double least, double greatest) {
  if (value && !(static_cast<double>(*value) >= least && static_cast<double>(*value) <= greatest)) {
    throw UsageError(format_text("`{}` takes {:.10g} to {:.10g}, not {:.10g}", name, least,
                                 greatest, static_cast<double>(*value)));
  }
}

}  // namespace palettize
