#pragma once

#include <map>
#include <optional>

#include "perception/quality.hpp"
#include "quantizer/palette_sizes.hpp"
#include "quantizer/parsing.hpp"

namespace palettize {

struct Trial {
  LabelAssignment assignment;
  Clustering clustering;
  std::optional<double> quality = {};  ///< Once it has been needed.
};

/// Chooses the number of entries, the entries and the labels together, to minimise
/// visible error + rate weight * bits.
class Optimiser {
 public:
  /// `palettes` may be those of the image that `job` is a sample of.
  Optimiser(const Job& job, PaletteSizes& palettes) : job_(job), palettes_(palettes) {}

  /// A weight of 0 gives the best-looking picture for the palette's size.
  Trial run(float rate_weight, Effort effort);

  /// With this many entries and no parse.
  Trial run_with_size(int size);

  /// False if neither the palette's size nor the labels can follow the weight.
  [[nodiscard]] bool weight_matters() const;

  [[nodiscard]] Trial as_trial(LabelAssignment assignment, const SizedPalette& start) const;
  double quality_of(Trial& trial);
  const QualityMeter& meter();
  [[nodiscard]] const Job& job() const { return job_; }

 private:
  // What is known of the picture in which every pixel takes its nearest entry.
  struct Undithered {
    std::optional<std::size_t> sample_size;
    std::optional<double> quality;
  };

  const SizedPalette& palette_for(float rate_weight);
  [[nodiscard]] LabelAssignment nearest(const SizedPalette& start) const;
  [[nodiscard]] std::size_t quick_size(const std::vector<Color>& colors, cv::Mat labels) const;

  [[nodiscard]] Trial nearest_if_better(const SizedPalette& start, Trial parsed);
  [[nodiscard]] Trial polish(const SizedPalette& start);

  const Job& job_;
  PaletteSizes& palettes_;
  std::optional<QualityMeter> meter_;
  std::optional<ColorCells> cells_;
  std::map<const SizedPalette*, Undithered> undithered_;
};

}  // namespace palettize
