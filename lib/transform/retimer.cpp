#include "transform/retimer.hpp"

#include <algorithm>
#include <cmath>

#include "palettize/error.hpp"

namespace palettize {
namespace {

// Sums of delays carry rounding.
constexpr double kNoTime = 1e-6;

}  // namespace

std::optional<std::int64_t> Retimer::schedule_frame(double seconds) {
  constexpr double kMaxSeconds = 1e7;
  const double limit = options_.duration.value_or(HUGE_VAL);
  double from = std::max(clock_ - options_.start, 0.0);
  clock_ += seconds;
  if (clock_ > kMaxSeconds) throw Error("its times are over the limit of 10,000,000 seconds");
  double to = std::min(clock_ - options_.start, limit);
  if (to - from < kNoTime) return std::nullopt;
  from /= options_.speed;
  to /= options_.speed;
  if (to > kMaxSeconds) throw Error("at this `speed`, it is over the limit of 10,000,000 seconds");
  const auto tick = [&](double time) {
    return std::llround((time + kNoTime / 8) * timing_.ticks_per_second);
  };
  end_ = tick(to);
  if (const auto fps = options_.fps) {
    // Each beat gets the frame that is showing then. Many containers round times to milliseconds.
    const double slack = std::min(1e-3 * *fps, 0.25);
    from = std::ceil(from * *fps - slack) / *fps;
    to = std::ceil(to * *fps - slack) / *fps;
    if (to <= from) return std::nullopt;
  }
  const std::int64_t start = next_free_ == 0 ? 0 : std::max<std::int64_t>(tick(from), next_free_);
  if (start >= tick(to) && next_free_ > 0) {
    ++too_short_count_;
    return std::nullopt;
  }
  next_free_ = start + timing_.shortest;
  return start;
}

bool Retimer::is_over() const {
  return options_.duration && clock_ + kNoTime >= options_.start + *options_.duration;
}

double Retimer::get_progress() const {
  return options_.duration ? std::clamp((clock_ - options_.start) / *options_.duration, 0.0, 1.0)
                           : 0;
}

}  // namespace palettize
