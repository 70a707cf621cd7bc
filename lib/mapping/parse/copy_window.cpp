#include "mapping/parse/copy_window.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace palettize {
namespace {

constexpr int kMostRows = 64;

// The places that cost least to name and look most alike, the best first, so that their cost cuts
// the others short.
std::vector<CopyGroup> nearest_groups(const TokenCosts& costs, int row_length, int pixels_per_byte,
                                      int count) {
  // What each doubling of the way to a place is worth in bits, as it looks less alike.
  constexpr float kBitsPerDoubling = 1.5F;
  constexpr int kRowSpacing = 3;  // A row up counts as so many pixels aside.
  constexpr int kSize = CopyGroup::kSize;
  const int across = std::clamp(row_length / kSize, 1, count);
  std::vector<std::pair<float, int>> places;  // How dear, and the farthest distance.
  const auto add = [&](int up, int left) {
    const int farthest = up * row_length + left + kSize / 2;
    if (farthest > costs.window) return;
    const auto way = static_cast<float>(std::hypot(left * pixels_per_byte, up * kRowSpacing));
    places.emplace_back(
        costs.distance_bits(farthest - kSize / 2, row_length) + kBitsPerDoubling * std::log2(way),
        farthest);
  };
  for (int side = 0; side < across / 2; ++side) add(0, side * kSize + kSize / 2);
  for (int up = 1; up <= std::min(count, kMostRows) && (up - 1) * row_length <= costs.window;
       ++up) {
    for (int side = -across / 2; side < across - across / 2; ++side) add(up, side * kSize);
  }
  std::vector<CopyGroup> groups(std::min<std::size_t>(count, places.size()));
  std::ranges::partial_sort(places, places.begin() + std::ssize(groups));
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const int farthest = groups[i].farthest = places[i].second;
    for (int lane = 0; lane < kSize; ++lane)
      groups[i].distance_bits[lane] =
          lane < farthest ? costs.distance_bits(farthest - lane, row_length) : kForbidden;
  }
  return groups;
}

std::size_t reach_of(std::span<const CopyGroup> groups) {
  int reach = 0;
  for (const CopyGroup& group : groups) reach = std::max(reach, group.farthest);
  return reach;
}

}  // namespace

CopyWindow::CopyWindow(const CentreSet& centres, const TokenCosts& costs, int depth, int row_bytes,
                       int groups, bool keeps_all)
    : centres_(centres),
      depth_(depth),
      row_prefix_(costs.row_prefix),
      pixels_per_byte_(8 / depth),
      groups_(nearest_groups(costs, row_bytes + costs.row_prefix, pixels_per_byte_, groups)),
      reach_(keeps_all ? costs.window : reach_of(groups_)),
      row_room_(row_bytes + costs.row_prefix + CopyGroup::kSize),
      capacity_(2 * (reach_ + row_room_)),
      next_(reach_),
      bytes_(capacity_),
      planes_(capacity_ * kAxes * pixels_per_byte_, kForbidden) {}

void CopyWindow::start_row() {
  if (next_ + row_room_ > capacity_) {
    std::copy_n(&bytes_[next_ - reach_], reach_, bytes_.data());
    for (std::size_t first = 0; first < planes_.size(); first += capacity_) {
      float* plane = &planes_[first];
      std::fill(std::copy_n(plane + next_ - reach_, reach_, plane), plane + capacity_, kForbidden);
    }
    discarded_ += std::exchange(next_, reach_) - reach_;
  }
  if (row_prefix_ > 0)
    push(0, row_prefix_);  // PNG's "no filter", which a copy may take for labels.
}

void CopyWindow::push(std::uint8_t byte, int count) {
  float* shown = &planes_[next_];
  for (int pixel = 0; pixel < pixels_per_byte_; ++pixel) {
    const Vec4 color = centres_[label_in(byte, pixel)];
    for (int axis = 0; axis < kAxes; ++axis, shown += capacity_)
      std::fill_n(shown, count, color[axis]);
  }
  std::fill_n(&bytes_[next_], count, byte);
  next_ += count;
}

}  // namespace palettize
