#include "palettize/quantize.hpp"

#include <cmath>
#include <opencv2/core.hpp>
#include <optional>

#include "base/parallel.hpp"
#include "image/colors.hpp"
#include "metrics/tally.hpp"
#include "quantizer/labelling.hpp"
#include "quantizer/parsing.hpp"
#include "rate/selector.hpp"
#include "still/quantize.hpp"
#include "transform/geometry.hpp"

namespace palettize {
namespace {

// Diffusion spends many bytes on a screenshot's gentle gradients. A light parse saves a fifth of
// the file and looks the same, and with so little of the picture varied it takes little time.
bool parses_by_default(const Job& job) {
  const Plan& plan = job.plan();
  if (!can_parse(plan) || !plan.packs_labels || !plan.entries.fitted ||
      plan.effort != Effort::normal || plan.entries.count > static_cast<int>(kByteLabels))
    return false;
  return job.importance().is_mostly_solid();
}

Result quantize_directly(const Job& job) {
  const Plan& plan = job.plan();
  if (const std::vector<Color>& given = plan.entries.given; !given.empty())
    return finish_assignment(job, label_with(job, given), Unused::keep);
  const Histogram histogram = job.count_colors().histogram();
  const ChosenPalette chosen = choose_palette(histogram, plan, plan.entries.count);
  constexpr float kInvisibleWeight = 1;
  LabelAssignment assignment = parses_by_default(job) && !holds_every_color(chosen, histogram)
                                   ? parse(job, chosen.colors, kInvisibleWeight, Effort::fast)
                                   : label_with(job, histogram, chosen);
  Result result = finish_assignment(job, std::move(assignment), unused_entries_rule(plan));
  result.clustering = chosen.clustering;
  return result;
}

Plan with_picked_entries(const cv::Mat& pixels, Plan plan) {
  if (plan.entries.chart.empty()) return plan;
  const Histogram histogram = Job(pixels, plan).count_colors().histogram();
  plan.entries.given = choose_palette(histogram, plan, plan.entries.count).colors;
  plan.entries.chart.clear();
  return plan;
}

// The figures stay those of the measured colours, which is what the panel will show.
Result for_device(const Plan& plan, Result result) {
  if (!plan.device_palette && plan.device_codes.empty()) return result;
  const auto measured = result.on_device.emplace(result.image).palette().colors();
  std::vector<Color> colors(measured.begin(), measured.end());
  if (plan.device_palette) {
    std::ranges::copy(plan.device_palette->colors(), colors.begin());
    result.image = result.image.with_palette(Palette(std::move(colors)));
  } else {
    std::vector<std::int32_t> codes(plan.device_codes.begin(), plan.device_codes.end());
    if (codes.size() < measured.size()) codes.push_back(std::ranges::max(codes) + 1);  // Invisible.
    colors.assign(std::ranges::max(codes) + 1, Color{});
    std::vector<std::uint64_t> counts(colors.size());
    for (std::size_t i = 0; i < codes.size(); ++i) {
      colors[codes[i]] = measured[i];
      counts[codes[i]] = result.counts[i];
    }
    cv::Mat labels = relabel(labels_of(result.image), codes, colors.size());
    result.image = IndexedImage(Palette(std::move(colors)), std::move(labels));
    result.counts = std::move(counts);
  }
  return result;
}

}  // namespace

Result quantize_still(const cv::Mat& pixels, const Plan& plan, const Encoder& encoder,
                      bool needs_score) {
  const Job job(pixels, with_picked_entries(pixels, plan));
  const Encoder as_written = [&](const Result& made) { return encoder(for_device(plan, made)); };
  Result result =
      plan.target.kind == Target::Kind::none ? quantize_directly(job) : search(job, as_written);
  if ((needs_score || std::isfinite(plan.min_quality)) && !result.quality)
    result.quality = job.make_meter().score(result.image);
  if (result.quality) enforce_min_quality(plan, *result.quality);
  return for_device(plan, std::move(result));
}

std::optional<Result> take_own_table(const Image& image, const Options& options) {
  const IndexedFormat& format = indexed_format(options.format);
  if (!image.indexed || format.info.is_pair || names_colors(options) || options.sort ||
      options.smooth || options.min_region > 1 || !make_plan(options).builder->abilities().any_size)
    return std::nullopt;
  const IndexedImage& indexed = *image.indexed;
  const Palette& table = indexed.palette();
  const bool may_be_soft = format.alpha == AlphaSupport::soft && options.alpha == AlphaMode::keep;
  if (std::cmp_greater(table.size(), get_color_count(options)) ||
      (format.alpha == AlphaSupport::none && table.has_alpha()) ||
      (!may_be_soft && std::ranges::any_of(table.colors(), is_translucent)))
    return std::nullopt;
  const cv::Mat painted = reconstruct(indexed);
  if (painted.size() != image.pixels.size() || painted.type() != image.pixels.type() ||
      cv::norm(painted, image.pixels, cv::NORM_INF) != 0)
    return std::nullopt;
  Result result{
      .image = indexed,
      .counts = take_tally(PixelSource(image.pixels), table.colors(), labels_of(indexed)).counts};
  if (options.quality || options.max_bytes || options.min_quality || options.effort == Effort::max)
    result.quality = kExactQuality;
  return result;
}

Encoded encode(const IndexedImage& image, const Options& options, const Metadata& metadata) {
  return write_indexed(indexed_format(options.format), image, metadata,
                       get_packing(options, false));
}

Result quantize(const cv::Mat& pixels, const Options& options) {
  const Plan plan = make_plan(transform_mask(options, pixels.size()));
  std::optional<Result> result;
  const auto encoder = [&](const Result& made) { return encode(made.image, options); };
  const Geometry geometry(pixels.size(), options);
  with_threads(options.threads,
               [&] { result = quantize_still(geometry.apply(pixels), plan, encoder); });
  if (geometry.note()) result->notes.push_back(*geometry.note());
  return std::move(*result);
}

}  // namespace palettize
