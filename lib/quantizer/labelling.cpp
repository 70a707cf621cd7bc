#include "quantizer/labelling.hpp"

#include <algorithm>
#include <cmath>
#include <queue>

#include "base/parallel.hpp"
#include "image/color_set.hpp"
#include "image/conventions.hpp"
#include "mapping/mapping.hpp"
#include "metrics/tally.hpp"
#include "segment/regions.hpp"

namespace palettize {
namespace {

struct Outlier {
  double error;
  Color color;
  cv::Point at;

  bool operator<(const Outlier& other) const { return error > other.error; }
};

// The `count` worst-served pixels of distinct colours that the palette lacks, the worst first.
std::vector<Outlier> find_outliers(const Job& job, const LabelAssignment& assignment,
                                   std::size_t count) {
  const PixelSource& source = job.source();
  const cv::Mat& mask = job.plan().pixels.mask;
  ColorSet seen;
  for (const Color color : assignment.colors) seen.insert(color);
  std::priority_queue<Outlier> worst;
  std::vector<Color> row = source.row_buffer();
  std::vector<std::int32_t> labels(source.width());
  for (int y = 0; y < source.height(); ++y) {
    source.read(y, row.data());
    load_label_row(assignment.labels, y, labels);
    for (int x = 0; x < source.width(); ++x) {
      const double error = squared_error(row[x], assignment.colors[labels[x]]);
      if (row[x].a == 0 || (!mask.empty() && *mask.ptr(y, x) == 0) ||
          (worst.size() == count && error <= worst.top().error))
        continue;
      const Color color = snap(row[x], job.plan().entries.bits);
      if (!seen.insert(color)) continue;
      worst.push({error, color, {x, y}});
      if (worst.size() > count) worst.pop();
    }
  }
  std::vector<Outlier> outliers(worst.size());
  for (std::size_t i = outliers.size(); i-- > 0; worst.pop()) outliers[i] = worst.top();
  return outliers;
}

std::vector<std::size_t> unused_entries(const Job& job, const LabelAssignment& assignment,
                                        const Tally& tally) {
  std::vector<std::size_t> unused;
  for (std::size_t i = 0; i < assignment.colors.size(); ++i) {
    if (tally.counts[i] == 0 && !job.plan().entries.is_pinned(assignment.colors[i]))
      unused.push_back(i);
  }
  return unused;
}

// Gives unused entries the colours of the worst-served pixels. False if there are none.
bool refill(const Job& job, LabelAssignment& assignment, const std::vector<std::size_t>& unused) {
  const std::vector<Outlier> outliers = find_outliers(job, assignment, unused.size());
  for (std::size_t i = 0; i < outliers.size(); ++i) {
    assignment.colors[unused[i]] = outliers[i].color;
    assignment.labels(cv::Rect(outliers[i].at, cv::Size(1, 1)))
        .setTo(static_cast<double>(unused[i]));
  }
  // Other pixels may be nearer to the new entries too, which only undithered labels promise.
  if (job.plan().dither == Dither::none) assignment.labels = label_pixels(job, assignment.colors);
  return !outliers.empty();
}

void drop(LabelAssignment& assignment, Tally& tally, const std::vector<std::size_t>& unused) {
  std::vector<std::int32_t> new_label(assignment.colors.size());
  std::int32_t kept = 0;
  for (std::size_t i = 0; i < new_label.size(); ++i) {
    if (std::ranges::binary_search(unused, i)) continue;
    assignment.colors[kept] = assignment.colors[i];
    tally.counts[kept] = tally.counts[i];
    new_label[i] = kept++;
  }
  assignment.colors.resize(kept);
  tally.counts.resize(kept);
  assignment.labels = relabel(assignment.labels, new_label, kept);
}

void sort_entries(const Plan::Entries& entries, LabelAssignment& assignment, Tally& tally) {
  const std::vector<Color> colors = assignment.colors;
  const std::vector<std::uint64_t> counts = tally.counts;
  const std::vector<std::size_t> order = sorted_entries(
      entries, colors, std::vector<double>(counts.begin(), counts.end()), Sort::light);
  std::vector<std::int32_t> new_label(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    assignment.colors[i] = colors[order[i]];
    tally.counts[i] = counts[order[i]];
    new_label[order[i]] = static_cast<std::int32_t>(i);
  }
  assignment.labels = relabel(assignment.labels, new_label, order.size());
}

LabelAssignment follow_builder(const Job& job, const Histogram& histogram,
                               const ChosenPalette& chosen) {
  const MapRequest request{job.source(), job.space(), chosen.colors};
  if (chosen.histogram_labels.empty()) {
    return {chosen.colors, holds_every_color(chosen, histogram) && job.plan().pixels.mask.empty()
                               ? map_nearest(request)
                               : label_pixels(job, chosen.colors)};
  }
  std::vector<Color> proxies;
  for (const auto& entry : histogram.entries()) proxies.push_back(entry.color);
  std::vector<std::int32_t> labels = chosen.histogram_labels;
  if (histogram.has_invisible()) {
    proxies.push_back(kTransparent);
    labels.push_back(0);
  }
  return {chosen.colors, map_through(request, proxies, labels)};
}

LabelAssignment with_clean_regions(const Job& job, LabelAssignment assignment) {
  if (job.plan().min_region == 1) return assignment;
  const int type = assignment.labels.type();
  assignment.labels.convertTo(assignment.labels, CV_32S);
  remove_fringes(job.source(), assignment.colors, assignment.labels);
  merge_small_regions(job.space(), assignment.colors, job.plan().min_region, assignment.labels);
  assignment.labels.convertTo(assignment.labels, type);
  return assignment;
}

}  // namespace

DitherSettings dither_settings(const Plan& plan) {
  // The fewer the colours, the more banding outweighs grain. Full diffusion would also scatter
  // stray dots, which is the price of true tones only when the palette is not the image's own.
  constexpr float kBlurWithMany = 0.6F;
  constexpr float kBlurWithFew = 0.8F;
  const auto entries = static_cast<float>(plan.entries.given.empty() ? plan.entries.count
                                                                     : plan.entries.given.size());
  const float many = std::clamp(std::log2(entries / 16) / 4, 0.0F, 1.0F);
  // With many, texture hides their steps, and dither there would only cost bytes.
  constexpr float kBlurInTextureWithMany = 0.2F;
  return {plan.dither_strength, plan.entries.fitted, std::lerp(kBlurWithFew, kBlurWithMany, many),
          std::lerp(kBlurWithFew, kBlurInTextureWithMany, many)};
}

cv::Mat label_pixels(const Job& job, std::span<const Color> palette, cv::Point origin) {
  const Plan& plan = job.plan();
  const MapRequest request{job.source(), job.space(), palette};
  if (plan.dither == Dither::none) return map_nearest(request);
  const DitherRules rules(job.space(), palette, job.importance(), dither_settings(plan));
  if (plan.dither == Dither::atkinson) return map_atkinson(request, rules);
  if (plan.dither != Dither::diffusion) return map_ordered(request, rules, plan.dither, origin);
  cv::Mat labels = map_diffused(request, rules);
  if (plan.searches_labels) search_directly(request, rules, labels);
  return labels;
}

LabelAssignment label_with(const Job& job, const Histogram& histogram,
                           const ChosenPalette& chosen) {
  return with_clean_regions(job, follow_builder(job, histogram, chosen));
}

LabelAssignment label_with(const Job& job, const std::vector<Color>& given) {
  return with_clean_regions(job, {given, label_pixels(job, given)});
}

Unused unused_entries_rule(const Plan& plan) {
  if (!plan.entries.given.empty()) return Unused::keep;
  return plan.builder->abilities().fills_size && plan.min_region == 1 ? Unused::refill
                                                                      : Unused::drop;
}

Result finish_assignment(const Job& job, LabelAssignment assignment, Unused unused) {
  // New entries can empty others, but each round leaves far fewer.
  constexpr int kMaxRefills = 16;
  if (job.is_nine_patch()) restore_border(job.source(), assignment.colors, assignment.labels);
  Tally tally = take_tally(job.original(), assignment.colors, assignment.labels);
  for (int round = 0; unused != Unused::keep; ++round) {
    const std::vector<std::size_t> entries = unused_entries(job, assignment, tally);
    if (entries.empty()) break;
    if (unused == Unused::refill && round < kMaxRefills && refill(job, assignment, entries)) {
      tally = take_tally(job.original(), assignment.colors, assignment.labels);
    } else {
      drop(assignment, tally, entries);
    }
  }
  if (job.plan().entries.is_sorted()) sort_entries(job.plan().entries, assignment, tally);
  const auto invisible = std::ranges::find(assignment.colors, 0, &Color::a);
  if (invisible != assignment.colors.end() && job.plan().entries.given.empty())
    *invisible = job.plan().entries.invisible;
  const bool keeps_hidden = job.hidden().empty() || (invisible != assignment.colors.end() &&
                                                     job.hidden() == std::vector{*invisible});
  return {.image = {Palette(std::move(assignment.colors)), std::move(assignment.labels)},
          .counts = std::move(tally.counts),
          .mse = tally.mse,
          .notes = job.notes(),
          .losses = {.hidden_color = !keeps_hidden, .alpha = job.is_flattened()}};
}

}  // namespace palettize
