#include "animation/frame_cache.hpp"

#include <cmath>
#include <cstring>
#include <opencv2/core.hpp>

namespace palettize {
namespace {

bool is_repeat(const DecodedFrame& frame, const cv::Mat& previous) {
  const cv::Rect area = frame.changed;
  for (int y = area.y; y < area.br().y; ++y) {
    if (std::memcmp(frame.reference.ptr(y, area.x), previous.ptr(y, area.x),
                    area.width * sizeof(Color)) != 0)
      return false;
  }
  return true;
}

}  // namespace

FrameCache::FrameCache(const Clip::Source& source, const Options& options, FrameTiming timing,
                       AlphaMode alpha)
    : open_([=, this, &source, &options] {
        reader_.reset();
        reader_ = std::make_unique<FrameDecoder>(source, options, timing, alpha);
        ahead_ = reader_->next();
        read_ = 0;
      }),
      options_(options),
      opens_once_(source.opens_once) {
  open_();
}

void FrameCache::rewind(bool for_last_time, const cv::Vec2d& progress) {
  if (read_ > recorded_->size()) {
    open_();
    recorded_ = std::make_unique<FrameSpool>();
  }
  records_ = !for_last_time;
  given_ = 0;
  progress_ = progress;
}

std::optional<DecodedFrame> FrameCache::next_distinct() {
  std::optional<DecodedFrame> decoded = std::move(ahead_);
  if (!decoded) return decoded;
  while ((ahead_ = reader_->next()) && is_repeat(*ahead_, decoded->reference)) {
    decoded->ticks += ahead_->ticks;
    ++decoded->repeats;
  }
  decoded->is_last = !ahead_;
  ++read_;
  return decoded;
}

std::optional<DecodedFrame> FrameCache::next() {
  const bool is_recorded = given_ < recorded_->size();
  std::optional<DecodedFrame> decoded =
      is_recorded ? recorded_->read_forwards(given_, latest_) : next_distinct();
  if (!decoded) return decoded;
  // A pass that gives up at the first frame is common, and is no reason to open a video again.
  if (!is_recorded && records_ && (opens_once_ || given_ == 0))
    recorded_->append(*decoded, given_ == 0 ? cv::Mat() : latest_);
  ++given_;
  latest_ = decoded->reference;
  if (options_.progress)
    options_.progress(
        decoded->share_done == 0 ? 0 : std::lerp(progress_[0], progress_[1], decoded->share_done));
  return decoded;
}

}  // namespace palettize
