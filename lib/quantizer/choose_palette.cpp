#include "quantizer/choose_palette.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <tuple>

#include "cluster/medoids.hpp"
#include "image/color_set.hpp"
#include "palettize/error.hpp"

namespace palettize {
namespace {

// Similar labels for similar lightness help PNG's filters, and the tRNS chunk stays short.
auto rank(Color color) { return std::tuple(color.a, luma(color), packed(color)); }

void put_in_order(std::vector<Color>& colors) {
  std::ranges::sort(colors, {}, rank);
  colors.erase(std::unique(colors.begin(), colors.end()), colors.end());
}

// From red round to purple, after the colours that are nearly grey.
double hue_of(Color color) {
  constexpr int kLeastChroma = 12;
  const auto [least, most] = std::minmax({color.r, color.g, color.b});
  if (most - least < kLeastChroma) return -HUGE_VAL;
  // Measured from a little before red, so that crimson stays beside it.
  constexpr double kTurn = 2 * std::numbers::pi;
  constexpr double kBeforeRed = kTurn / 24;
  const double angle =
      std::atan2(std::numbers::sqrt3 * (color.g - color.b), 2 * color.r - color.g - color.b);
  return std::fmod(angle + kBeforeRed + kTurn, kTurn);
}

}  // namespace

std::vector<std::size_t> sorted_entries(const Plan::Entries& entries, std::span<const Color> colors,
                                        std::span<const double> shares, Sort usual) {
  const Sort sort = entries.sort.value_or(usual);
  const auto key = [&](std::size_t i) {
    const Color color = colors[i];
    const double value = sort == Sort::share ? -shares[i] : sort == Sort::hue ? hue_of(color) : 0;
    return std::tuple(color.a != 0, std::ranges::find(entries.first, color) - entries.first.begin(),
                      value, luma(color));
  };
  std::vector<std::size_t> order(colors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, key);
  return order;
}

bool holds_every_color(const ChosenPalette& chosen, const Histogram& histogram) {
  if (!histogram.exact() || histogram.entries().size() > chosen.colors.size()) return false;
  ColorSet held;
  for (const Color color : chosen.colors) held.insert(color);
  return std::ranges::all_of(histogram.entries(),
                             [&](const auto& entry) { return held.contains(entry.color); });
}

ChosenPalette choose_palette(const Histogram& histogram, const Plan& plan, std::size_t size,
                             bool with_transparent) {
  const auto entries = histogram.entries();
  if (!plan.entries.given.empty()) return {plan.entries.given, {}, {}};
  if (!plan.entries.chart.empty()) {
    // The transparent entry is added to it as to any given palette.
    const bool leaves_room = with_transparent && histogram.has_invisible() && size > 1;
    std::vector<Color> picked = pick_from_chart(histogram, plan.builder_space, plan.entries.chart,
                                                size - (leaves_room ? 1 : 0));
    if (picked.empty()) throw Error("the palette has no visible colour to pick");
    return {std::move(picked), {}, {}};
  }
  std::vector<Color> pinned = plan.entries.pinned;
  if (with_transparent && histogram.has_invisible() && (size > 1 || entries.empty()))
    pinned.push_back(kTransparent);
  put_in_order(pinned);
  if (pinned.size() > size)
    throw Error("the `keep` colours leave no entry for transparent pixels; raise `colors`");

  const std::vector<Color>& solids = plan.entries.solids;
  std::copy_n(solids.begin(), std::min(solids.size(), (size - pinned.size()) / 2),
              std::back_inserter(pinned));
  put_in_order(pinned);

  ChosenPalette chosen{pinned, {}, {}};
  if (entries.empty() || pinned.size() == size) return chosen;
  const Built built =
      plan.builder->build({histogram, plan.builder_space, plan.entries.bits, pinned,
                           size - pinned.size(), plan.format->info.max_colors - pinned.size()});
  chosen.clustering = built.clustering;
  chosen.colors.insert(chosen.colors.end(), built.colors.begin(), built.colors.end());
  put_in_order(chosen.colors);
  for (const std::int32_t label : built.labels) {
    const auto entry = std::ranges::lower_bound(chosen.colors, rank(built.colors[label]), {}, rank);
    chosen.histogram_labels.push_back(static_cast<std::int32_t>(entry - chosen.colors.begin()));
  }
  return chosen;
}

}  // namespace palettize
