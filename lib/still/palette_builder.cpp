#include <algorithm>
#include <mutex>

#include "base/parallel.hpp"
#include "color/point_set.hpp"
#include "histogram/count.hpp"
#include "palettize/error.hpp"
#include "palettize/quantize.hpp"
#include "quantizer/choose_palette.hpp"
#include "quantizer/job.hpp"
#include "transform/geometry.hpp"

namespace palettize {
namespace {

std::vector<double> shares_of(const ChosenPalette& chosen, const Histogram& histogram,
                              const Space& space) {
  std::vector<double> shares(chosen.colors.size());
  const auto entries = histogram.entries();
  std::vector<std::int32_t> labels = chosen.histogram_labels;
  if (labels.empty()) {
    const PointSet points(histogram, space);
    Assignment nearest;
    assign(points, space.to_points(chosen.colors), space.power(), nearest);
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (points.weights()[i] > 0) labels.push_back(nearest.labels[i]);
    }
  }
  double total = 0;
  for (const auto& entry : entries) total += entry.weight;
  for (std::size_t i = 0; i < entries.size(); ++i) shares[labels[i]] += entries[i].weight / total;
  return shares;
}

ColorCounter count_for_shares(const PixelSource& source, const cv::Mat& mask) {
  // Every pixel of a picture up to twice this size, and nearly always every colour.
  return count_colors(source, {.max_bins = 1 << 18, .max_samples = 1 << 19, .mask = mask});
}

Options for_building(const Options& requested) {
  Options options = with_implied(requested);
  if (!make_plan(requested).builder->abilities().any_space) options.color_space = ColorSpace::srgb;
  return options;
}

}  // namespace

struct PaletteBuilder::State {
  State(const Options& requested, bool exact)
      : options(for_building(requested)), plan(make_plan(options)), exact_shares(exact) {}

  Options options;
  Plan plan;
  bool exact_shares;
  std::mutex mutex;
  std::optional<ColorCounter> for_builder;  // Binned, sampled and weighted as the plan says.
  std::optional<ColorCounter> for_shares;

  [[nodiscard]] Histogram histogram() const {
    if (!for_builder) throw Error("there is no image to take a palette from");
    return for_builder->histogram();
  }

  [[nodiscard]] ChosenPalette choose(std::size_t size, bool with_transparent) const {
    const Histogram counted = histogram();
    if (counted.entries().empty() && !with_transparent) throw Error("every pixel is transparent");
    ChosenPalette chosen;
    with_threads(options.threads,
                 [&] { chosen = choose_palette(counted, plan, size, with_transparent); });
    std::ranges::replace(chosen.colors, kTransparent, plan.entries.invisible);
    return chosen;
  }

  // A builder's own labels are for the histogram that it was given.
  [[nodiscard]] SharedPalette by_share(const ChosenPalette& chosen, bool roughly = false) const {
    const Histogram counted = for_shares && !roughly && chosen.histogram_labels.empty()
                                  ? for_shares->histogram()
                                  : histogram();
    std::vector<double> all;
    with_threads(options.threads, [&] { all = shares_of(chosen, counted, plan.space); });
    if (options.palette) return {Palette(chosen.colors), std::move(all), {}};
    // The rough shares decide which of two alike colours stays.
    const std::vector<std::size_t> order =
        sorted_entries(roughly ? Plan::Entries{} : plan.entries, chosen.colors, all, Sort::share);
    std::vector<Color> colors;
    std::vector<double> shares;
    for (const std::size_t i : order) {
      if (all[i] == 0 && !plan.entries.is_pinned(chosen.colors[i])) continue;
      colors.push_back(chosen.colors[i]);
      shares.push_back(all[i]);
    }
    return {Palette(std::move(colors)), std::move(shares), chosen.clustering};
  }

  // Of those that look alike, the one with the largest share stays.
  [[nodiscard]] ChosenPalette without_alike(ChosenPalette chosen) const {
    constexpr float kAlike = 20;  // In Oklab from 0 to 255: shades that would get one name.
    const Space oklab(ColorSpace::oklab);
    const SharedPalette found = by_share(chosen, true);
    std::vector<Color> kept;
    std::ranges::copy_if(found.palette.colors(), std::back_inserter(kept),
                         [&](Color c) { return plan.entries.is_pinned(c); });
    for (const Color color : found.palette.colors()) {
      const Vec4 point = oklab.to_points(std::array{color})[0];
      if (std::ranges::none_of(oklab.to_points(kept), [&](Vec4 other) {
            return squared_length(point - other) < kAlike * kAlike;
          }))
        kept.push_back(color);
    }
    if (kept.size() < found.palette.size()) chosen = {kept, chosen.clustering};
    return chosen;
  }
};

PaletteBuilder::PaletteBuilder(const Options& options, bool exact_shares)
    : state_(std::make_unique<State>(options, exact_shares)) {}

PaletteBuilder::~PaletteBuilder() = default;

void PaletteBuilder::add(const cv::Mat& pixels) {
  with_threads(state_->options.threads, [&] {
    Plan plan = state_->plan;
    plan.pixels.mask = transform_mask(state_->options, pixels.size()).mask;
    const Job job(transform_pixels(pixels, state_->options), std::move(plan));
    const auto pool = [&](std::optional<ColorCounter>& total, ColorCounter counter) {
      const std::lock_guard lock(state_->mutex);
      if (total) {
        total->merge(counter);
      } else {
        total = std::move(counter);
      }
    };
    pool(state_->for_builder, job.count_colors());
    if (state_->exact_shares)
      pool(state_->for_shares, count_for_shares(job.source(), job.plan().pixels.mask));
  });
}

Options PaletteBuilder::mapping_options() const {
  const Plan::Entries& entries = state_->plan.entries;
  ChosenPalette chosen = state_->choose(entries.count, true);
  if (entries.is_sorted()) {
    const std::vector<Color> colors = chosen.colors;
    const std::vector<double> shares = shares_of(chosen, state_->histogram(), state_->plan.space);
    std::ranges::transform(sorted_entries(entries, colors, shares, Sort::light),
                           chosen.colors.begin(), [&](std::size_t i) { return colors[i]; });
  }
  return with_shared_palette(state_->options, Palette(std::move(chosen.colors)));
}

Options with_shared_palette(const Options& requested, Palette palette) {
  if (requested.palette)
    throw UsageError("a palette cannot be both built and given with `palette`");
  Options options = for_building(requested);
  options.palette_fitted = make_plan(options).entries.fitted;
  const auto size = static_cast<int>(palette.size());
  options.palette = std::move(palette);
  if (picks_entries(options)) options.colors = size;  // It is for use as a whole.
  options.method = Method::kmeans;
  options.bandwidth = options.quantile = std::nullopt;
  options.assign = Assign::nearest;
  options.keep.clear();
  options.sort.reset();
  options.bits = Bits::rgb888;
  return options;
}

SharedPalette PaletteBuilder::dominant() const {
  return state_->by_share(state_->choose(state_->plan.entries.count, false));
}

// Starting from more entries may leave as many as were wanted.
SharedPalette PaletteBuilder::distinct() const {
  const auto wanted = static_cast<std::size_t>(state_->plan.entries.count);
  if (state_->options.palette || !state_->plan.builder->abilities().fills_size) return dominant();
  ChosenPalette best = state_->without_alike(state_->choose(wanted, false));
  for (std::size_t size = wanted + 1;
       best.colors.size() < wanted &&
       size <= std::min(2 * wanted, state_->plan.format->info.max_colors);
       ++size) {
    ChosenPalette more = state_->without_alike(state_->choose(size, false));
    if (more.colors.size() == wanted) best = std::move(more);
  }
  return state_->by_share(best);
}

}  // namespace palettize
