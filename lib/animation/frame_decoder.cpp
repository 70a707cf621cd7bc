#include "animation/frame_decoder.hpp"

#include "base/format_text.hpp"
#include "base/parallel.hpp"
#include "color/as_shown.hpp"
#include "color/profile.hpp"
#include "color/tone_map.hpp"
#include "image/pixel_source.hpp"
#include "internal/option_table.hpp"

namespace palettize {
namespace {

// FFmpeg tags the frames that it exports with a gamma that stands for video's curve, which viewers
// show as sRGB. They should look as their video does.
RawImage ignore_video_gamma(RawImage raw) {
  constexpr std::uint32_t kVideoGamma = 50994;
  if (raw.metadata.gamma == kVideoGamma) raw.metadata.gamma.reset();
  return raw;
}

void check_size(cv::Size& first, cv::Size size, const std::string& file) {
  if (first.empty()) first = size;
  if (size == first) return;
  throw Error(format_text("a frame is {} x {}, but the first is {} x {}", size.width, size.height,
                          first.width, first.height),
              ErrorCode::other, file);
}

}  // namespace

NextFrame read_frames(const Clip::Source& source, const Options& options, FrameTiming timing) {
  const auto decoder =
      std::make_shared<FrameDecoder>(source, options, timing, get_alpha_mode(options));
  return [decoder, timing]() -> std::optional<Frame> {
    const std::optional<DecodedFrame> decoded = decoder->next();
    if (!decoded) return std::nullopt;
    // The caller may write to its own copy.
    return Frame{decoded->pixels.clone(),
                 static_cast<double>(decoded->ticks) / timing.ticks_per_second};
  };
}

std::size_t count_frames_within(std::size_t pixels, cv::Size size, std::size_t most) {
  return std::clamp<std::size_t>(pixels / cv::Size_<std::size_t>(size).area(), 1, most);
}

FrameDecoder::FrameDecoder(Clip::Source source, Options options, FrameTiming timing,
                           AlphaMode alpha)
    : source_(std::move(source)),
      options_(std::move(options)),
      alpha_(alpha),
      frames_(source_.named([&] { return source_.open(options_); })),
      retimer_(options_, timing) {
  ahead_ = source_.named([&] {
    std::optional<TimedFrame> first = next_timed();
    if (!first) throw Error(count_ == 0 ? "there are no frames" : "`start` lies after its end");
    return first;
  });
}

std::optional<FrameDecoder::TimedFrame> FrameDecoder::next_timed() {
  // What dropped frames changed counts for the next one.
  std::optional<cv::Rect> changed = cv::Rect();
  while (!retimer_.is_over()) {
    std::optional<RawFrame> frame = frames_->next();
    if (!frame) break;
    if (++count_ > kMaxFrames)
      throw Error(
          format_text("it is over the limit of {} frames; `duration` takes a part", kMaxFrames));
    if (count_ * cv::Size_<std::uint64_t>(stored_size_).area() / kMaxClipPictures >
        source_.decode.max_pixels) {
      throw PixelLimitError(format_text(
          "its frames together are over {} times the limit of {} pixels; `max_pixels` raises it",
          kMaxClipPictures, source_.decode.max_pixels));
    }
    changed = changed && frame->changed ? std::optional(*changed | *frame->changed) : std::nullopt;
    frame->changed = changed;
    if (const auto start = retimer_.schedule_frame(frame->seconds))
      return TimedFrame{std::move(*frame), *start,
                        std::max(frames_->share_read(), retimer_.get_progress())};
  }
  return std::nullopt;
}

FrameDecoder::DecodeResult FrameDecoder::decode(const RawFrame& frame) const {
  std::optional<Geometry> geometry;
  if (frame.reduced_picture) geometry.emplace(frame.size, options_, frame.pixel_aspect);
  RawImage raw = geometry ? frame.reduced_picture(geometry->get_max_reduction()) : frame.picture();
  const bool is_tone_mapped =
      raw.peak_luminance > 0 && raw.code_points && is_hdr(raw.code_points->transfer);
  if (is_tone_mapped) raw = tone_map(raw);
  const bool is_upright = raw.orientation == 1 || source_.as_stored;
  if (!is_upright) raw.pixels = raw.pixels.clone();  // It is turned where it lies.

  constexpr int kMinPatchRatio = 4;
  const cv::Rect area = frame.changed.value_or(cv::Rect({}, raw.pixels.size()));
  const bool is_patch = takes_patches_ && is_upright && raw.pixels.size() == stored_size_ &&
                        area.area() < stored_size_.area() / kMinPatchRatio;
  const cv::Rect patch = area.empty() ? cv::Rect(0, 0, 1, 1) : area;
  if (is_patch) raw.pixels = raw.pixels(patch).clone();
  const Image image = source_.as_stored
                          ? Image{stored_colors(raw)}
                          : as_shown(ignore_video_gamma(std::move(raw)), {.force_srgb = true});
  const cv::Size size = geometry ? frame.size : image.pixels.size();
  if (!geometry) geometry.emplace(is_patch ? stored_size_ : size, options_, frame.pixel_aspect);
  const cv::Mat pixels = geometry->apply(image.pixels);

  const PixelSource exact(pixels, ChannelOrder::bgr, get_alpha_mode(options_), options_.background);
  const bool rounds = alpha_ == AlphaMode::binary && exact.has_soft_alpha();
  const PixelSource shown = rounds ? PixelSource(pixels, ChannelOrder::bgr, alpha_) : exact;
  const cv::Mat bgra = shown.to_bgra();
  return {.frame = {.pixels = bgra,
                    .reference = rounds ? exact.to_bgra() : bgra,
                    .changed = is_patch ? patch : cv::Rect({}, bgra.size()),
                    .has_alpha = shown.has_alpha()},
          .stored_size = is_patch ? stored_size_ : size,
          .is_patch = is_patch,
          .is_untransformed = is_upright && geometry->is_identity(),
          .lost = image.losses.any() || is_tone_mapped,
          .has_invisible = shown.has_invisible(),
          .size_note = geometry->note()};
}

// Gives a patch the rest of its frame.
void FrameDecoder::complete_patch(DecodeResult& result) {
  DecodedFrame& frame = result.frame;
  if (canvas_.empty()) {
    canvas_ = latest_.reference.clone();
    unpooled_ = {{}, canvas_.size()};
  }
  const bool is_rounded = frame.is_rounded() || latest_.is_rounded();
  frame.reference.copyTo(canvas_(frame.changed));
  frame.reference = pool_.take_snapshot(canvas_, std::exchange(unpooled_, {}) | frame.changed);
  frame.pixels = is_rounded ? PixelSource(frame.reference, ChannelOrder::bgr, alpha_).to_bgra()
                            : frame.reference;
  frame.has_alpha = frame.has_alpha || latest_.has_alpha;
}

void FrameDecoder::read_several() {
  constexpr std::size_t kPixelsAtOnce = 4'000'000;
  const std::size_t batch_size =
      stored_size_.empty() ? 1
                           : count_frames_within(kPixelsAtOnce, stored_size_,
                                                 2 * static_cast<std::size_t>(thread_limit()));
  std::vector<TimedFrame> batch;
  while (ahead_ && batch.size() < batch_size) batch.push_back(*std::exchange(ahead_, next_timed()));
  std::vector<DecodeResult> results(batch.size());
  parallel_for(batch.size(), [&](std::size_t i) {
    const auto body = [&] { return decode(batch[i].frame); };
    results[i] = batch[i].frame.file.empty() ? body() : naming(batch[i].frame.file, body);
  });
  for (std::size_t i = 0; i < batch.size(); ++i) {
    if (results[i].is_patch) {
      complete_patch(results[i]);
    } else {
      canvas_.release();
    }
    latest_ = results[i].frame;
    size_note_ = results[i].size_note;
    takes_patches_ = results[i].is_untransformed;
    check_frame_size(results[i].frame.pixels.size(), source_.decode);
    check_size(stored_size_, results[i].stored_size, batch[i].frame.file);
    check_size(shown_size_, results[i].frame.pixels.size(), batch[i].frame.file);
    changed_alpha_ = changed_alpha_ || latest_.is_rounded();
    has_invisible_ = has_invisible_ || results[i].has_invisible;
    lost_in_reading_ = lost_in_reading_ || results[i].lost;
    DecodedFrame& frame = ready_.emplace_back(std::move(results[i].frame));
    frame.ticks = (i + 1 < batch.size() ? batch[i + 1].start
                   : ahead_             ? ahead_->start
                                        : retimer_.end()) -
                  batch[i].start;
    frame.share_done = batch[i].progress;
  }
}

std::optional<DecodedFrame> FrameDecoder::next_forwards() {
  if (ready_.empty()) source_.named([&] { read_several(); });
  if (ready_.empty()) return std::nullopt;
  DecodedFrame frame = std::move(ready_.front());
  ready_.pop_front();
  return frame;
}

std::optional<DecodedFrame> FrameDecoder::next_either_way() {
  std::optional<DecodedFrame> frame = next_forwards();
  if (!options_.bounce) return frame;
  if (frame) {
    spool_.append(*frame, given_);
    frame->share_done /= 2;
  } else if (!is_finished()) {
    // The two end frames are not repeated.
    frame = spool_.read_backwards(spool_.size() - 2 - reversed_count_++, given_);
    frame->share_done = frame->share_done == 0 ? 0 : 1 - frame->share_done / 2;
  }
  if (frame) given_ = frame->reference;
  return frame;
}

bool FrameDecoder::is_finished() const {
  return !ahead_ && ready_.empty() && reversed_count_ + 2 >= spool_.size();
}

std::optional<DecodedFrame> FrameDecoder::next() {
  std::optional<DecodedFrame> frame = next_either_way();
  if (frame && is_finished()) frame->ticks += retimer_.get_hold_ticks();
  return frame;
}

}  // namespace palettize
