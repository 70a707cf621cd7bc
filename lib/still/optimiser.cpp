#include "still/optimiser.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "codec/format.hpp"
#include "image/colors.hpp"
#include "image/conventions.hpp"
#include "mapping/mapping.hpp"
#include "perception/tuning.hpp"
#include "quantizer/parsing.hpp"

namespace palettize {
namespace {

// Below this the parse changes next to nothing.
constexpr double kLeastWeightToParse = 0.1;

}  // namespace

const QualityMeter& Optimiser::meter() {
  if (!meter_) meter_ = job_.make_meter();
  return *meter_;
}

double Optimiser::quality_of(Trial& trial) {
  if (!trial.quality)
    trial.quality = meter().score(
        PixelSource(reconstruct(Palette(trial.assignment.colors), trial.assignment.labels)));
  return *trial.quality;
}

bool Optimiser::weight_matters() const {
  return can_parse(job_.plan()) || palettes_.least_size() < palettes_.greatest_size();
}

// The fewest entries whose error is in proportion to the rate weight: finer steps would only be
// paid for and then blurred away by the parse.
const SizedPalette& Optimiser::palette_for(float rate_weight) {
  constexpr int kMostToParse = kByteLabels;
  const double allowed = tuning().error_per_weight * rate_weight;
  const int greatest = palettes_.greatest_size();
  if (!can_parse(job_.plan()) || greatest <= kMostToParse || palettes_.least_size() > kMostToParse)
    return palettes_.for_error(allowed, greatest);
  // Palettes too large to parse share out the smallest weights.
  const double share = rate_weight / kLeastWeightToParse;
  return share >= 1
             ? palettes_.for_error(allowed, kMostToParse)
             : palettes_.for_error(palettes_.of_size(kMostToParse).error * share * share, greatest);
}

LabelAssignment Optimiser::nearest(const SizedPalette& start) const {
  return {start.chosen.colors, map_nearest({job_.source(), job_.space(), start.chosen.colors})};
}

std::size_t Optimiser::quick_size(const std::vector<Color>& colors, cv::Mat labels) const {
  return write_indexed(*job_.plan().format, {Palette(colors), std::move(labels)}, {},
                       {.effort = Effort::fast})
      .size();
}

Trial Optimiser::as_trial(LabelAssignment assignment, const SizedPalette& start) const {
  if (job_.is_nine_patch()) restore_border(job_.source(), assignment.colors, assignment.labels);
  return {std::move(assignment), start.chosen.clustering};
}

// The parse knows nothing of PNG's filters or of distant repeats, and can spoil a ramp or a tiled
// pattern that would have packed well as it was.
Trial Optimiser::nearest_if_better(const SizedPalette& start, Trial parsed) {
  constexpr int kBandRows = 64;
  constexpr int kPeriod = 8;
  const std::vector<Color>& colors = start.chosen.colors;
  Undithered& known = undithered_[&start];
  if (!known.sample_size)
    known.sample_size = quick_size(
        colors, map_nearest({job_.source().bands(kBandRows, kPeriod), job_.space(), colors}));
  if (*known.sample_size > quick_size(parsed.assignment.colors,
                                      sample_bands(parsed.assignment.labels, kBandRows, kPeriod)) ||
      (known.quality && *known.quality < quality_of(parsed)))
    return parsed;
  Trial undithered = as_trial(nearest(start), start);
  known.quality = quality_of(undithered);
  const bool is_better = known.quality >= quality_of(parsed) &&
                         quick_size(colors, undithered.assignment.labels) <=
                             quick_size(parsed.assignment.colors, parsed.assignment.labels);
  return std::move(is_better ? undithered : parsed);
}

// Dithers and refits by turns, while that helps.
Trial Optimiser::polish(const SizedPalette& start) {
  constexpr int kPasses = 8;
  constexpr double kLeastGain = 0.06;
  const Plan& plan = job_.plan();
  LabelAssignment assignment{start.chosen.colors, {}};
  std::optional<Trial> best;
  for (int pass = 1; pass <= kPasses; ++pass) {
    const DitherRules rules(job_.space(), assignment.colors, job_.importance(),
                            dither_settings(plan));
    assignment.labels = map_diffused({job_.source(), job_.space(), assignment.colors}, rules);
    refit(job_, rules, assignment);
    // A search reports its own progress.
    if (plan.target.kind == Target::Kind::best_looking)
      plan.progress(static_cast<double>(pass) / kPasses);
    Trial trial = as_trial(assignment, start);
    const double gain = best ? quality_of(trial) - quality_of(*best) : HUGE_VAL;
    if (gain > 0) best = std::move(trial);
    if (gain < kLeastGain) break;
  }
  return std::move(*best);
}

Trial Optimiser::run_with_size(int size) {
  const SizedPalette& start = palettes_.of_size(size);
  return as_trial(can_parse(job_.plan()) ? nearest(start)
                                         : label_with(job_, palettes_.histogram(), start.chosen),
                  start);
}

Trial Optimiser::run(float rate_weight, Effort effort) {
  if (rate_weight > 0 && trades_text(job_) &&
      palettes_.greatest_size() <= static_cast<int>(kByteLabels)) {
    const SizedPalette& full = palettes_.of_size(palettes_.greatest_size());
    if (!cells_) cells_ = count_cells(job_);
    return as_trial(parse_graphic(job_, *cells_, full.chosen.colors, rate_weight, effort), full);
  }
  const SizedPalette& start = palette_for(rate_weight);
  if (start.chosen.colors.size() <= kByteLabels) {
    if (rate_weight > 0 && can_parse(job_.plan()))
      return nearest_if_better(
          start, as_trial(parse(job_, start.chosen.colors, rate_weight, effort), start));
    if (effort == Effort::max && can_refit(job_.plan()) &&
        !holds_every_color(start.chosen, palettes_.histogram()))
      return polish(start);
  }
  return as_trial(label_with(job_, palettes_.histogram(), start.chosen), start);
}

}  // namespace palettize
