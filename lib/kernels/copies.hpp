#pragma once

// The kernels' part in the lossy parse, and in finding its copies again. Costs are in bits.

#include <array>
#include <cstddef>
#include <span>

#include "kernels/vec4.hpp"

namespace palettize {

/// What the parse needs to know of one pixel.
struct PixelGoal {
  Vec4 target;  ///< Its colour, plus the error that it takes from the row above.
  Vec4 carry;   ///< The share of the error on its left that it takes.
  Vec4 weight;  ///< Bits per squared error; the same for the second and third axes.

  [[nodiscard]] Vec4 error(Vec4 left_error, Vec4 shown) const {
    return target + left_error * carry - shown;
  }
  [[nodiscard]] float cost(Vec4 blurred_error) const {
    return sum(blurred_error * blurred_error * weight);
  }
};

/// A copy of earlier bytes, or with no distance, one literal byte.
struct Step {
  /// Its cost, less the expected costs of its bytes.
  float excess;
  int length = 1;
  int distance = 0;
};

/// Neighbouring places to copy from, which are tried together.
struct CopyGroup {
  static constexpr int kSize = 16;

  std::array<float, kSize> distance_bits;  ///< From the farthest.
  int farthest;                            ///< In bytes.
};

/// The colours of the bytes so far, as a plane for each axis of each of a byte's pixels.
struct ShownPlanes {
  const float* next;  ///< The first plane, at the byte to be chosen.
  std::size_t stride;
  int pixels_per_byte;
  bool has_alpha;
};

/// The longest exact copy from the nearest rows above, up to kCopyAboveReach bytes to either side.
struct CopyAbove {
  std::uint16_t length;  ///< Counts up to 255.
  std::uint16_t distance;
};
inline constexpr int kCopyAboveRows = 3;
inline constexpr int kCopyAboveReach = CopyGroup::kSize / 2;

/// The lightness of the pixel before an edge, and of those from the edge on.
using Signature = std::array<std::uint8_t, 8>;
inline constexpr int kSimilarCount = 8;
inline constexpr int kSignaturePadding = 64;

struct SignatureSearch {
  const std::uint8_t* planes;  ///< One for each pixel of `count` signatures, and the padding.
  std::size_t stride;
  std::size_t count;
  Signature signature;
  bool ignores_first;
};

struct CopySearch {
  const PixelGoal* goals;       ///< From the copy's first pixel on.
  const float* expected_costs;  ///< What each byte is expected to cost, likewise.
  /// A copy that has fallen this far behind the best so far is not extended.
  float slack;
  Vec4 left_error;
  ShownPlanes shown;
  std::span<const CopyGroup> groups;
  int shortest;
  std::span<const float> length_bits;  ///< By length, up to the longest that fits.
  /// If not null, what each pixel shows in place of the colour with `leaving_alpha`.
  const Vec4* kept = nullptr;
  float leaving_alpha = 0;
};

}  // namespace palettize
