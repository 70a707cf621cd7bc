#include "codec/animation_writer.hpp"

#include "base/arithmetic.hpp"
#include "image/colors.hpp"

namespace palettize {

AnimationWriter::Packed AnimationWriter::pack(Patch patch) const {
  if (invisible_ != kTransparent) {
    std::vector<Color> colors(std::from_range, patch.image.palette().colors());
    std::ranges::replace(colors, kTransparent, invisible_);
    patch.image = patch.image.with_palette(Palette(std::move(colors)));
  }
  Bytes data =
      format_.pack(patch, !first_table_ || first_table_ == patch.image.palette(), packing_);
  return {std::move(patch), std::move(data)};
}

void AnimationWriter::add(std::optional<Packed> frame, std::int64_t ticks) {
  if (frame) {
    if (latest_) {
      write_latest();
    } else {
      first_table_ = frame->patch.image.palette();
      made_.size = frame->patch.image.size();
    }
    made_.colors = std::max<std::size_t>(
        made_.colors, std::ranges::count_if(frame->patch.image.palette().colors(), &Color::a));
    latest_ = std::move(frame);
  }
  latest_ticks_ += ticks;
  total_ticks_ += ticks;
}

// A frame that lasts longer than the format can say is continued by drawing its first pixel again.
// One that is cleared afterwards has to end with its whole area.
void AnimationWriter::write_latest() {
  const auto count = divide_up<std::int64_t>(latest_ticks_, format_.timing.longest);
  const Patch& whole = latest_->patch;
  std::optional<Packed> filler;
  for (std::int64_t part = 0; part < count; ++part) {
    const auto ticks = static_cast<int>(latest_ticks_ / (count - part));
    latest_ticks_ -= ticks;
    const bool clears = whole.place.is_cleared && part + 1 == count;
    if (part > 0 && !clears && !filler)
      filler =
          pack({{{whole.place.area.tl(), cv::Size(1, 1)}, whole.place.replaces},
                {whole.image.palette(), labels_of(whole.image)(cv::Rect(0, 0, 1, 1)).clone()}});
    const Packed& packed = filler && !clears ? *filler : *latest_;
    Patch patch = packed.patch;
    patch.place.is_cleared = clears;
    frames_->append(format_.write_frame(patch, packed.data, ticks, made_.frames++));
  }
}

Animation AnimationWriter::finish(const AnimationFacts& facts) {
  write_latest();
  const AnimationFormat::Ends ends =
      format_.write_ends({made_.size, *first_table_, made_.frames, frames_->size(), facts});
  made_.plays = facts.plays;
  made_.seconds = static_cast<double>(total_ticks_) / format_.timing.ticks_per_second;
  made_.bytes = ends.head.size() + frames_->size() + ends.tail.size();
  made_.pieces = [ends, frames = frames_](const std::function<void(ByteView)>& write) {
    constexpr std::size_t kPiece = 1 << 20;
    write(ends.head);
    for (std::uint64_t at = 0; at < frames->size(); at += kPiece) write(frames->read(at, kPiece));
    write(ends.tail);
  };
  return std::move(made_);
}

Bytes Animation::file() const {
  Bytes whole;
  whole.reserve(bytes);
  pieces([&](ByteView piece) { append(whole, piece); });
  return whole;
}

}  // namespace palettize
