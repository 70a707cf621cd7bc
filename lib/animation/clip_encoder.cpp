#include "animation/clip_encoder.hpp"

#include <cmath>
#include <map>

#include "animation/exact.hpp"
#include "animation/lossy.hpp"
#include "base/format_text.hpp"
#include "image/colors.hpp"
#include "perception/tuning.hpp"
#include "quantizer/parsing.hpp"
#include "rate/frame_controllers.hpp"

namespace palettize {
namespace {

Plan make_clip_plan(const Options& options) {
  if (!holds_animations(options.format)) throw UsageError("an animation is a GIF, a PNG or a WebP");
  if (const OptionSpec* spec = find_set_option(options, kForStills))
    throw Error(format_text("{} is for stills; `frame` picks one", spec->quote_field()));
  if (picks_entries(options))
    throw Error(
        "`colors` picks from a palette only for stills; the palette command picks for frames");
  Plan plan = make_animation_plan(options);
  std::erase(plan.entries.pinned, kTransparent);
  plan.entries.first.clear();  // Frames that share a table have to agree on its order.
  return plan;
}

class ClipCandidate : public Candidate {
 public:
  ClipCandidate(Animation made, float rate_weight, bool is_blank)
      : Candidate(rate_weight), animation(std::move(made)), is_blank_(is_blank) {}

  double quality() override { return animation.quality.value_or(0); }
  std::uint64_t size() override { return animation.bytes; }
  std::size_t count_colors() override { return animation.colors; }
  bool is_blank() override { return is_blank_; }

  Animation animation;

 private:
  bool is_blank_;
};

}  // namespace

ClipEncoder::ClipEncoder(const Clip::Source& source, Options options)
    : source_(source),
      options_(std::move(options)),
      plan_(make_clip_plan(options_)),
      format_(*plan_.format->animation),
      frames_(source, options_, format_.timing,
              options_.alpha == AlphaMode::keep && alpha_rounding(plan_)
                  ? AlphaMode::binary
                  : get_alpha_mode(options_)) {}

bool ClipEncoder::has_table_per_frame() const {
  return format_.has_table_per_frame && plan_.entries.count == static_cast<int>(kByteLabels);
}

bool ClipEncoder::is_scored() const {
  return options_.quality || options_.min_quality || options_.max_bytes || needs_score_;
}

std::optional<Animation> ClipEncoder::encode_exactly() {
  if (options_.palette || options_.bits != Bits::rgb888) return std::nullopt;
  AnimationWriter writer(format_, {options_.effort, Packing::Labels::usual}, source_.invisible);
  if (!write_exactly(frames_, plan_, has_table_per_frame(), writer)) return std::nullopt;
  Animation made = finish(writer);
  const FrameDecoder& decoder = frames_.reader();
  made.is_exact =
      !decoder.changed_alpha() && decoder.count_too_short() == 0 && !decoder.lost_in_reading();
  if (is_scored()) made.quality = made.least_quality = kExactQuality;
  if (decoder.changed_alpha()) measure_rounding(made);
  if (made.quality < options_.quality)
    made.notes.push_back(
        describe_shortfall(plan_.target.value, made.colors, made.quality.value_or(0)));
  enforce_min_quality(plan_, made.quality.value_or(HUGE_VAL));
  return made;
}

void ClipEncoder::measure_rounding(Animation& made) {
  ErrorTally errors(format_.timing);
  frames_.rewind(false, {1, 1});
  while (const std::optional<DecodedFrame> frame = frames_.next()) {
    errors.add_squared_error(*frame, frame->pixels);
    if (is_scored())
      errors.add_score(*frame, make_frame_meter(*frame).score(PixelSource(frame->pixels)));
  }
  errors.describe(made);
}

Animation ClipEncoder::finish(AnimationWriter& writer) {
  const FrameDecoder& decoder = frames_.reader();
  const AnimationFacts& facts = decoder.facts();
  Animation made = writer.finish(
      {options_.loop.value_or(facts.plays), source_.as_stored ? facts.other_blocks : Bytes(), {}});
  made.colors += decoder.has_invisible() ? 1 : 0;
  if (const auto& note = decoder.size_note()) made.notes.push_back(*note);
  if (source_.decode.keep_annotations)
    made.notes.emplace_back("an animation keeps its metadata only in place");
  if (decoder.changed_alpha()) made.notes.push_back(alpha_rounding(plan_).value_or(""));
  if (const std::size_t count = decoder.count_too_short(); count > 0) {
    made.notes.push_back(
        format_text("{} frame{} dropped, as browsers slow down those shorter than {} ms", count,
                    count == 1 ? " was" : "s were",
                    1000 * format_.timing.shortest / format_.timing.ticks_per_second));
  }
  return made;
}

Animation ClipEncoder::describe_original(Bytes file) {
  const auto shared = std::make_shared<Bytes>(std::move(file));
  Animation made{.is_exact = true, .bytes = shared->size(), .pieces = [shared](const auto& write) {
                   write(*shared);
                 }};
  frames_.rewind(false, {1, 1});
  while (const std::optional<DecodedFrame> frame = frames_.next()) {
    made.size = frame->pixels.size();
    made.frames += frame->repeats;
    made.seconds += static_cast<double>(frame->ticks) / format_.timing.ticks_per_second;
  }
  made.plays = frames_.reader().facts().plays;
  if (is_scored()) made.quality = made.least_quality = kExactQuality;
  return made;
}

// Where transparency makes still pixels be drawn again, only one table keeps them as they were.
bool ClipEncoder::needs_one_table() {
  frames_.rewind(false, {0, 0});
  return !has_table_per_frame() || frames_.next().value_or(DecodedFrame()).has_alpha;
}

void ClipEncoder::count_clip_colors() {
  frames_.rewind(false, {0, done_ = 0.2});
  std::optional<ColorCounter> counts;
  std::map<std::uint32_t, double> solids;
  double varied_pixels = 0;
  bool is_graphic = false;
  while (const std::optional<DecodedFrame> decoded = frames_.next()) {
    const Job job(decoded->pixels, plan_, Importance(PixelSource(decoded->pixels)));
    if (counts) {
      counts->merge(job.count_colors());
    } else {
      counts = job.count_colors();
    }
    is_graphic = is_graphic || job.importance().is_mostly_solid();
    varied_pixels += job.varied_pixels();
    for (const auto& [color, share] : job.importance().solids()) {
      if (std::ranges::count(job.plan().entries.solids, color) > 0) solids[packed(color)] += share;
    }
  }
  if (!counts) throw Error("there are no frames");
  Histogram histogram = counts->histogram();
  Plan::Entries& entries =
      clip_histogram_.emplace(ClipHistogram{plan_, {}, is_graphic}).plan.entries;
  for (const auto& solid : solids) entries.solids.push_back(std::bit_cast<Color>(solid.first));
  std::ranges::stable_sort(entries.solids, std::greater(),
                           [&](Color color) { return solids[packed(color)]; });
  entries.pinned.push_back(kTransparent);
  if (!histogram.has_invisible()) entries.count = std::min<int>(entries.count + 1, kByteLabels);
  clip_histogram_->palettes.emplace(clip_histogram_->plan, std::move(histogram), varied_pixels);
}

// With an entry that leaves pixels as they are, if there is room for one.
Plan ClipEncoder::make_pass_plan(float rate_weight) {
  Plan plan = plan_;
  if (!options_.palette && !clip_histogram_ && needs_one_table()) count_clip_colors();
  if (clip_histogram_ && clip_histogram_->palettes)
    plan.entries.given =
        choose_entries(*clip_histogram_->palettes, rate_weight, clip_histogram_->is_graphic);
  ensure_invisible_entry(plan);
  plan.entries.pinned.push_back(kTransparent);
  return plan;
}

Animation ClipEncoder::encode_pass(RateController& controller, bool is_last) {
  const Plan plan = make_pass_plan(controller.weight());
  const double from = std::exchange(done_, is_last ? 1 : (done_ + 1) / 2);
  frames_.rewind(is_last, {from, done_});
  AnimationWriter writer(
      format_,
      {options_.effort, can_parse(plan) ? Packing::Labels::parsed : Packing::Labels::usual},
      source_.invisible);
  const ErrorTally errors = write_lossy(frames_, plan, controller, is_scored(), writer);
  Animation made = finish(writer);
  errors.describe(made);
  return made;
}

std::optional<Animation> ClipEncoder::search(
    RateController& controller, bool is_single_pass,
    const std::function<bool(const Animation&)>& accept_first) {
  // A clip that has frozen or gone blank scores under this. So may one in black and white, at any
  // weight, which is why the score also has to be well below the first pass's.
  constexpr double kBlankScore = -100;
  constexpr double kBlankDrop = 20;
  std::optional<double> first_score;
  bool is_rejected = false;
  Selector selector(plan_.target);
  controller.run(selector, [&] {
    const float weight = controller.weight();
    Animation made = encode_pass(controller, is_single_pass);
    const double score = made.quality.value_or(0);
    if (!first_score) {
      first_score = score;
      is_rejected = accept_first && !accept_first(made);
    }
    return std::make_shared<ClipCandidate>(
        std::move(made), weight, score < std::min(kBlankScore, *first_score - kBlankDrop));
  });
  if (is_rejected) return std::nullopt;
  std::vector<std::string> notes;
  Candidate& best = selector.take(notes);
  Animation made = std::move(dynamic_cast<ClipCandidate&>(best).animation);
  made.notes.append_range(notes);
  return made;
}

std::optional<Animation> ClipEncoder::encode_within_limit(const FirstPass& first_pass) {
  FrameSizeController controller(plan_.target.value, plan_.effort, first_pass.weight,
                                 first_pass.may_stop);
  std::optional<Animation> made = search(controller, false, [&](const Animation& first) {
    const bool is_accepted = first_pass.accept(controller.summarise(first));
    if (!is_accepted) controller.abandon();
    return is_accepted;
  });
  if (made) enforce_min_quality(plan_, made->quality.value_or(HUGE_VAL));
  return made;
}

// A small clip costs few bytes, and is often shown enlarged.
float ClipEncoder::get_default_weight() {
  if (!can_parse(plan_)) return kMinFrameWeight;
  constexpr double kMinFullArea = 125'000;
  constexpr double kAreaPower = 0.7;
  frames_.rewind(false, {0, 0});
  const auto area = static_cast<double>(frames_.next().value_or(DecodedFrame()).pixels.total());
  return static_cast<float>(fitted::kClipWeight *
                            std::pow(std::min(area / kMinFullArea, 1.0), kAreaPower));
}

Animation ClipEncoder::encode_lossy(bool uses_max_bytes, bool needs_score) {
  needs_score_ = needs_score;
  if (!uses_max_bytes && plan_.target.kind == Target::Kind::bytes) plan_.target = {};
  Animation made;
  if (plan_.target.kind == Target::Kind::bytes) {
    FrameSizeController controller(plan_.target.value, plan_.effort, fitted::kClipWeight, false);
    made = search(controller, false).value();
  } else if (plan_.target.kind == Target::Kind::quality) {
    FrameQualityController controller(plan_.target.value);
    made = search(controller, true).value();
  } else {
    RateController controller(get_default_weight());
    made = encode_pass(controller, true);
  }
  enforce_min_quality(plan_, made.quality.value_or(HUGE_VAL));
  return made;
}

}  // namespace palettize
