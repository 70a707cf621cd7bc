#pragma once

#include <optional>
#include <string>
#include <vector>

#include "histogram/color_counter.hpp"
#include "image/histogram.hpp"
#include "image/pixel_source.hpp"
#include "options/plan.hpp"
#include "perception/importance.hpp"
#include "perception/quality.hpp"

namespace palettize {

/// The note that soft alpha has to be rounded, if the plan's output cannot hold it.
std::optional<std::string> alpha_rounding(const Plan& plan);

/// Adds an invisible entry at the end of a given palette that has none, so that the palette's own
/// indices keep their meaning. False if there is no room.
bool ensure_invisible_entry(Plan& plan);
[[noreturn]] void fail_no_invisible_entry();

/// One image with the plan as it applies to it.
class Job {
 public:
  Job(const cv::Mat& pixels, Plan plan);
  /// A part of an animation's frame, whose alpha suits the output already.
  Job(const cv::Mat& pixels, Plan plan, Importance importance);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  /// What results are measured against.
  [[nodiscard]] const PixelSource& original() const { return original_; }
  /// The same, smoothed if the plan says so, and with alpha rounded if the output cannot hold it.
  [[nodiscard]] const PixelSource& source() const { return source_; }
  [[nodiscard]] const Space& space() const { return plan_.space; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  [[nodiscard]] QualityMeter make_meter() const {
    return {original_, original_.has_alpha(), plan_.space.encoding(), plan_.pixels.mask};
  }

  [[nodiscard]] bool is_nine_patch() const { return is_nine_patch_; }
  /// The format holds no alpha, so both of those lie over the background.
  [[nodiscard]] bool is_flattened() const { return is_flattened_; }
  /// Up to two of the colours under alpha 0.
  [[nodiscard]] const std::vector<Color>& hidden() const { return hidden_; }

  /// Made on first use, which must not be from several threads.
  [[nodiscard]] const Importance& importance() const;

  /// Each counts by its level in any mask, as in count_colors().
  [[nodiscard]] double varied_pixels() const;

  [[nodiscard]] ColorCounter count_colors() const;

  /// The same pixels, with the entry count, the builder and the dither of another plan.
  [[nodiscard]] Job with_labelling_of(const Plan& plan) const;

  /// The same job on PixelSource::bands(), if it has no mask.
  [[nodiscard]] Job sample(int rows, int period) const;

 private:
  Job(Plan plan, PixelSource original, PixelSource source)
      : plan_(std::move(plan)), original_(std::move(original)), source_(std::move(source)) {}

  void fit_alpha_to_output(const cv::Mat& pixels);
  void keep_conventions(const cv::Mat& pixels);
  [[nodiscard]] bool counts(Color color) const;
  void list_large_solids();

  Plan plan_;
  PixelSource original_;
  PixelSource source_;
  std::vector<std::string> notes_;
  std::vector<Color> hidden_;
  bool is_nine_patch_ = false;
  bool is_flattened_ = false;
  mutable std::optional<Importance> importance_;
};

}  // namespace palettize
