#pragma once

#include <map>

#include "color/point_set.hpp"
#include "quantizer/choose_palette.hpp"
#include "quantizer/job.hpp"

namespace palettize {

struct SizedPalette {
  ChosenPalette chosen;
  double error;  ///< Weighted and squared, per varied pixel, if each takes its nearest entry.
};

/// One image's palettes of every allowed size, each built when it is first asked for.
class PaletteSizes {
 public:
  explicit PaletteSizes(const Job& job);
  /// For the counts of any number of images, which have so many varied pixels in all.
  PaletteSizes(const Plan& plan, Histogram histogram, double varied_pixels);

  /// They are equal if the options fix the palette.
  [[nodiscard]] int least_size() const;
  [[nodiscard]] int greatest_size() const { return static_cast<int>(top_.chosen.colors.size()); }

  const SizedPalette& of_size(int size);

  /// About the fewest entries with at most this error, or else `most` of them.
  const SizedPalette& for_error(double allowed, int most);

  /// Whether the largest palette gives every pixel its own colour.
  [[nodiscard]] bool can_be_exact() const { return holds_every_color(top_.chosen, histogram_); }

  [[nodiscard]] bool limits_bytes() const { return plan_.target.kind == Target::Kind::bytes; }
  [[nodiscard]] const Histogram& histogram() const { return histogram_; }

 private:
  [[nodiscard]] SizedPalette build(int size) const;

  const Plan& plan_;
  double varied_pixels_;
  Histogram histogram_;
  PointSet points_;
  SizedPalette top_;
  std::map<int, SizedPalette> smaller_;
};

}  // namespace palettize
