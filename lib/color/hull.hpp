#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/vec4.hpp"

namespace palettize {

/// A point in the convex hull of some others, as a mixture of up to four of them.
struct Mixture {
  int count = 1;
  std::array<std::size_t, 4> members{};
  std::array<double, 4> shares{1};

  [[nodiscard]] Vec4 of(std::span<const Vec4> points) const {
    Vec4 total{};
    for (int i = 0; i < count; ++i) total += points[members[i]] * static_cast<float>(shares[i]);
    return total;
  }
};

/// The convex hull of at least one opaque point.
class Hull {
 public:
  explicit Hull(std::vector<Vec4> points);

  /// By Wolfe's "Finding the nearest point in a polytope" (1976). A `start` that is nearly right
  /// saves time.
  [[nodiscard]] Mixture nearest(Vec4 target, Mixture start = {}) const;

 private:
  [[nodiscard]] std::size_t farthest_along(Vec4 direction) const;
  [[nodiscard]] std::array<double, 4> unbounded_shares(Vec4 target, const Mixture& mixture) const;
  void settle(Vec4 target, Mixture& mixture) const;

  std::vector<Vec4> points_;
  std::vector<std::array<Vec4, 3>> fours_;  // The same, four to a vector and an axis at a time.
};

}  // namespace palettize
