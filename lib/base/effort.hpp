#pragma once

#include "palettize/options.hpp"

namespace palettize {

template <class T>
constexpr T by_effort(Effort effort, T fast, T normal, T max) {
  return effort == Effort::fast ? fast : effort == Effort::normal ? normal : max;
}

}  // namespace palettize
