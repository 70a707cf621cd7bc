#include "quantizer/job.hpp"

#include <opencv2/core.hpp>
#include "base/effort.hpp"
#include "base/format_text.hpp"
#include "histogram/count.hpp"
#include "image/colors.hpp"
#include "image/conventions.hpp"
#include "palettize/error.hpp"
#include "segment/smooth.hpp"

namespace palettize {

std::optional<std::string> alpha_rounding(const Plan& plan) {
  const bool format_is_soft = plan.format->alpha == AlphaSupport::soft;
  const std::vector<Color>& given = plan.entries.given;
  if (format_is_soft && (given.empty() || std::ranges::any_of(given, is_translucent)))
    return std::nullopt;
  return format_text("{} has no partial transparency, so alpha was rounded to on or off",
                     format_is_soft ? "the palette" : plan.format->info.name);
}

bool ensure_invisible_entry(Plan& plan) {
  std::vector<Color>& given = plan.entries.given;
  if (given.empty() || std::ranges::count(given, 0, &Color::a) > 0) return true;
  if (given.size() == plan.format->info.max_colors) return false;
  given.push_back(kTransparent);
  return true;
}

void fail_no_invisible_entry() {
  throw Error(
      "the image has transparency, but the palette has no transparent entry and no room for one; "
      "`alpha` flatten removes it");
}

Job::Job(const cv::Mat& pixels, Plan plan, Importance importance)
    : plan_(std::move(plan)),
      original_(pixels),
      source_(original_),
      importance_(std::move(importance)) {
  if (plan_.weighs_pixels && plan_.entries.given.empty()) list_large_solids();
}

Job::Job(const cv::Mat& pixels, Plan plan)
    : plan_(std::move(plan)),
      original_(pixels, plan_.pixels.order, plan_.pixels.alpha, plan_.pixels.background),
      source_(original_) {
  if (source_.has_alpha()) fit_alpha_to_output(pixels);
  if (source_.has_invisible()) keep_conventions(pixels);
  if (const auto radii = plan_.pixels.smooth)
    source_ = PixelSource(smooth(source_, (*radii)[0], (*radii)[1]));
  if (plan_.weighs_pixels && plan_.entries.given.empty()) list_large_solids();
}

// Whether the mask leaves any pixel of the colour a weight.
bool Job::counts(Color color) const {
  const cv::Mat& mask = plan_.pixels.mask;
  std::vector<Color> row = source_.row_buffer();
  for (int y = 0; y < mask.rows; ++y) {
    source_.read(y, row.data());
    for (int x = 0; x < mask.cols; ++x) {
      if (row[x] == color && *mask.ptr(y, x) > 0) return true;
    }
  }
  return mask.empty();
}

void Job::list_large_solids() {
  constexpr double kLeastShare = 0.002;
  Plan::Entries& entries = plan_.entries;
  for (const auto& [color, share] : importance().solids()) {
    if (share >= kLeastShare && snap(color, entries.bits) == color && !entries.is_pinned(color) &&
        counts(color))
      entries.solids.push_back(color);
  }
}

void Job::keep_conventions(const cv::Mat& pixels) {
  Plan::Entries& entries = plan_.entries;
  hidden_ = hidden_colors(pixels, plan_.pixels.order);
  if (hidden_.size() == 1 && std::ranges::count(entries.pinned, kTransparent) == 0)
    entries.invisible = snap(hidden_[0], entries.bits);

  const std::vector<Color> markers =
      plan_.format->info.is_pair ? std::vector<Color>() : nine_patch_markers(source_);
  is_nine_patch_ = !markers.empty();
  for (const Color marker : markers) {
    // The transparent entry needs room too.
    if (entries.given.empty() && !entries.is_pinned(marker) &&
        std::ssize(entries.pinned) + 1 < entries.count)
      entries.pinned.push_back(marker);
  }
}

void Job::fit_alpha_to_output(const cv::Mat& pixels) {
  if (plan_.format->alpha == AlphaSupport::none &&
      (source_.has_soft_alpha() || source_.has_invisible())) {
    const Color background = plan_.pixels.background.value_or(kDefaultBackground);
    original_ = source_ = PixelSource(pixels, plan_.pixels.order, AlphaMode::flatten, background);
    is_flattened_ = true;
    notes_.push_back(format_text("{} holds no transparency, so the picture was laid over {}",
                                 plan_.format->info.name, to_hex(background)));
    return;
  }
  if (const auto note = alpha_rounding(plan_); note && source_.has_soft_alpha()) {
    source_ = PixelSource(pixels, plan_.pixels.order, AlphaMode::binary);
    notes_.push_back(*note);
  }
  if (!source_.has_invisible()) return;
  const std::size_t size = plan_.entries.given.size();
  if (!ensure_invisible_entry(plan_)) fail_no_invisible_entry();
  if (plan_.entries.given.size() > size)
    notes_.push_back(format_text(
        "a transparent entry was added to the palette as index {}; `alpha` flatten avoids that",
        size));
}

const Importance& Job::importance() const {
  if (importance_) return *importance_;
  importance_.emplace(source_);
  const cv::Mat& mask = plan_.pixels.mask;
  if (mask.empty()) return *importance_;
  constexpr float kWhereBlack = 1.0F / 16;  // It is coarse there, but still a picture.
  constexpr int kBlock = Importance::kBlock;
  cv::Mat emphasis(divide_up(mask.rows, kBlock), divide_up(mask.cols, kBlock), CV_32FC1,
                   cv::Scalar(kWhereBlack));
  for (int y = 0; y < mask.rows; ++y) {
    for (int x = 0; x < mask.cols; ++x) {
      auto& block = emphasis.at<float>(y / kBlock, x / kBlock);
      block = std::max(block, static_cast<float>(*mask.ptr(y, x)) / UINT8_MAX);
    }
  }
  return *(importance_ = importance_->emphasised(emphasis, {{}, mask.size()}));
}

double Job::varied_pixels() const {
  const cv::Mat& mask = plan_.pixels.mask;
  return (mask.empty() ? static_cast<double>(source_.area()) : cv::sum(mask)[0]) *
         importance().varied_share();
}

Job Job::with_labelling_of(const Plan& plan) const {
  static_cast<void>(importance());
  Job job = *this;
  job.plan_.entries.count = plan.entries.count;
  job.plan_.builder = plan.builder;
  job.plan_.builder_space = plan.builder_space;
  job.plan_.space = plan.space;
  job.plan_.dither = plan.dither;
  return job;
}

Job Job::sample(int rows, int period) const {
  return {plan_, original_.bands(rows, period), source_.bands(rows, period)};
}

ColorCounter Job::count_colors() const {
  const std::size_t bins = plan_.builder->bins(plan_.entries.count);
  const std::size_t least_samples = plan_.weighs_pixels ? 1 << 16 : 1 << 17;
  const std::size_t samples_per_bin = by_effort(plan_.effort, 8, 12, 32);
  const CountSettings settings{bins, std::max(least_samples, samples_per_bin * bins),
                               plan_.pixels.mask};
  const Importance* weights = plan_.weighs_pixels ? &importance() : nullptr;
  return palettize::count_colors(source_, settings, weights);
}

}  // namespace palettize
