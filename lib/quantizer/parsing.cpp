#include "quantizer/parsing.hpp"

#include <algorithm>
#include <cmath>
#include "cluster/refit.hpp"
#include "image/colors.hpp"
#include "mapping/parse/rate_aware.hpp"
#include "perception/tuning.hpp"

namespace palettize {

namespace {

// The score is a mean that hardly sees bands, and lets the weight soar on a plain picture. So for
// a quality, gradients are treated as they would be in a photograph of that quality.
float band_care(const Target& target, float rate_weight) {
  if (target.kind != Target::Kind::quality) return 1;
  constexpr double kAlwaysSafe = 3;
  constexpr double kMostOverUsual = 1.5;
  const double care =
      rate_weight / (kAlwaysSafe + kMostOverUsual * get_typical_weight(target.value));
  // In steps, so that targets which lead to the same weight mostly give the same file.
  constexpr double kStepsPerDoubling = 2;
  return static_cast<float>(
      std::exp2(std::ceil(kStepsPerDoubling * std::log2(std::max(care, 1.0))) / kStepsPerDoubling));
}

DitherRules make_parse_rules(const Job& job, std::span<const Color> colors, float rate_weight) {
  const Plan& plan = job.plan();
  return {job.space(),
          colors,
          job.importance(),
          {plan.dither_strength, plan.entries.fitted, tuning().parse_blur, tuning().parse_blur,
           band_care(plan.target, rate_weight)}};
}

// Under a limit on bytes, bands and frayed outlines are the least of a screenshot's faults, and
// preventing them would take the bytes that text needs.
DitherRules make_graphic_rules(const Job& job, std::span<const Color> colors, float rate_weight) {
  const Plan& plan = job.plan();
  constexpr float kBandCareUnderLimit = 0.3F;
  constexpr float kBandCareForQuality = 6;
  constexpr float kOutlineCareForQuality = 0.15F;
  constexpr float kBlurIfSmoothUnderLimit = 0.5F;
  const bool limits_bytes = plan.target.kind == Target::Kind::bytes;
  return {
      job.space(),
      colors,
      job.importance(),
      {.strength = plan.dither_strength,
       .blur = fitted::graphic::kBlur,
       .blur_in_texture = fitted::graphic::kBlur,
       .band_care = limits_bytes ? kBandCareUnderLimit
                                 : kBandCareForQuality * band_care(plan.target, rate_weight),
       .blur_if_smooth = limits_bytes ? kBlurIfSmoothUnderLimit : DitherSettings().blur_if_smooth,
       .outline_care = limits_bytes ? 0 : kOutlineCareForQuality}};
}

constexpr MatchSearchLimits kWideSearch{.copy_groups = 200, .slack = 12, .strip_rows = 256};

}  // namespace

bool can_parse(const Plan& plan) {
  return plan.dither == Dither::diffusion && plan.format->tokens != nullptr;
}

bool can_refit(const Plan& plan) {
  return plan.dither == Dither::diffusion && plan.entries.given.empty() &&
         plan.builder->abilities().least_squares;
}

void refit(const Job& job, const DitherRules& rules, LabelAssignment& assignment) {
  const Plan::Entries& entries = job.plan().entries;
  const auto is_fixed = [&](Color color) {
    return entries.is_pinned(color) || job.importance().is_solid(color);
  };
  assignment.colors =
      refit_palette({job.source(), job.space(), rules, assignment.labels, is_fixed, entries.bits},
                    assignment.colors);
}

bool trades_text(const Job& job) {
  const Plan& plan = job.plan();
  return can_parse(plan) && plan.entries.fitted && job.importance().is_graphic() &&
         (plan.target.kind == Target::Kind::quality || plan.target.kind == Target::Kind::bytes);
}

ColorCells count_cells(const Job& job) {
  return {job.source(), job.space(), make_graphic_rules(job, {}, 1)};
}

LabelAssignment parse_graphic(const Job& job, const ColorCells& cells, std::vector<Color> colors,
                              float rate_weight, Effort effort, const Backdrop* backdrop) {
  using Freedom = EntropyTable::Freedom;
  const Plan& plan = job.plan();
  const auto get_freedom = [&](Color color) {
    if (!can_refit(plan) || plan.entries.is_pinned(color)) return Freedom::pinned;
    return job.importance().is_solid(color) ? Freedom::droppable : Freedom::movable;
  };
  const EntropyTable table(cells, std::move(colors),
                           {job.space(), rate_weight, plan.entries.bits, get_freedom});
  // A strip cannot copy from the one before, so there are only as many as threads can use.
  constexpr std::size_t kPixelsPerStrip = 1 << 20;
  const auto strip_count =
      static_cast<int>(2 * divide_up(job.source().area(), 2 * kPixelsPerStrip));
  const TokenCosts& costs = *plan.format->tokens;
  MatchSearchLimits limits =
      effort == Effort::max
          ? kWideSearch
          : MatchSearchLimits{.copy_groups = effort == Effort::fast ? 1 : costs.cheap_groups};
  limits.strip_rows = std::max(
      limits.strip_rows,
      Importance::kBlock * divide_up(job.source().height(), strip_count * Importance::kBlock));
  return {table.colors(), map_rate_aware({job.source(), job.space(), table.colors()},
                                         make_graphic_rules(job, table.colors(), rate_weight),
                                         {costs, rate_weight, 8, limits, backdrop, &table})};
}

LabelAssignment parse(const Job& job, std::vector<Color> colors, float rate_weight, Effort effort,
                      const Backdrop* backdrop) {
  const Plan& plan = job.plan();
  LabelAssignment assignment{std::move(colors), {}};
  const DitherRules rules = make_parse_rules(job, assignment.colors, rate_weight);
  const TokenCosts& costs = *plan.format->tokens;
  const int depth = plan.packs_labels ? index_depth(assignment.colors.size()) : 8;
  const auto label = [&](MatchSearchLimits match_limits) {
    assignment.labels = map_rate_aware({job.source(), job.space(), assignment.colors}, rules,
                                       {costs, rate_weight, depth, match_limits, backdrop});
  };
  const bool refits = effort == Effort::max && can_refit(plan) && backdrop == nullptr;
  if (effort != Effort::max || refits)
    label({.copy_groups = effort == Effort::fast ? 1 : costs.cheap_groups});
  if (effort != Effort::max) return assignment;

  if (refits) refit(job, rules, assignment);
  label(kWideSearch);
  if (refits) refit(job, rules, assignment);
  return assignment;
}

}  // namespace palettize
