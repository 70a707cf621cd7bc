#include "histogram/count.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

#include "base/parallel.hpp"
#include "perception/tuning.hpp"

namespace palettize {
namespace {

// Rows are sampled in runs of this many pixels, so that thin lines of any direction are seen.
constexpr int kSegment = ColorCounter::kMaxAtOnce;

// A guess from photographs, for the first size of the counters.
constexpr std::size_t kPixelsPerColor = 12;

class RowCounter {
 public:
  RowCounter(const PixelSource& source, const Importance* importance, const cv::Mat& mask,
             ColorCounter& counter)
      : source_(source), importance_(importance), mask_(mask), counter_(counter) {}

  void count_segment(int y, int x) {
    const int count = std::min(kSegment, source_.width() - x);
    const int rows = rows_counted(y, x, count);
    if (rows == 0) return;
    source_.read(y, x, count, colors_.data());
    weigh(y, x, count, rows);
    if (!mask_.empty()) {
      std::transform(weights_.begin(), weights_.begin() + count, mask_.ptr(y, x), weights_.begin(),
                     std::multiplies());
      has_weightless_ = true;
    }
    int changes = 0;
    for (int i = 1; i < count; ++i)
      changes += static_cast<int>(packed(colors_[i]) != packed(colors_[i - 1]));
    // Merging runs costs a mispredicted branch for each, which only long ones repay.
    const bool as_is = changes > kSegment / 4 && !source_.has_invisible() && !has_weightless_;
    const int runs = as_is ? count : merge_runs(count);
    counter_.add(colors_.data(), weights_.data(), runs);
  }

 private:
  // The first row of solid blocks stands for all of theirs.
  [[nodiscard]] int rows_counted(int y, int x, int count) const {
    constexpr int kBlock = Importance::kBlock;
    if (importance_ == nullptr || !mask_.empty()) return 1;
    const auto block_classes =
        importance_->block_classes(y).subspan(x / kBlock, divide_up(count, kBlock));
    if (std::ranges::count(block_classes, Importance::BlockClass::settled) ==
        std::ssize(block_classes))
      return 0;
    if (!std::ranges::all_of(block_classes, [](auto block_class) {
          return block_class == Importance::BlockClass::solid;
        }))
      return 1;
    return y % kBlock == 0 ? std::min(kBlock, source_.height() - y) : 0;
  }

  void weigh(int y, int x, int count, int rows) {
    if (importance_ == nullptr) {
      weights_.fill(1);
      return;
    }
    const Importance::Block* blocks = &importance_->blocks(y)[x / Importance::kBlock];
    has_weightless_ = false;
    for (int block = 0; block < divide_up(count, Importance::kBlock); ++block) {
      const float extra = tuned_.exposed_weight * blocks[block].exposure +
                          tuned_.smooth_weight * blocks[block].smoothness;
      const float emphasis =
          mask_.empty() ? importance_->emphasis(y, x / Importance::kBlock + block) : 1;
      const std::uint32_t weight =
          emphasis == 0 ? 0 : 1 + static_cast<std::uint32_t>(extra * emphasis);
      has_weightless_ = has_weightless_ || weight == 0;
      std::fill_n(&weights_[static_cast<std::size_t>(block) * Importance::kBlock],
                  Importance::kBlock, weight * rows);
    }
  }

  // Leaves one colour and weight for each run of visible pixels, and returns how many.
  int merge_runs(int count) {
    int runs = 0;
    std::uint32_t weight = 0;
    for (int i = 0; i < count; ++i) {
      const Color color = colors_[i];
      weight += weights_[i];
      if (i + 1 < count && packed(colors_[i + 1]) == packed(color)) continue;
      if (color.a != 0 && weight > 0) {
        colors_[runs] = color;
        weights_[runs++] = weight;
      }
      weight = 0;
    }
    return runs;
  }

  const PixelSource& source_;
  const Importance* importance_;
  const cv::Mat& mask_;
  ColorCounter& counter_;
  const Tuning& tuned_ = tuning();
  std::array<Color, kSegment> colors_{};
  std::array<std::uint32_t, kSegment> weights_{};
  bool has_weightless_ = false;
};

// Counts one segment in every `period` if `sampled`, and all the others if not.
ColorCounter count_part(const PixelSource& source, const Importance* importance,
                        const CountSettings& settings, std::uint32_t period, bool sampled) {
  std::optional<ColorCounter> total;
  std::mutex total_mutex;
  const Bands bands(source.width(), source.height());
  const auto segments = static_cast<std::uint32_t>(divide_up(source.width(), kSegment));
  parallel_workers(bands.count(), [&](WorkQueue& queue) {
    ColorCounter counter(settings.max_bins, source.area() / kPixelsPerColor);
    RowCounter rows(source, importance, settings.mask, counter);
    while (const auto band = queue.next()) {
      for (int y = bands.begin(*band); y < bands.end(*band); ++y) {
        std::uint32_t next_sample = hash_bits(y, 16) * period >> 16U;
        for (std::uint32_t segment = 0; segment < segments; ++segment) {
          const bool is_sample = segment == next_sample;
          if (is_sample) next_sample += period;
          if (is_sample == sampled) rows.count_segment(y, static_cast<int>(segment) * kSegment);
        }
      }
    }
    const std::lock_guard lock(total_mutex);
    if (total) {
      total->merge(counter);
    } else {
      total = std::move(counter);
    }
  });
  return std::move(*total);
}

}  // namespace

ColorCounter count_colors(const PixelSource& source, const CountSettings& settings,
                          const Importance* importance) {
  const double varied =
      static_cast<double>(source.area()) * (importance != nullptr ? importance->varied_share() : 1);
  const auto period = static_cast<std::uint32_t>(
      source.has_alpha() || !settings.mask.empty()
          ? 1
          : std::max(varied / static_cast<double>(settings.max_samples), 1.0));
  ColorCounter counter = count_part(source, importance, settings, period, true);
  if (source.has_invisible()) counter.note_invisible();
  if (period == 1) return counter;
  // With many samples of each colour, the image has few, and they are quick to count in full.
  constexpr std::size_t kSamplesPerColor = 32;
  if (counter.exact() && counter.size() * kSamplesPerColor <= settings.max_samples) {
    counter.merge(count_part(source, importance, settings, period, false));
  } else {
    counter.extrapolate(period);
  }
  return counter;
}

}  // namespace palettize
