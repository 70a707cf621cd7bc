#pragma once

#include <cstdint>

namespace palettize {

/// Packs samples of 1, 2, 4 or 8 bits, the first in the high bits, and fills up the last byte.
void pack_samples(const std::uint8_t* in, int count, int depth, std::uint8_t* out);

}  // namespace palettize
