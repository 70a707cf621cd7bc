#include <algorithm>
#include <cmath>
#include <optional>

#include "base/format_text.hpp"
#include "cluster/bandwidth_search.hpp"
#include "cluster/builder.hpp"
#include "image/colors.hpp"
#include "palettize/error.hpp"

namespace palettize {
namespace {

// Distinct opaque colours are a level apart, so below this each is its own mode.
constexpr float kLeastBandwidth = 1;
// Longer than the diagonal of the colour cube, so that one window holds every colour.
constexpr float kGreatestBandwidth = 512;

// A share of the pixels that spans many bins.
constexpr double kWideQuantile = 0.02;

using Width = MeanShiftSettings::Width;

// In a photograph, about this bandwidth gives one mode.
constexpr BandwidthRange kColorRange{70, kLeastBandwidth, kGreatestBandwidth};

// Opaque pixels need an opaque entry, but their modes may have drifted into soft edges.
void make_opaque_modes(Found<Vec4>& found) {
  std::vector<Vec4>& centres = found.modes.centres;
  const auto alpha = [](Vec4 centre) { return centre[kAlphaAxis]; };
  const float least = std::min(alpha(std::ranges::max(centres, {}, alpha)), -found.bandwidth / 2);
  for (Vec4& centre : centres) {
    if (alpha(centre) >= least) centre[kAlphaAxis] = 0;
  }
}

std::size_t bins_for(const MeanShiftSettings& settings, std::size_t entries) {
  constexpr std::size_t kEveryColor = 1 << 21;
  constexpr std::size_t kForOneRun = 1 << 17;
  constexpr std::size_t kForSearch = 1 << 14;
  constexpr std::size_t kBinsPerEntry = 32;
  if (settings.effort == Effort::max) return kEveryColor;
  if (settings.width == Width::searched) return std::max(kForSearch, kBinsPerEntry * entries);
  // A narrow window would see the bins and not the colours.
  constexpr double kWideBandwidth = 12;
  return settings.value >= (settings.width == Width::bandwidth ? kWideBandwidth : kWideQuantile)
             ? kForOneRun
             : kEveryColor;
}

Built build_mean_shift(const BuildRequest& request, const MeanShiftSettings& settings) {
  const PointSet points(request.histogram, request.space);
  std::optional<double> bandwidth;
  if (settings.width == Width::bandwidth) bandwidth = settings.value;
  if (settings.width == Width::quantile) {
    constexpr std::size_t kEnoughPoints = 1 << 14;
    bandwidth =
        estimate_bandwidth(PointSet(request.histogram, request.space,
                                    settings.value >= kWideQuantile ? kEnoughPoints : SIZE_MAX),
                           settings.value);
  }

  Built built;
  if (!bandwidth || *bandwidth < kLeastBandwidth) built.colors = distinct_colors(request);
  if (bandwidth ? *bandwidth < kLeastBandwidth : built.colors.size() <= request.wanted) {
    built.clustering.bandwidth = bandwidth.value_or(0);
  } else {
    const auto radius =
        static_cast<float>(std::min<double>(bandwidth.value_or(0), kGreatestBandwidth));
    Found found = bandwidth ? Found<Vec4>{radius, modes_at(points, radius, settings)}
                            : search_bandwidth(points, request.wanted, kColorRange, settings);
    if (is_opaque(points[0])) make_opaque_modes(found);
    for (std::size_t i = 0; i < found.modes.labels.size(); ++i) {
      if (request.histogram.entries()[i].color.a == kOpaque)
        found.modes.centres[found.modes.labels[i]][kAlphaAxis] = 0;
    }
    built.colors.clear();
    for (const Vec4 centre : found.modes.centres) {
      built.colors.push_back(snap(request.space.to_color(centre), request.bits));
    }
    built.labels = std::move(found.modes.labels);
    built.clustering = {found.modes.steps, bandwidth.value_or(found.bandwidth), {}};
  }
  built.clustering.modes = static_cast<int>(built.colors.size());
  if (built.colors.size() > request.capacity) {
    throw Error(format_text(
        "bandwidth {:.3g} gives {} modes, but the output has room for {}; choose a wider one",
        *built.clustering.bandwidth, built.colors.size(), request.capacity));
  }
  return built;
}

class MeanShift : public Builder {
 public:
  explicit MeanShift(const MeanShiftSettings& settings) : settings_(settings) {}

  [[nodiscard]] Abilities abilities() const override {
    return {.any_space = false,
            .any_weights = false,
            .any_size = settings_.width == Width::searched,
            .fills_size = false,
            .least_squares = false,
            .decides_labels = settings_.assign == Assign::votes};
  }
  [[nodiscard]] std::size_t bins(std::size_t entries) const override {
    return bins_for(settings_, entries);
  }
  [[nodiscard]] Built build(const BuildRequest& request) const override {
    return build_mean_shift(request, settings_);
  }

 private:
  MeanShiftSettings settings_;
};

}  // namespace

std::shared_ptr<const Builder> make_mean_shift(const MeanShiftSettings& settings) {
  return std::make_shared<MeanShift>(settings);
}

}  // namespace palettize
