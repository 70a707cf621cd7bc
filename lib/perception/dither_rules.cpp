#include "perception/dither_rules.hpp"

#include <algorithm>
#include <cmath>

#include "image/colors.hpp"
#include "perception/tuning.hpp"

namespace palettize {
namespace {

constexpr std::size_t kMostInks = 8;

// The gaps that mixing has to bridge, from the narrowest: the edges of the minimum spanning tree.
std::vector<float> gaps_between(std::span<const Color> palette, std::span<const Vec4> points) {
  std::vector<Vec4> entries;
  const std::size_t step = divide_up(palette.size(), kByteLabels);
  for (std::size_t i = 0; i < palette.size(); i += step) {
    if (palette[i].a != 0) entries.push_back(points[i]);
  }
  std::vector<float> to_tree(entries.size(), kFarAway);
  std::vector<float> gaps{0};
  while (entries.size() > 1) {
    const Vec4 joined = entries.back();
    entries.pop_back();
    to_tree.pop_back();
    for (std::size_t i = 0; i < entries.size(); ++i) {
      to_tree[i] = std::min(to_tree[i], squared_length(entries[i] - joined));
    }
    const auto next = std::ranges::min_element(to_tree) - to_tree.begin();
    std::swap(entries[next], entries.back());
    std::swap(to_tree[next], to_tree.back());
    gaps.push_back(std::sqrt(to_tree.back()));
  }
  std::ranges::sort(gaps);
  return gaps;
}

}  // namespace

DitherRules::DitherRules(const Space& space, std::span<const Color> palette,
                         const Importance& importance, const DitherSettings& settings)
    : space_(space),
      importance_(importance),
      settings_(settings),
      has_invisible_(std::ranges::any_of(palette, [](Color c) { return c.a == 0; })),
      has_translucent_(std::ranges::any_of(palette, is_translucent)),
      has_bold_dots_(!settings.fitted && palette.size() <= kMostInks) {
  std::vector<Color> solids;
  for (const Importance::Solid& solid : importance.solids()) solids.push_back(solid.color);
  if (!settings.fitted && std::ranges::count(palette, kOpaque, &Color::a) > 0)
    gamut_.emplace(space, palette, solids);

  const std::vector<Vec4> entries = space.to_points(palette);
  // Mixing two neighbours needs half their gap; the rest is for mixtures of three or more.
  constexpr float kLimitPerGap = 0.7F;
  // A fitted palette's widest gaps lead to rare colours, which would show as stray dots.
  const std::vector<float> gaps = gaps_between(palette, entries);
  const float limit = kLimitPerGap * (settings.fitted ? gaps[gaps.size() * 3 / 4] : gaps.back());
  error_limit_ = splat(limit);

  // A flat area this close to an entry would only get a few stray dots.
  constexpr float kCloseEnough = 3;
  std::vector<Vec4> solid_points = space.to_points(solids);
  if (gamut_) gamut_->move(solids, solid_points.data());
  for (std::size_t i = 0; i < solids.size(); ++i) {
    if (settings.fitted || std::ranges::any_of(entries, [&](Vec4 entry) {
          return squared_length(entry - solid_points[i]) <= kCloseEnough * kCloseEnough;
        })) {
      undithered_.insert(solids[i]);
    }
  }
}

std::int32_t DitherRules::nearest(Color color, CentreGrid& grid) const {
  const std::array<Color, kMaxLanes> colors{color};
  std::array<Vec4, kMaxLanes> points{};
  aim(colors.data(), 1, points.data());
  std::int32_t label = 0;
  kernels().look_up(grid, points.data(), 1, &label);
  return label;
}

void DitherRules::weights(int y, std::span<const Vec4> points, Vec4* out, int first_x) const {
  // What smoothness adds. The score barely sees the bands that this prevents, so it is not fitted.
  constexpr float kBandWeight = 3;
  constexpr float kNearlyGrey = 4 * 4;
  const Tuning tuned = tuning();
  const auto blocks = importance_.blocks(y);
  for (std::size_t x = 0; x < points.size(); x += Importance::kBlock) {
    const auto [exposure, smoothness] = blocks[(first_x + x) / Importance::kBlock];
    const float root = std::sqrt(exposure);
    const float base = root + kBandWeight * settings_.band_care * smoothness;
    const float light = base + tuned.light_contrast * (exposure - root);
    const Vec4 squares = points[x] * points[x];
    const float greyness = kNearlyGrey / (kNearlyGrey + squares[1] + squares[2]);
    const float color =
        space_.is_perceptual() ? base * (tuned.color_weight + tuned.grey_weight * greyness) : light;
    std::fill_n(out + x, Importance::kBlock,
                Vec4{light, color, color, light} *
                    importance_.emphasis(y, (first_x + x) / Importance::kBlock));
  }
}

Vec4 DitherRules::weigh_in_graphic(int y, int x, Color color) const {
  using namespace fitted::graphic;
  const std::size_t block = x / Importance::kBlock;
  const float exposure = importance_.text_exposure(y, block);
  const float light = kLightFloor + std::max(exposure, settings_.outline_care *
                                                           importance_.blocks(y)[block].exposure);
  const float hue = space_.is_perceptual()
                        ? (kHueFloor + kHueShare * exposure) * (is_grey(color) ? kGreyHueFactor : 1)
                        : light;
  const bool is_flat = importance_.block_classes(y)[block] == Importance::BlockClass::solid;
  const float bands =
      is_flat ? 1 : 1 + settings_.band_care * importance_.blocks(y)[block].smoothness;
  return Vec4{light, hue, hue, light} * (bands * importance_.emphasis(y, block));
}

inline Vec4 DitherRules::gain_in(Importance::Block block,
                                 Importance::BlockClass block_class) const {
  if (block_class == Importance::BlockClass::settled) return Vec4{};
  float blur = 1;
  if (settings_.fitted) {
    if (block_class != Importance::BlockClass::varied && !block.is_gradient()) return Vec4{};
    blur =
        settings_.blur_in_texture + block.exposure * (settings_.blur - settings_.blur_in_texture);
    blur += block.smoothness * (settings_.blur_if_smooth - blur);
  }
  // Dithered alpha would fray an outline.
  const float alpha = has_translucent_ ? std::min(2 * block.smoothness, 1.0F) : 0;
  return Vec4{1, 1, 1, alpha} * (blur * settings_.strength);
}

void DitherRules::gains(int y, std::span<const Color> row, Vec4* out, int first_x) const {
  const auto blocks = importance_.blocks(y).subspan(
      first_x / Importance::kBlock, divide_up<std::size_t>(row.size(), Importance::kBlock));
  const auto block_classes = importance_.block_classes(y).subspan(first_x / Importance::kBlock);
  const bool is_uniform = !settings_.fitted && !has_translucent_ && !importance_.is_emphasised();
  if (is_uniform) std::fill_n(out, row.size(), gain_in(blocks[0], block_classes[0]));
  for (std::size_t i = 0; i < blocks.size() && !is_uniform; ++i)
    std::fill_n(out + i * Importance::kBlock, Importance::kBlock,
                gain_in(blocks[i], block_classes[i]));
  for (std::size_t x = 0; has_translucent_ && x < row.size(); ++x) {
    if (row[x].a == kOpaque) out[x][kAlphaAxis] = 0;
  }
  if (undithered_.empty() && !has_invisible_) return;
  bool plain = false;
  for (std::size_t x = 0; x < row.size(); ++x) {
    if (x == 0 || packed(row[x]) != packed(row[x - 1])) plain = stays_undithered(row[x]);
    if (plain) out[x] = Vec4{};
  }
}

std::vector<DitherRules::PlainSpan> DitherRules::plain_spans(int y,
                                                             const PixelSource& source) const {
  if (!settings_.fitted || importance_.varied_share() == 1) return {};
  std::vector<Color> row = source.row_buffer();
  source.read(y, row.data());
  const auto block_classes = importance_.block_classes(y);
  return wide_spans(source.width(), [&](int x) {
    return block_classes[x / Importance::kBlock] == Importance::BlockClass::solid
               ? std::optional(row[x])
               : std::nullopt;
  });
}

}  // namespace palettize
