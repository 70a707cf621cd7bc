#include "metrics/tally.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "base/parallel.hpp"
#include "image/color_set.hpp"
#include "internal/pictures.hpp"
#include "kernels/kernels.hpp"
#include "palettize/metrics.hpp"

namespace palettize {

double squared_error(Color first, Color second) {
  // Over white, each channel's difference also holds that of the uncovered background.
  const int uncovered = (second.a - first.a) * 255;
  std::int64_t total = 0;
  for (const auto channel : {&Color::b, &Color::g, &Color::r}) {
    const std::int64_t over_black = first.*channel * first.a - second.*channel * second.a;
    total += over_black * over_black + (over_black + uncovered) * (over_black + uncovered);
  }
  return static_cast<double>(total) * (1.0 / (2 * 255 * 255));
}

double squared_error(std::span<const Color> first, std::span<const Color> second, bool has_alpha) {
  if (!has_alpha)
    return static_cast<double>(
        kernels().squared_difference(first.data(), second.data(), first.size()));
  double total = 0;
  for (std::size_t i = 0; i < first.size(); ++i) total += squared_error(first[i], second[i]);
  return total;
}

std::optional<std::size_t> count_distinct_colors(const cv::Mat& pixels, std::size_t most) {
  std::size_t count = 0;
  const PixelSource source(pixels);
  std::vector<Color> row = source.row_buffer();
  ColorSet seen;
  for (int y = 0; y < source.height(); ++y) {
    source.read(y, row.data());
    for (int x = 0; x < source.width(); ++x) {
      if ((x == 0 || row[x] != row[x - 1]) && seen.insert(row[x]) && ++count > most)
        return std::nullopt;
    }
  }
  return count;
}

Tally take_tally(const PixelSource& source, std::span<const Color> palette, const cv::Mat& labels) {
  const bool has_alpha =
      source.has_alpha() || std::ranges::any_of(palette, [](Color c) { return c.a != kOpaque; });
  const std::size_t width = source.width();
  const Bands bands(source.width(), source.height());
  std::vector<double> errors(bands.count());
  Tally tally{std::vector<std::uint64_t>(palette.size())};
  std::mutex counts_mutex;
  parallel_workers(bands.count(), [&](WorkQueue& queue) {
    // Several counts per entry, so that a run of one label does not wait on a single counter.
    constexpr std::size_t kWays = 4;
    std::vector<std::uint64_t> counts(kWays * palette.size());
    std::vector<Color> row = source.row_buffer();
    std::vector<Color> painted(width);
    while (const auto band = queue.next()) {
      for (int y = bands.begin(*band); y < bands.end(*band); ++y) {
        source.read(y, row.data());
        with_label_row(labels, y,
                       [width, out = painted.data(), counters = counts.data(),
                        colors = palette.data()](const auto* label) {
                         for (std::size_t x = 0; x < width; ++x) {
                           ++counters[kWays * label[x] + x % kWays];
                           out[x] = colors[label[x]];
                         }
                       });
        errors[*band] += squared_error(painted, row, has_alpha);
      }
    }
    const std::lock_guard lock(counts_mutex);
    for (std::size_t i = 0; i < counts.size(); ++i) tally.counts[i / kWays] += counts[i];
  });
  tally.mse =
      std::accumulate(errors.begin(), errors.end(), 0.0) / (3 * static_cast<double>(source.area()));
  return tally;
}

}  // namespace palettize
