#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "color/hull.hpp"
#include "color/space.hpp"

namespace palettize {

/// Moves each opaque colour to about the nearest one that a palette can mix, giving up
/// colourfulness before lightness. The entries themselves stay.
class GamutMap {
 public:
  /// Some entry is opaque.
  /// `flat` has the colours that fill areas, the largest first.
  GamutMap(const Space& space, std::span<const Color> palette, std::span<const Color> flat);

  /// `points` are those of `colors`. May be called from several threads.
  void move(std::span<const Color> colors, Vec4* points) const;

 private:
  // Whole levels along three axes, or 0 until they are needed. Threads that race find the same.
  using Moves = std::vector<std::atomic<std::uint32_t>>;

  [[nodiscard]] Vec4 stressed(Vec4 point) const;
  [[nodiscard]] float lightness(Color color) const;
  [[nodiscard]] Vec4 solve(Color color) const;
  [[nodiscard]] Vec4 node_move(const std::array<int, 3>& node) const;
  [[nodiscard]] Vec4 cell_move(Color color) const;

  const Space& space_;
  Vec4 towards_white_;         // One level along the greys.
  Vec4 luma_;                  // Its product with a change is roughly that of lightness, in levels.
  std::vector<Vec4> entries_;  // The opaque ones.
  Hull hull_;
  mutable Moves nodes_;  // Solved for, on a grid over the 8-bit colours.
  mutable Moves cells_;  // Twice as fine, and interpolated.
};

}  // namespace palettize
