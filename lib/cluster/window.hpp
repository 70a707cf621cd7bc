#pragma once

#include <span>
#include <vector>

#include "color/points.hpp"

namespace palettize {

/// Where a climb ended, and the weight inside its last window.
template <class Point>
struct Mode {
  Point position{};
  double weight = 0;
  int steps = 0;
};

/// Mean-shift's flat kernel: a ball that moves to the mean of the points inside it.
template <class Points>
class Window {
 public:
  using Point = typename Points::Point;

  Window(const Points& points, float radius) : points_(points), radius_(radius) {}

  /// Moves from `start` until the window settles, with scikit-learn's stopping rule.
  /// `visit(centre)` is called for each window on the way.
  template <class Visit>
  Mode<Point> climb(const Point& start, int max_steps, Visit visit) {
    constexpr float kSettledShare = 1e-3F;
    const float settled = kSettledShare * radius_;
    const Point still = points_.zero();
    Mode<Point> mode{start};
    while (mode.steps < max_steps) {
      list_blocks_near(mode.position);
      const Pull<Point> inside = points_.pull(blocks_, mode.position, radius_);
      mode.weight = inside.weight;
      if (inside.weight == 0) break;
      visit(mode.position);
      mode.position += inside.shift;
      ++mode.steps;
      if (squared_distance(inside.shift, still) < settled * settled) break;
    }
    return mode;
  }

  /// Blocks that hold every point of the window being visited.
  [[nodiscard]] std::span<const std::uint32_t> blocks() const { return blocks_; }

 private:
  // Most steps are short, so blocks are listed with a margin and the list kept for several.
  void list_blocks_near(const Point& centre) {
    constexpr float kMarginShare = 0.15F;
    constexpr float kRoundingSlack = 1.001F;
    const float margin = kMarginShare * radius_;
    if (is_anchored_ && squared_distance(centre, anchor_) <= margin * margin) return;
    anchor_ = centre;
    is_anchored_ = true;
    const float reach = (radius_ + margin) * (radius_ + margin) * kRoundingSlack;
    blocks_.clear();
    for (const auto& group : points_.groups()) {
      if (group.box.squared_gap(centre) > reach) continue;
      for (std::size_t block = group.first_block; block < group.end_block; ++block) {
        if (points_.blocks()[block].squared_gap(centre) <= reach)
          blocks_.push_back(static_cast<std::uint32_t>(block));
      }
    }
  }

  const Points& points_;
  float radius_;
  Point anchor_{};
  bool is_anchored_ = false;
  std::vector<std::uint32_t> blocks_;
};

}  // namespace palettize
