#pragma once

#include <cmath>
#include <optional>

#include "image/patch.hpp"
#include "palettize/options.hpp"

namespace palettize {

/// Cuts a clip to the part that is asked for, changes its speed, and puts its frames on a format's
/// clock. Starts are rounded and not lengths, so the clock does not drift.
class Retimer {
 public:
  Retimer(const Options& options, FrameTiming timing) : options_(options), timing_(timing) {}

  /// The tick at which the clip's next frame starts, or nothing if it is dropped.
  std::optional<std::int64_t> schedule_frame(double seconds);

  [[nodiscard]] bool is_over() const;
  /// The tick at which the last frame ends.
  [[nodiscard]] std::int64_t end() const { return std::max(end_, next_free_); }
  /// What `hold` adds to the last frame.
  [[nodiscard]] std::int64_t get_hold_ticks() const {
    return std::llround(options_.hold * timing_.ticks_per_second);
  }
  /// How many were dropped as too short for the format.
  [[nodiscard]] std::size_t count_too_short() const { return too_short_count_; }
  [[nodiscard]] double get_progress() const;

 private:
  const Options& options_;
  FrameTiming timing_;
  double clock_ = 0;
  std::int64_t end_ = 0;
  std::int64_t next_free_ = 0;
  std::size_t too_short_count_ = 0;
};

}  // namespace palettize
