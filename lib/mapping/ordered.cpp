#include <array>

#include "kernels/centre_grid.hpp"
#include "mapping/by_color.hpp"
#include "mapping/thresholds.hpp"
#include "perception/dither_rules.hpp"

namespace palettize {
namespace {

// Thomas Knoll's pattern dithering, which suits any palette: each next entry makes up for the
// error of those before it.
template <int kPatternSize>
class PatternSolver {
 public:
  // Entries whose mean is the colour, from dark to light.
  using Pattern = std::array<std::uint16_t, kPatternSize>;

  PatternSolver(const MapRequest& request, const CentreSet& centres, const DitherRules& rules)
      : rules_(rules),
        grid_(centres, request.source.area()),
        points_(padded(request.source.width())),
        targets_(points_.size()),
        errors_(points_.size()),
        gains_(points_.size()),
        labels_(points_.size()) {
    // Leaves room in 16 bits for a place in the pattern.
    constexpr int kLumaStep = 8 * kPatternSize;
    for (const Color color : request.palette) lumas_.push_back(luma(color) / kLumaStep);
  }

  void operator()(const Color* colors, std::size_t count, Pattern* patterns) {
    rules_.aim(colors, count, points_.data());
    for (std::size_t i = 0; i < count; ++i) {
      gains_[i] = rules_.stays_undithered(colors[i]) ? 0 : rules_.strength();
      errors_[i] = Vec4{};
    }
    for (int round = 0; round < kPatternSize; ++round) {
      for (std::size_t i = 0; i < count; ++i) targets_[i] = points_[i] + errors_[i] * gains_[i];
      kernels().look_up(grid_, targets_.data(), count, labels_.data());
      for (std::size_t i = 0; i < count; ++i) {
        patterns[i][round] = static_cast<std::uint16_t>(labels_[i]);
        errors_[i] = rules_.limited(errors_[i] + points_[i] - grid_.centres()[labels_[i]]);
      }
    }
    for (Pattern& pattern : std::span(patterns, count)) sort_by_luma(pattern);
  }

 private:
  // Counting how many come before each needs no branches, unlike a sort.
  void sort_by_luma(Pattern& pattern) const {
    std::array<std::int16_t, kPatternSize> keys{};
    for (int i = 0; i < kPatternSize; ++i)
      keys[i] = static_cast<std::int16_t>(lumas_[pattern[i]] * kPatternSize + i);
    std::array<std::int16_t, kPatternSize> ranks{};
    for (const std::int16_t key : keys) {
      for (int i = 0; i < kPatternSize; ++i)
        ranks[i] = static_cast<std::int16_t>(ranks[i] + static_cast<int>(key < keys[i]));
    }
    const Pattern unsorted = pattern;
    for (int i = 0; i < kPatternSize; ++i) pattern[ranks[i]] = unsorted[i];
  }

  const DitherRules& rules_;
  CentreGrid grid_;
  std::vector<Vec4> points_;
  std::vector<Vec4> targets_;
  std::vector<Vec4> errors_;
  std::vector<float> gains_;
  std::vector<std::int32_t> labels_;
  std::vector<int> lumas_;
};

template <int kPatternSize>
cv::Mat map_patterns(const MapRequest& request, const DitherRules& rules, Thresholds tile,
                     cv::Point origin) {
  using Solver = PatternSolver<kPatternSize>;
  using Pattern = typename Solver::Pattern;
  for (std::uint16_t& rank : tile.ranks)
    rank = static_cast<std::uint16_t>(rank * kPatternSize / (tile.side * tile.side));
  const CentreSet centres(request.space.to_points(request.palette));
  return map_by_color<Pattern>(
      request, [&] { return Solver(request, centres, rules); },
      [ranks = tile.ranks.data(), side = tile.side, origin](const Pattern& pattern, int x, int y) {
        return pattern[ranks[((origin.y + y) & (side - 1)) * side + ((origin.x + x) & (side - 1))]];
      });
}

}  // namespace

cv::Mat map_ordered(const MapRequest& request, const DitherRules& rules, Dither dither,
                    cv::Point origin) {
  if (dither == Dither::bayer2) return map_patterns<4>(request, rules, bayer_thresholds(2), origin);
  if (dither == Dither::bayer4 || dither == Dither::ordered)
    return map_patterns<16>(request, rules, bayer_thresholds(4), origin);
  return map_patterns<64>(request, rules,
                          dither == Dither::bayer8 ? bayer_thresholds(8) : blue_noise_thresholds(),
                          origin);
}

}  // namespace palettize
