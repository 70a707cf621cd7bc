#include "animation/frame_spool.hpp"

#include <opencv2/core.hpp>

#include "codec/png/deflate.hpp"
#include "image/pixel_source.hpp"

namespace palettize {

void FrameSpool::append(DecodedFrame frame, const cv::Mat& previous) {
  frame_size_ = frame.reference.size();
  if (previous.empty() || frame.changed.empty())
    frame.changed = {{}, previous.empty() ? frame_size_ : cv::Size(1, 1)};
  cv::Mat difference;
  if (previous.empty()) {
    difference = frame.reference;
  } else {
    cv::bitwise_xor(frame.reference(frame.changed), previous(frame.changed), difference);
  }
  const auto fill = [&](int begin, int end, std::uint8_t* out) {
    std::copy_n(difference.ptr(begin), (end - begin) * difference.step[0], out);
  };
  const Bytes packed = zlib_compress({difference.rows, difference.step[0], fill}, kFastestLevel);
  const bool is_rounded = frame.is_rounded();
  frame.pixels = frame.reference = cv::Mat();
  entries_.push_back({std::move(frame), spool_.size(), packed.size(), is_rounded});
  spool_.append(packed);
}

DecodedFrame FrameSpool::restore(const Entry& entry, const Entry& difference,
                                 const cv::Mat& neighbour) const {
  DecodedFrame frame = entry.frame;
  frame.changed = difference.frame.changed;
  cv::Mat patch(frame.changed.size(), CV_8UC4);
  const std::span bytes(patch.data, patch.total() * patch.elemSize());
  if (zlib_decompress(spool_.read(difference.offset, difference.size), bytes) != bytes.size())
    throw Error("a temporary file was damaged", ErrorCode::file_system);
  if (!neighbour.empty()) cv::bitwise_xor(patch, neighbour(frame.changed), patch);
  frame.reference = patch;
  if (patch.size() != frame_size_) {
    frame.reference = neighbour.clone();
    patch.copyTo(frame.reference(frame.changed));
  }
  frame.pixels = entry.is_rounded
                     ? PixelSource(frame.reference, ChannelOrder::bgr, AlphaMode::binary).to_bgra()
                     : frame.reference;
  return frame;
}

DecodedFrame FrameSpool::read_forwards(std::size_t index, const cv::Mat& previous) const {
  return restore(entries_[index], entries_[index], index == 0 ? cv::Mat() : previous);
}

DecodedFrame FrameSpool::read_backwards(std::size_t index, const cv::Mat& following) const {
  return restore(entries_[index], entries_[index + 1], following);
}

}  // namespace palettize
