#include "animation/frame_preparer.hpp"

#include "animation/canvas.hpp"
#include "base/parallel.hpp"
#include "perception/tuning.hpp"
#include "quantizer/parsing.hpp"

namespace palettize {
namespace {

constexpr int kBlock = Importance::kBlock;

cv::Rect find_unsettled_area(const cv::Mat& emphasis) {
  const cv::Rect blocks =
      bounds_where<float>(emphasis, emphasis, [](float times, float) { return times > 0; });
  return {blocks.tl() * kBlock, blocks.br() * kBlock};
}

}  // namespace

const std::vector<Color>& choose_entries(PaletteSizes& palettes, float rate_weight, bool is_graphic,
                                         double coarser) {
  // Text is not dithered, and shows every error. Fewer entries save little until there are very
  // few.
  constexpr double kForText = 0.02;
  constexpr double kWeightOfATightLimit = 10;
  // Beyond this error, small areas lose their hue, which only a limit on bytes is worth.
  constexpr double kMaxError = 25;
  const double max_error = palettes.limits_bytes() ? HUGE_VAL : kMaxError;
  if (is_graphic) coarser = kForText * (1 + rate_weight / kWeightOfATightLimit);
  return palettes
      .for_error(std::min(coarser * tuning().error_per_weight * rate_weight, max_error),
                 kByteLabels)
      .chosen.colors;
}

void PreparedFrame::make_job(const Plan& plan, bool keeps_palettes) {
  aim = advice.aim(place.area).clone();
  if (keeps_palettes) earlier_job = std::move(job);
  job = std::make_unique<Job>(aim, plan, importance->emphasised(advice.emphasis, place.area));
  if (!plan.entries.given.empty() || keeps_palettes) return;
  palettes = std::make_unique<PaletteSizes>(*job);
  static_cast<void>(entries(planning_weight));  // Builds them while there is time.
}

bool PreparedFrame::is_text_lossy() const {
  // That needs a large table, which would take much of a small frame's bytes.
  constexpr std::size_t kMinArea = 100'000;
  return job->plan().target.kind == Target::Kind::bytes && decoded.pixels.total() >= kMinArea &&
         trades_text(*job);
}

const std::vector<Color>& PreparedFrame::entries(float rate_weight) const {
  if (!palettes) return job->plan().entries.given;
  if (is_text_lossy()) return palettes->of_size(palettes->greatest_size()).chosen.colors;
  // The parse hides a coarse palette better in a moving picture than in a still.
  constexpr double kCoarser = 4;
  // A small patch has few pixels to share the cost of its table.
  constexpr double kPixelsThatMatchATable = 10'000;
  constexpr double kMaxForSmallPatch = 6;
  const double max_factor = palettes->limits_bytes() ? HUGE_VAL : kMaxForSmallPatch;
  return choose_entries(
      *palettes, rate_weight, job->importance().is_mostly_solid(),
      can_parse(job->plan())
          ? kCoarser * std::min(1 + kPixelsThatMatchATable / job->varied_pixels(), max_factor)
          : 1);
}

void FramePreparer::read_ahead() {
  constexpr std::size_t kPixelsAtOnce = 4'000'000;
  constexpr std::size_t kPixelsAhead = 10'000'000;
  constexpr std::size_t kMostAtOnce = 6;
  constexpr std::size_t kMostAhead = 12;
  const std::size_t known = ahead_.size();
  for (std::size_t wanted = known + 1; ahead_.size() < wanted;) {
    std::optional<DecodedFrame> decoded = frames_.next();
    if (!decoded) break;
    at_once_ = count_frames_within(kPixelsAtOnce, decoded->pixels.size(), kMostAtOnce);
    wanted = at_once_ + count_frames_within(kPixelsAhead, decoded->pixels.size(), kMostAhead);
    ahead_.push_back({std::move(*decoded), {}});
  }
  parallel_for(ahead_.size() - known, [&](std::size_t i) {
    ahead_[known + i].importance =
        std::make_shared<Importance>(PixelSource(ahead_[known + i].decoded.pixels));
  });
}

PreparedFrame FramePreparer::place(std::size_t index, Motion::Advice& advice) {
  const bool can_replace = plan_.format->animation->can_replace;
  const std::vector<Color>& given = plan_.entries.given;
  const bool can_leave = given.empty() || std::ranges::count(given, 0, &Color::a) > 0;
  PreparedFrame prepared{.decoded = ahead_[index].decoded};
  const cv::Mat& pixels = prepared.decoded.pixels;
  if (prepared.decoded.has_alpha && !can_leave &&
      !bounds_where(pixels, pixels, [](Color c, Color) { return c.a == 0; }).empty())
    fail_no_invisible_entry();
  cv::Rect area = find_unsettled_area(advice.emphasis) & cv::Rect({}, pixels.size());
  if (!cleared_.empty())
    area |=
        bounds_where(pixels(cleared_), pixels(cleared_), [](Color c, Color) { return c.a != 0; }) +
        cleared_.tl();
  cv::Rect clears;
  if (!can_replace && index + 1 < ahead_.size() && ahead_[index + 1].decoded.has_alpha)
    clears = find_vanishing_area(pixels, ahead_[index + 1].decoded.pixels);
  area |= clears;
  if (area.empty() && !cleared_.empty())
    area = {0, 0, 1, 1};  // Only a new frame does the clearing.
  area = aligned(area, kBlock);

  const auto cannot_lie_over = [](Color now, Color before) {
    return is_translucent(now) || now.a < before.a;
  };
  const bool replaces =
      can_replace && (previous_.empty() || !can_leave ||
                      (prepared.decoded.has_alpha && !area.empty() &&
                       !bounds_where(pixels(area), previous_(area), cannot_lie_over).empty()));
  prepared.place = {area, replaces, !clears.empty()};
  prepared.keeps_settled = can_leave && !replaces && cleared_.empty() && !previous_.empty();
  // A table of the frame's own would lack the colours of settled blocks.
  if (!prepared.keeps_settled && given.empty())
    std::replace(advice.emphasis.begin<float>(), advice.emphasis.end<float>(), 0.0F, 1.0F);
  cleared_ = clears.empty() ? clears : area;
  previous_ = pixels;
  return prepared;
}

std::vector<PreparedFrame> FramePreparer::next(float rate_weight) {
  read_ahead();
  if (ahead_.empty()) return {};
  std::vector<Motion::Frame> window;
  window.reserve(ahead_.size());
  for (const LookaheadFrame& frame : ahead_)
    window.push_back({frame.decoded.pixels, frame.importance.get(), frame.decoded.repeats});
  std::vector<Motion::Advice> advice =
      motion_.advise(window, std::min(at_once_, window.size()), rate_weight);
  std::vector<PreparedFrame> prepared_frames;
  prepared_frames.reserve(advice.size());
  for (std::size_t i = 0; i < advice.size(); ++i) prepared_frames.push_back(place(i, advice[i]));
  parallel_for(prepared_frames.size(), [&](std::size_t i) {
    PreparedFrame& prepared = prepared_frames[i];
    prepared.planning_weight = rate_weight;
    prepared.advice = std::move(advice[i]);
    prepared.importance = ahead_[i].importance;
    if (!prepared.place.area.empty()) prepared.make_job(plan_);
  });
  ahead_.erase(ahead_.begin(), ahead_.begin() + std::ssize(prepared_frames));
  return prepared_frames;
}

}  // namespace palettize
