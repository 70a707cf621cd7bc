#include "quantizer/palette_sizes.hpp"
#include "perception/tuning.hpp"

#include <algorithm>
#include <cmath>

namespace palettize {

PaletteSizes::PaletteSizes(const Job& job)
    : PaletteSizes(job.plan(), job.count_colors().histogram(), job.varied_pixels()) {}

PaletteSizes::PaletteSizes(const Plan& plan, Histogram histogram, double varied_pixels)
    : plan_(plan),
      varied_pixels_(varied_pixels),
      histogram_(std::move(histogram)),
      points_(histogram_, plan.space),
      top_(build(plan.entries.count)) {}

SizedPalette PaletteSizes::build(int size) const {
  ChosenPalette chosen = plan_.entries.given.empty() ? choose_palette(histogram_, plan_, size)
                                                     : ChosenPalette{plan_.entries.given};
  Assignment nearest;
  assign(points_, plan_.space.to_points(chosen.colors), 2, nearest);
  double error = 0;
  for (std::size_t i = 0; i < points_.size(); ++i)
    error += points_.weights()[i] * nearest.distances[i];
  const double usual_weight = plan_.weighs_pixels ? tuning().exposed_weight : 1;
  return {std::move(chosen), error / (usual_weight * varied_pixels_)};
}

int PaletteSizes::least_size() const {
  if (!plan_.entries.given.empty() || !plan_.builder->abilities().any_size) return greatest_size();
  // One colour is no picture, and only a limit on bytes is a reason to change a flat area.
  const std::size_t for_solids = limits_bytes() ? 0 : 2 * plan_.entries.solids.size();
  const int visible = std::max(static_cast<int>(plan_.entries.pinned.size() + for_solids) + 1, 2);
  return std::min(visible + (histogram_.has_invisible() ? 1 : 0), greatest_size());
}

const SizedPalette& PaletteSizes::of_size(int size) {
  if (size >= greatest_size()) return top_;
  const auto found = smaller_.find(size);
  return found != smaller_.end() ? found->second : smaller_[size] = build(size);
}

const SizedPalette& PaletteSizes::for_error(double allowed, int most) {
  // Error falls about as the size to this power: 2 along a ramp, and less where colours spread.
  constexpr double kErrorPower = 1.3;
  // Sizes come from a ladder, so that the trials of a search share them.
  constexpr double kRungsPerDoubling = 3;
  const int top = std::clamp(most, least_size(), greatest_size());
  const auto size_at = [&](int rung) {
    return std::max(
        static_cast<int>(std::lround(kByteLabels * std::exp2(-rung / kRungsPerDoubling))),
        least_size());
  };
  const auto rung_of = [&](double size) {
    return static_cast<int>(std::floor(kRungsPerDoubling * std::log2(kByteLabels / size)));
  };
  const SizedPalette* enough = &of_size(top);
  int good = rung_of(top);
  int bad = rung_of(least_size()) + 2;
  while (enough->error < allowed) {
    const auto size = static_cast<double>(enough->chosen.colors.size());
    const double guess =
        std::max(size * std::pow(enough->error / allowed, 1 / kErrorPower), size / 4);
    const int rung = std::min(rung_of(guess), bad - 1);
    if (rung <= good) break;
    const SizedPalette& smaller = of_size(size_at(rung));
    (smaller.error <= allowed ? good : bad) = rung;
    if (smaller.error <= allowed) enough = &smaller;
  }
  return *enough;
}

}  // namespace palettize
