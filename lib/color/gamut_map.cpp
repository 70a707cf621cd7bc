#include "color/gamut_map.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "color/srgb.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

constexpr int kNodeLevels = 8;
constexpr int kNodes = 256 / kNodeLevels + 1;
constexpr int kCellLevels = 4;
constexpr int kCells = 256 / kCellLevels;

constexpr int kMoveBits = 10;
constexpr int kMoveMask = (1 << kMoveBits) - 1;
constexpr float kLongestMove = kMoveMask >> 1;

std::uint32_t pack(Vec4 move) {
  std::uint32_t bits = 1;
  for (int axis = 2; axis >= 0; --axis)
    bits = bits << kMoveBits |
           static_cast<std::uint32_t>(
               std::lround(std::clamp(move[axis], -kLongestMove, kLongestMove) + kLongestMove));
  return bits;
}

template <class Find>
Vec4 remembered(std::atomic<std::uint32_t>& slot, Find find) {
  std::uint32_t bits = slot.load(std::memory_order_relaxed);
  if (bits == 0) [[unlikely]] {
    slot.store(bits = pack(find()), std::memory_order_relaxed);
  }
  using Fields = std::int32_t __attribute__((vector_size(16)));
  constexpr Fields kMasks{kMoveMask, kMoveMask << kMoveBits, kMoveMask << 2 * kMoveBits, 0};
  constexpr Vec4 kScales{1, 1.0F / (1 << kMoveBits), 1.0F / (1 << 2 * kMoveBits), 0};
  return __builtin_convertvector(kMasks & static_cast<std::int32_t>(bits), Vec4) * kScales -
         Vec4{kLongestMove, kLongestMove, kLongestMove, 0};
}

int cell_of(Color color) {
  return (color.r / kCellLevels * kCells + color.g / kCellLevels) * kCells + color.b / kCellLevels;
}

Vec4 grey_step(const Space& space) {
  const std::vector<Vec4> ends = space.to_points(std::array{Color{0, 0, 0}, Color{255, 255, 255}});
  return (ends[1] - ends[0]) / 255;
}

}  // namespace

GamutMap::GamutMap(const Space& space, std::span<const Color> palette, std::span<const Color> flat)
    : space_(space),
      towards_white_(grey_step(space)),
      luma_(space.is_perceptual() ? Vec4{1, 0, 0, 0} : Vec4{0.25F, 0.66F, 0.09F, 0}),
      entries_(space.to_points(palette)),
      hull_([&] {
        luma_ /= sum(luma_ * towards_white_);
        std::erase_if(entries_, std::not_fn(is_opaque));
        std::vector<Vec4> points = entries_;
        for (Vec4& point : points) point = stressed(point);
        return points;
      }()),
      nodes_(std::size_t{kNodes} * kNodes * kNodes),
      cells_(std::size_t{kCells} * kCells * kCells) {
  // Where one colour fills an area, the least miss would add up to an error that no entry can take
  // back, and that lands on the next thing drawn. Clipped highlights and shadows are such areas
  // too.
  const auto move_exactly = [&](Color color) {
    if (color.a == kOpaque) cells_[cell_of(color)] = pack(solve(color));
  };
  std::for_each(flat.rbegin(), flat.rend(), move_exactly);
  std::ranges::for_each(std::array{Color{0, 0, 0}, Color{255, 255, 255}}, move_exactly);
  for (const Color color : palette) {
    if (color.a == kOpaque) cells_[cell_of(color)] = pack(Vec4{});
  }
}

// In these coordinates plain distance puts lightness first.
Vec4 GamutMap::stressed(Vec4 point) const {
  constexpr float kLightnessOverColor = 2.5F;
  const float along_greys = sum(point * towards_white_) / squared_length(towards_white_);
  return point + towards_white_ * (kLightnessOverColor * sum(point * luma_) - along_greys);
}

// The level of the grey that is as light, by Rec. 709's luminance.
float GamutMap::lightness(Color color) const {
  const auto& light = srgb_to_linear();
  const double level =
      linear_to_srgb(0.2126 * light[color.r] + 0.7152 * light[color.g] + 0.0722 * light[color.b]);
  return static_cast<float>(
      space_.dot_gamma() == 1 ? level : 255 * std::pow(level / 255, space_.dot_gamma()));
}

Vec4 GamutMap::solve(Color color) const {
  constexpr int kRounds = 3;
  const Vec4 point = space_.to_points({&color, 1})[0];
  float lighter = 0;  // What luma_ misses of the lightness that the move loses.
  Mixture mixture;
  for (int round = 1;; ++round) {
    mixture = hull_.nearest(stressed(point + towards_white_ * lighter), mixture);
    const Vec4 move = mixture.of(entries_) - point;
    if (round == kRounds || squared_length(move) < 1) return move;
    const float missed =
        lightness(color) - lightness(space_.to_color(point + move)) + sum(move * luma_);
    if (std::abs(missed - std::exchange(lighter, missed)) < 1) return move;
  }
}

Vec4 GamutMap::node_move(const std::array<int, 3>& node) const {
  const auto level = [&](int channel) {
    return static_cast<std::uint8_t>(std::min(node[channel] * kNodeLevels, 255));
  };
  return remembered(nodes_[(node[0] * kNodes + node[1]) * kNodes + node[2]],
                    [&] { return solve({level(0), level(1), level(2)}); });
}

// A cell's middle lies a quarter of the way from its nearest node to the next, on every axis.
Vec4 GamutMap::cell_move(Color color) const {
  const std::array<int, 3> levels{color.b, color.g, color.r};
  std::array<int, 3> near{};
  std::array<int, 3> far{};
  for (int channel = 0; channel < 3; ++channel) {
    near[channel] = (levels[channel] + kCellLevels) / kNodeLevels;
    far[channel] = 2 * (levels[channel] / kNodeLevels) + 1 - near[channel];
  }
  return node_move(near) * 0.75F + node_move(far) * 0.25F;
}

void GamutMap::move(std::span<const Color> colors, Vec4* points) const {
  for (const Color color : colors) {
    if (color.a == kOpaque)
      *points += remembered(cells_[cell_of(color)], [&] { return cell_move(color); });
    ++points;
  }
}

}  // namespace palettize
