#include "animation/lossy.hpp"

#include <cmath>

#include "animation/canvas.hpp"
#include "animation/residue.hpp"
#include "base/parallel.hpp"

#include "quantizer/parsing.hpp"

namespace palettize {
namespace {

// Settled blocks that have to be drawn again aim at what they showed, so that they do not flicker.
void target_settled_blocks(PreparedFrame& prepared, const cv::Mat& shown) {
  const cv::Mat before = shown(prepared.place.area);
  for (int y = 0; y < before.rows; ++y) {
    const auto block_classes = prepared.job->importance().block_classes(y);
    auto* aims = prepared.aim.ptr<Color>(y);
    const auto* seen = before.ptr<Color>(y);
    for (int x = 0; x < before.cols; ++x) {
      if (block_classes[x / Importance::kBlock] == Importance::BlockClass::settled &&
          aims[x].a != 0)
        aims[x] = seen[x];
    }
  }
}

// An error that is new in each frame shimmers, so each pixel aims at some of the one that it has.
void target_previous_error(PreparedFrame& prepared, const cv::Mat& shown, const cv::Mat& source) {
  constexpr std::int16_t kShare = 19;  // In 64ths.
  constexpr float kMaxEmphasis = 6;    // Above it, a block is being cleared of just that error.
  const cv::Rect area = prepared.place.area;
  const int size = area.width * static_cast<int>(sizeof(Color));
  constexpr int kBlockSize = Importance::kBlock * sizeof(Color);
  std::vector<std::int16_t> shares(round_up(size, kBlockSize));
  for (int y = 0; y < area.height; ++y) {
    const auto block_classes = prepared.job->importance().block_classes(y);
    for (std::size_t i = 0; i < block_classes.size() && y % Importance::kBlock == 0; ++i)
      std::fill_n(&shares[i * kBlockSize], kBlockSize,
                  block_classes[i] == Importance::BlockClass::varied &&
                          prepared.job->importance().emphasis(y, i) <= kMaxEmphasis
                      ? kShare
                      : 0);
    std::uint8_t* __restrict aim = prepared.aim.ptr(y);
    const std::uint8_t* was = shown.ptr(area.y + y, area.x);
    const std::uint8_t* should = source.ptr(area.y + y, area.x);
    for (int i = 0; i < size; ++i) {
      const auto shift = static_cast<std::int16_t>((was[i] - should[i]) * shares[i] + 32);
      aim[i] = static_cast<std::uint8_t>(
          std::clamp<std::int16_t>(static_cast<std::int16_t>(aim[i] + (shift >> 6)), 0, 255));
    }
  }
}

// Nothing if the canvas will do as it is.
std::optional<Patch> encode_patch(const PreparedFrame& prepared, const cv::Mat& canvas,
                                  float rate_weight) {
  if (!prepared.job) return std::nullopt;
  const Job& job = *prepared.job;
  const Plan& plan = job.plan();
  LabelAssignment assignment{prepared.entries(rate_weight), {}};
  const bool leaves =
      !prepared.place.replaces && std::ranges::count(assignment.colors, 0, &Color::a) > 0;
  const PixelSource behind(canvas(prepared.place.area));
  const Backdrop backdrop{behind, prepared.keeps_settled};
  if (prepared.is_text_lossy()) {
    constexpr float kForText = 0.5F;  // A still's weights for text are lower than a film's.
    assignment = parse_graphic(job, count_cells(job), std::move(assignment.colors),
                               rate_weight * kForText, plan.effort, leaves ? &backdrop : nullptr);
  } else if (can_parse(plan)) {
    // A screen recording's few varied pixels are cheap to keep closer.
    constexpr float kForGraphics = 0.25F;
    assignment = parse(job, std::move(assignment.colors),
                       rate_weight * (job.importance().is_mostly_solid() ? kForGraphics : 1),
                       plan.effort, leaves ? &backdrop : nullptr);
  } else {
    assignment.labels = label_pixels(job, assignment.colors, prepared.place.area.tl());
    if (leaves)
      skip_unchanged_pixels({job.source(), job.space(), assignment.colors}, job.importance(),
                            backdrop, plan.dither == Dither::none, assignment.labels);
  }
  Result result = finish_assignment(job, std::move(assignment),
                                    prepared.palettes ? Unused::drop : Unused::keep);
  std::uint64_t drawn = 0;
  for (std::size_t i = 0; i < result.counts.size(); ++i)
    drawn += result.image.palette()[i].a != 0 ? result.counts[i] : 0;
  if (drawn == 0 && prepared.keeps_settled && !prepared.place.is_cleared) return std::nullopt;
  return Patch{prepared.place, std::move(result.image)};
}

class FrameEncoder {
 public:
  FrameEncoder(const Plan& plan, RateController& controller, bool scores, AnimationWriter& writer)
      : plan_(plan),
        controller_(controller),
        writer_(writer),
        scores_(scores),
        errors_(plan.format->animation->timing) {}

  // A frame is packed while the next is encoded.
  void add(PreparedFrame prepared) {
    EncodedFrame encoded;
    side_by_side([&] { encoded = encode_until_accepted(prepared); }, [&] { write_waiting(); });
    waiting_ = std::move(encoded);
    if (plan_.target.kind == Target::Kind::bytes) write_waiting();
  }

  ErrorTally finish() {
    write_waiting();
    return errors_;
  }

 private:
  struct EncodedFrame {
    std::optional<Patch> patch;
    DecodedFrame decoded;
    cv::Mat shown;
    bool is_graphic = false;
  };

  // No later frame will soon correct it.
  [[nodiscard]] bool is_held(const DecodedFrame& frame) const {
    constexpr double kMinPauseSeconds = 0.4;
    return frame.is_last || static_cast<double>(frame.ticks) >=
                                kMinPauseSeconds * plan_.format->animation->timing.ticks_per_second;
  }

  void redraw_stale_blocks(PreparedFrame& prepared) {
    const std::size_t count = residue_.emphasise_settled(prepared, canvas_);
    if (count == 0) return;
    // The table of a frame that changes all over has the colours of a few more blocks.
    constexpr double kMaxAddedShare = 0.02;
    const bool keeps_entries =
        prepared.palettes && !prepared.is_text_lossy() &&
        static_cast<double>(count * Importance::kBlock * Importance::kBlock) <
            kMaxAddedShare * prepared.job->varied_pixels();
    prepared.make_job(plan_, keeps_entries);
  }

  EncodedFrame encode_until_accepted(PreparedFrame& prepared) {
    constexpr int kMaxRepairRounds = 4;
    const bool is_first = shown_.empty();
    const DecodedFrame& decoded = prepared.decoded;
    if (is_first) canvas_ = shown_ = cv::Mat(decoded.pixels.size(), CV_8UC4, cv::Scalar::all(0));
    // Other dithers, and a given palette's, leave errors that no emphasis would change.
    const bool tracks_residue = can_parse(plan_) && plan_.entries.fitted;
    if (tracks_residue) redraw_stale_blocks(prepared);
    if (prepared.job && !prepared.keeps_settled) target_settled_blocks(prepared, shown_);
    if (prepared.job && tracks_residue && !decoded.has_alpha && prepared.keeps_settled &&
        !is_held(decoded))
      target_previous_error(prepared, shown_, previous_source_);
    const cv::Mat shown_before = shown_;
    previous_source_ = decoded.pixels;
    std::optional<QualityMeter> meter;
    if (scores_) meter = make_frame_meter(decoded);
    std::optional<Patch> patch;
    double score = 0;
    const bool repairs = tracks_residue && (is_first || is_held(decoded));
    const auto draw_patch = [&] {
      patch = encode_patch(prepared, canvas_, controller_.weight());
      shown_ = patch ? canvas_.clone() : canvas_;
      if (patch) draw(*patch, shown_);
    };
    do {
      draw_patch();
      for (int round = 0; repairs && round < kMaxRepairRounds &&
                          residue_.emphasise_drawn(prepared, shown_, is_held(decoded)) > 0;
           ++round) {
        prepared.make_job(plan_);
        if (!prepared.keeps_settled) target_settled_blocks(prepared, shown_before);
        draw_patch();
      }
      if (meter) score = meter->score(PixelSource(shown_));
    } while (!controller_.accept_frame(score, decoded.repeats));
    if (repairs) residue_.accept_canvas();
    if (scores_) errors_.add_score(decoded, score);

    canvas_ = prepared.place.is_cleared ? shown_.clone() : shown_;
    if (prepared.place.is_cleared) canvas_(prepared.place.area).setTo(0);
    return {std::move(patch), decoded, shown_, prepared.importance->is_mostly_solid()};
  }

  void write_waiting() {
    if (!waiting_) return;
    auto [patch, decoded, shown, is_graphic] = std::move(*waiting_);
    waiting_.reset();
    writer_.add(patch ? std::optional(writer_.pack(std::move(*patch))) : std::nullopt,
                decoded.ticks);
    controller_.record_frame(
        {writer_.bytes(),
         static_cast<double>(decoded.ticks) / plan_.format->animation->timing.ticks_per_second,
         decoded.repeats, decoded.share_done, is_graphic});
    errors_.add_squared_error(decoded, shown);
  }

  const Plan& plan_;
  RateController& controller_;
  AnimationWriter& writer_;
  bool scores_;
  cv::Mat shown_;  // By the latest frame.
  cv::Mat previous_source_;
  cv::Mat canvas_;  // The same, after any clearing.
  std::optional<EncodedFrame> waiting_;
  ErrorTally errors_;
  ResidueTracker residue_;
};

}  // namespace

ErrorTally write_lossy(FrameCache& frames, const Plan& plan, RateController& controller,
                       bool scores, AnimationWriter& writer) {
  FramePreparer preparer(frames, plan);
  FrameEncoder encoder(plan, controller, scores, writer);
  for (std::vector<PreparedFrame> prepared_frames = preparer.next(controller.planning_weight());
       !prepared_frames.empty() && controller.needs_frames();) {
    std::vector<PreparedFrame> following;
    side_by_side([&, weight = controller.planning_weight()] { following = preparer.next(weight); },
                 [&] {
                   for (PreparedFrame& prepared : prepared_frames) encoder.add(std::move(prepared));
                 });
    prepared_frames = std::move(following);
  }
  return encoder.finish();
}

}  // namespace palettize
