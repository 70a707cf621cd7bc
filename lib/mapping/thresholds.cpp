#include "mapping/thresholds.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/random.hpp"

namespace palettize {
namespace {

constexpr int kNoiseSide = 64;
constexpr int kPlaces = kNoiseSide * kNoiseSide;

// Dots on a tile that wraps around, with how crowded each place is. The sums are whole numbers, so
// that every processor finds the same.
class Dots {
 public:
  Dots() {
    constexpr double kSigma = 1.5;
    constexpr double kPeak = 1 << 12;
    for (int d = -kReach; d <= kReach; ++d)
      falloff_[d + kReach] = cvRound(kPeak * std::exp(-d * d / (2 * kSigma * kSigma)));
  }

  [[nodiscard]] bool has(int place) const { return crowding_[place] >= kTaken; }

  void toggle(int place) {
    const int sign = has(place) ? -1 : 1;
    crowding_[place] += sign * kTaken;
    const auto wrapped = [](int at) { return (at + kNoiseSide) % kNoiseSide; };
    for (int dy = -kReach; dy <= kReach; ++dy) {
      for (int dx = -kReach; dx <= kReach; ++dx)
        crowding_[wrapped(place / kNoiseSide + dy) * kNoiseSide + wrapped(place + dx)] +=
            sign * falloff_[dy + kReach] * falloff_[dx + kReach];
    }
  }

  int fill_largest_void() { return toggle_where(std::ranges::min(crowding_)); }
  int thin_tightest_cluster() { return toggle_where(std::ranges::max(crowding_)); }

 private:
  static constexpr int kReach = 6;
  static constexpr std::int32_t kTaken = 1 << 30;  // More than any crowding.

  int toggle_where(std::int32_t crowding) {
    const auto place = static_cast<int>(std::ranges::find(crowding_, crowding) - crowding_.begin());
    toggle(place);
    return place;
  }

  std::array<std::int32_t, 2 * kReach + 1> falloff_{};
  std::vector<std::int32_t> crowding_ = std::vector<std::int32_t>(kPlaces);
};

// Robert Ulichney's void-and-cluster method.
Thresholds make_blue_noise() {
  constexpr int kFirstDots = kPlaces / 10;
  Dots dots;
  Random random(0);
  for (int count = 0; count < kFirstDots;) {
    const auto place = static_cast<int>(random.uniform() * kPlaces);
    if (dots.has(place)) continue;
    dots.toggle(place);
    ++count;
  }
  for (int move = 0; move < kPlaces; ++move) {
    const int from = dots.thin_tightest_cluster();
    if (dots.fill_largest_void() == from) break;
  }
  Thresholds tile{kNoiseSide, std::vector<std::uint16_t>(kPlaces)};
  Dots fewer = dots;
  for (int rank = kFirstDots - 1; rank >= 0; --rank)
    tile.ranks[fewer.thin_tightest_cluster()] = static_cast<std::uint16_t>(rank);
  for (int rank = kFirstDots; rank < kPlaces; ++rank)
    tile.ranks[dots.fill_largest_void()] = static_cast<std::uint16_t>(rank);
  return tile;
}

}  // namespace

Thresholds bayer_thresholds(int side) {
  constexpr std::array<std::array<int, 2>, 2> kSmallest{{{0, 2}, {3, 1}}};
  Thresholds tile{side, {}};
  for (int place = 0; place < side * side; ++place) {
    int rank = 0;
    for (int scale = 1; scale < side; scale *= 2)
      rank = 4 * rank + kSmallest[place / side / scale % 2][place % side / scale % 2];
    tile.ranks.push_back(static_cast<std::uint16_t>(rank));
  }
  return tile;
}

const Thresholds& blue_noise_thresholds() {
  static const Thresholds tile = make_blue_noise();
  return tile;
}

}  // namespace palettize
