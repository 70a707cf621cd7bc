#include "color/hull.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

namespace palettize {

Hull::Hull(std::vector<Vec4> points)
    : points_(std::move(points)), fours_(divide_up<std::size_t>(points_.size(), 4)) {
  for (std::size_t i = 0; i < 4 * fours_.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis)
      fours_[i / 4][axis][i % 4] = points_[i % points_.size()][axis];
  }
}

std::size_t Hull::farthest_along(Vec4 direction) const {
  Vec4 best = splat(-HUGE_VALF);
  Vec4 best_places{};
  Vec4 places{0, 1, 2, 3};
  for (const auto& [x, y, z] : fours_) {
    const Vec4 reach = x * direction[0] + y * direction[1] + z * direction[2];
    best_places = upper(best_places, reach > best ? places : Vec4{});
    best = upper(best, reach);
    places += 4;
  }
  int lane = 0;
  for (int other = 1; other < 4; ++other) lane = best[other] > best[lane] ? other : lane;
  return static_cast<std::size_t>(best_places[lane]) % points_.size();
}

// The shares, perhaps negative, of the point nearest to `target` on the members' line or plane.
std::array<double, 4> Hull::unbounded_shares(Vec4 target, const Mixture& mixture) const {
  const auto from_first = [&](Vec4 point) {
    point -= points_[mixture.members[0]];
    return cv::Vec3d(point[0], point[1], point[2]);
  };
  std::array<cv::Vec3d, 3> edges;
  cv::Matx33d products = cv::Matx33d::eye();
  cv::Vec3d pull;
  for (int i = 0; i + 1 < mixture.count; ++i) {
    edges[i] = from_first(points_[mixture.members[i + 1]]);
    pull[i] = edges[i].dot(from_first(target));
    for (int j = 0; j <= i; ++j) products(i, j) = products(j, i) = edges[i].dot(edges[j]);
  }
  const cv::Vec3d along = products.solve(pull, cv::DECOMP_LU);
  return {1 - along[0] - along[1] - along[2], along[0], along[1], along[2]};
}

// Moves to the best mixture of the same members, and drops each whose share runs out on the way.
void Hull::settle(Vec4 target, Mixture& mixture) const {
  while (mixture.count > 1) {
    const std::array<double, 4> best = unbounded_shares(target, mixture);
    double way = 1;
    int spent = -1;
    for (int i = 0; i < mixture.count; ++i) {
      if (best[i] >= 0 || mixture.shares[i] > way * (mixture.shares[i] - best[i])) continue;
      way = mixture.shares[i] / (mixture.shares[i] - best[i]);
      spent = i;
    }
    for (int i = 0; i < mixture.count; ++i)
      mixture.shares[i] += way * (best[i] - mixture.shares[i]);
    if (spent < 0) return;
    --mixture.count;
    mixture.members[spent] = mixture.members[mixture.count];
    mixture.shares[spent] = mixture.shares[mixture.count];
  }
}

Mixture Hull::nearest(Vec4 target, Mixture start) const {
  constexpr int kMostRounds = 32;
  constexpr float kLeastProgress = 0.1F;  // In squared levels; above what rounding leaves.
  Mixture mixture = start;
  settle(target, mixture);
  for (int round = 0; round < kMostRounds && mixture.count < 4; ++round) {
    const Vec4 here = mixture.of(points_);
    const std::size_t farthest = farthest_along(target - here);
    if (sum((points_[farthest] - here) * (target - here)) < kLeastProgress) break;
    mixture.members[mixture.count] = farthest;
    mixture.shares[mixture.count++] = 0;
    settle(target, mixture);
  }
  return mixture;
}

}  // namespace palettize
