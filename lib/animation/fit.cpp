#include "animation/fit.hpp"

#include <cmath>

#include "animation/clip_encoder.hpp"
#include "base/format_text.hpp"
#include "internal/formats.hpp"
#include "internal/pictures.hpp"
#include "perception/tuning.hpp"
#include "rate/lambda_search.hpp"

namespace palettize {
namespace {

class ReplayedFrames : public FrameReader {
 public:
  explicit ReplayedFrames(FrameCache& cache) : cache_(cache) { cache.rewind(false, {}); }

  std::optional<RawFrame> next() override {
    if (remaining_repeats_ == 0) {
      latest_ = cache_.next();
      facts = cache_.reader().facts();
      if (!latest_) return std::nullopt;
      remaining_repeats_ = latest_->repeats;
    }
    --remaining_repeats_;
    return frame_of(
        {.pixels = latest_->reference.clone(), .model = ColorModel::bgr},
        static_cast<double>(latest_->ticks) / latest_->repeats / kFineTiming.ticks_per_second);
  }

  [[nodiscard]] double share_read() const override { return 0; }

 private:
  FrameCache& cache_;
  std::optional<DecodedFrame> latest_;
  int remaining_repeats_ = 0;
};

// Stills take their durations from `fps`, which a chosen rate must not change.
Clip::Source bind_options(Clip::Source source, const Options& options) {
  source.open = [open = source.open, options](const Options&) { return open(options); };
  return source;
}

Options apply_choice(Options options, std::optional<double> fps, std::optional<int> width) {
  if (fps) options.fps = fps;
  if (width) {
    options.width = width;
    options.height.reset();
  }
  return options;
}

// Each attempt starts a pass at one framing, and goes on only if that framing is the best one.
class FramingSearch {
 public:
  FramingSearch(const Clip::Source& source, const Options& options, FramingModel::Freedom freedom)
      : source_(bind_options(source, options)),
        options_(options),
        freedom_(freedom),
        limit_(static_cast<double>(options.max_bytes.value_or(0))) {
    if (!options.progress) return;
    options_.progress = [this, report = options.progress](double share) {
      report(share == 0 ? 0 : reported_ = std::lerp(earlier_progress_, 1, share));
    };
  }
  FramingSearch(const FramingSearch&) = delete;
  FramingSearch& operator=(const FramingSearch&) = delete;

  std::optional<Animation> run() {
    constexpr double kFirstOverDefault = 2.5;
    for (weight_ = kFirstOverDefault * fitted::kClipWeight; !is_hopeless_; ++attempt_) {
      const auto fps = model_ && framing_.fps != model_->get_full().fps
                           ? std::optional(framing_.fps)
                           : std::nullopt;
      const auto width = model_ && framing_.width != model_->get_full().width
                             ? std::optional(framing_.width)
                             : std::nullopt;
      earlier_progress_ = reported_;
      std::optional<Animation> made =
          ClipEncoder(source_, apply_choice(options_, fps, width))
              .encode_within_limit(
                  {.weight = static_cast<float>(weight_),
                   .may_stop = attempt_ == 0,
                   .accept = [&](const PassSummary& pass) { return accept(pass); }});
      if (!made) continue;
      made->chosen_fps = fps;
      made->chosen_width = width;
      return made;
    }
    return std::nullopt;
  }

  /// For a good picture at the last framing.
  [[nodiscard]] double get_needed_bytes() const { return needed_bytes_; }

 private:
  bool accept(const PassSummary& pass) {
    constexpr int kMaxAttempts = 8;
    // How far the limit may be from the bytes of a good picture, to spare another attempt.
    constexpr double kMaxShortfall = 1.1;
    constexpr double kMaxSurplus = 1.35;
    constexpr double kHopelessShortfall = 2.5;  // The score would fall to about 35.
    if (!model_) {
      // A lone frame is a still, which is not resized unasked.
      if (pass.is_still) freedom_ = {};
      framing_ = model_.emplace(pass, freedom_, limit_).get_full();
    }
    needed_bytes_ = model_->predict_bytes(framing_, framing_, pass);
    const Framing best = model_->choose(framing_, pass);
    const bool is_near =
        needed_bytes_ <= kMaxShortfall * limit_ && limit_ <= kMaxSurplus * needed_bytes_;
    // Were the rate to go up again, the search could alternate between two framings.
    const bool is_settled = attempt_ > 1 && needed_bytes_ <= limit_;
    if (!pass.is_complete ||
        (best != framing_ && !is_near && !is_settled && attempt_ + 1 < kMaxAttempts)) {
      weight_ = get_good_weight(pass);
      framing_ = best;
      return false;
    }
    is_hopeless_ = needed_bytes_ > kHopelessShortfall * limit_ && !pass.is_still;
    return !is_hopeless_;
  }

  Clip::Source source_;
  Options options_;
  FramingModel::Freedom freedom_;
  double limit_;
  std::optional<FramingModel> model_;
  Framing framing_{};
  double weight_ = 0;
  double needed_bytes_ = 0;
  int attempt_ = 0;
  bool is_hopeless_ = false;
  double earlier_progress_ = 0;
  double reported_ = 0;
};

// An LZW dictionary learns long strings from flat areas, and none from a parse that is very coarse.
std::optional<Animation> fit_at_given_framing(const Clip::Source& source, const Options& options) {
  constexpr double kPoorQuality = 40;
  constexpr int kMaxUnditheredColors = 32;
  std::optional<Animation> best =
      try_to_fit([&] { return ClipEncoder(source, options).encode_lossy(true, true); });
  const int max_colors = std::min(get_color_count(options), kMaxUnditheredColors);
  if ((best && best->quality >= kPoorQuality) || !get_undithered_options(options, max_colors))
    return best;
  constexpr int kMinColors = 3;  // Two visible ones, and the invisible entry.
  bisect_color_count(kMinColors, max_colors, [&](int colors) {
    Animation made = ClipEncoder(source, get_undithered_options(options, colors).value())
                         .encode_lossy(false, true);
    if (made.bytes > options.max_bytes) return Verdict::too_large;
    if (made.quality >= options.min_quality && (!best || made.quality > best->quality)) {
      add_poor_fit_note(made.quality.value_or(0), made.notes);
      best = std::move(made);
    }
    return Verdict::fits;
  });
  return best;
}

}  // namespace

Clip::Source make_replayable(Clip::Source source, const Options& options) {
  if (!source.opens_once) return source;
  struct Recording {
    // Without the duration, a stream that repeats one frame for ever would never end.
    Recording(Clip::Source once, std::optional<double> end)
        : source(std::move(once)), unedited{.duration = end} {}
    Clip::Source source;
    Options unedited;
    FrameCache frames{source, unedited, kFineTiming, AlphaMode::keep};
  };
  const auto recording = std::make_shared<Recording>(
      bind_options(source, options),
      options.duration.transform([&](double duration) { return options.start + duration; }));
  source.open = [recording](const Options&) {
    return std::make_unique<ReplayedFrames>(recording->frames);
  };
  source.opens_once = false;
  return source;
}

Animation fit_clip(const Clip::Source& source, const Options& options) {
  const bool has_size = options.width || options.height;
  FramingSearch search(source, options, {!options.fps, !has_size});
  std::optional<Animation> made = !options.fps || !has_size
                                      ? try_to_fit([&] { return search.run(); })
                                      : fit_at_given_framing(source, options);
  if (made) return std::move(*made);

  Options quiet = options;
  quiet.progress = nullptr;
  quiet.min_quality.reset();
  if (has_size && !options.cover)
    made = try_to_fit([&] { return FramingSearch(source, quiet, {!options.fps, true}).run(); });
  std::string advice;
  if (made) {
    advice = format_text("`width` {} would fit", made->size.width);
  } else {
    // The estimate is confirmed, so that the advice holds.
    constexpr double kMargin = 1.25;
    double limit = std::max(search.get_needed_bytes(), static_cast<double>(*options.max_bytes));
    for (; !made; limit *= 2) {
      quiet.max_bytes = 1000 * static_cast<std::uint64_t>(std::ceil(kMargin * limit / 1000));
      made =
          try_to_fit([&] { return FramingSearch(source, quiet, {!options.fps, !has_size}).run(); });
    }
    advice = format_text("`max_bytes` {}k would fit", *quiet.max_bytes / 1000);
  }
  throw Error(
      format_text("no acceptable picture fits in {} bytes; {}", *options.max_bytes, advice),
      ErrorCode::too_many_bytes,
      source.name.empty() && !source.files.empty() ? source.files[0].parent_path() : source.name);
}

bool can_replay(const Clip& clip) { return !clip.source().opens_once; }

NextFrame read_reference_frames(const Clip& clip, const Options& options, const Animation& made,
                                ByteView file) {
  return read_frames(
      bind_options(clip.source(), options),
      apply_choice(options, made.chosen_fps, made.chosen_width),
      indexed_format(find_own_format(file).value_or(options.format)).animation->timing);
}

}  // namespace palettize
