#pragma once

// A decoded frame's planes as a picture. Only the module uses this.

extern "C" {
#include <libavutil/frame.h>
#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <array>
#include <memory>
#include <opencv2/core.hpp>

#include "base/arithmetic.hpp"
#include "codec/frame_reader.hpp"
#include "color/profile.hpp"

namespace palettize::video {

using FramePointer = std::shared_ptr<AVFrame>;

template <class T>
std::shared_ptr<T> take_ownership(T* object, void (*release)(T**)) {
  if (object == nullptr) throw std::bad_alloc();
  return {object, [release](T* done) { release(&done); }};
}

inline void check_status(int status) {
  if (status >= 0) return;
  std::array<char, AV_ERROR_MAX_STRING_SIZE> cause{};
  av_strerror(status, cause.data(), cause.size());
  throw Error(std::string("it is cut off, damaged or not a video: ") + cause.data(),
              ErrorCode::damaged);
}

inline cv::Size get_size(const AVFrame& frame) { return {frame.width, frame.height}; }

inline const AVPixFmtDescriptor& describe_pixels(const AVFrame& frame) {
  const AVPixFmtDescriptor* descriptor =
      av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  if (descriptor == nullptr) throw Error("its pixel format is not read");
  return *descriptor;
}

inline FramePointer allocate_like(const AVFrame& frame, cv::Size size) {
  FramePointer result = take_ownership(av_frame_alloc(), av_frame_free);
  result->format = frame.format;
  result->width = size.width;
  result->height = size.height;
  check_status(av_frame_get_buffer(result.get(), 0));
  check_status(av_frame_copy_props(result.get(), &frame));
  return result;
}

/// Views of the planes, with 8-bit or 16-bit samples. None if they hold anything else.
inline std::vector<cv::Mat> get_planes(const AVFrame& frame) {
  constexpr int kOtherLayouts =
      AV_PIX_FMT_FLAG_BE | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM | AV_PIX_FMT_FLAG_FLOAT;
  const AVPixFmtDescriptor& pixels = describe_pixels(frame);
  const auto format = static_cast<AVPixelFormat>(frame.format);
  std::vector<cv::Mat> planes;
  if ((pixels.flags & kOtherLayouts) != 0 || pixels.comp[0].depth < 8) return planes;
  const int sample_size = divide_up(pixels.comp[0].depth, 8);
  for (int plane = 0; plane < av_pix_fmt_count_planes(format); ++plane) {
    if (frame.linesize[plane] < 0) return {};
    const int rows =
        divide_up(frame.height, plane == 1 || plane == 2 ? 1 << pixels.log2_chroma_h : 1);
    planes.emplace_back(rows, av_image_get_linesize(format, frame.width, plane) / sample_size,
                        sample_size == 1 ? CV_8UC1 : CV_16UC1, frame.data[plane],
                        frame.linesize[plane]);
  }
  return planes;
}

template <class Sample>
void deinterlace_plane(const std::array<cv::Mat, 3>& planes, int first_row, int noise,
                       cv::Mat& out) {
  const auto& [previous, current, next] = planes;
  current.copyTo(out);
  for (int y = first_row; y < out.rows && out.rows > 1; y += 2) {
    const std::array rows{y > 0 ? y - 1 : 1, y, y + 1 < out.rows ? y + 1 : y - 1};
    std::vector<int> motion(out.cols, previous.empty() && next.empty() ? INT32_MAX : 0);
    for (const cv::Mat& other : {previous, next}) {
      for (std::size_t index = 0; index < rows.size() && !other.empty(); ++index) {
        const auto* now = current.ptr<Sample>(rows[index]);
        const auto* then = other.ptr<Sample>(rows[index]);
        for (std::size_t x = 0; x < motion.size(); ++x)
          motion[x] = std::max(motion[x], std::abs(now[x] - then[x]));
      }
    }
    const auto* above = current.ptr<Sample>(rows[0]);
    const auto* below = current.ptr<Sample>(rows[2]);
    auto* row = out.ptr<Sample>(y);
    for (std::size_t x = 0; x < motion.size(); ++x)
      row[x] = motion[x] > noise ? static_cast<Sample>((above[x] + below[x] + 1) / 2) : row[x];
  }
}

/// Keeps the first field. The other's samples stay where nothing moves, and are interpolated
/// elsewhere. Either neighbour may be null.
inline FramePointer deinterlace(const FramePointer& previous, const FramePointer& frame,
                                const FramePointer& next, bool is_top_first) {
  constexpr int kNoiseLevels = 6;  // Of 255. Less change than this leaves no visible comb.
  const std::vector<cv::Mat> planes = get_planes(*frame);
  if (planes.empty()) return frame;
  const auto get_plane = [&](const FramePointer& other, std::size_t index) {
    const bool matches =
        other && other->format == frame->format && get_size(*other) == get_size(*frame);
    return matches ? get_planes(*other).at(index) : cv::Mat();
  };
  FramePointer result = allocate_like(*frame, get_size(*frame));
  std::vector<cv::Mat> outputs = get_planes(*result);
  for (std::size_t index = 0; index < planes.size(); ++index) {
    (planes[index].depth() == CV_8U
         ? deinterlace_plane<std::uint8_t>
         : deinterlace_plane<std::uint16_t>)({get_plane(previous, index), planes[index],
                                              get_plane(next, index)},
                                             is_top_first ? 1 : 0,
                                             kNoiseLevels
                                                 << (describe_pixels(*frame).comp[0].depth - 8),
                                             outputs[index]);
  }
  return result;
}

template <class Sample, class Sum>
void reduce_plane(const cv::Mat& plane, int factor, cv::Mat& out) {
  std::vector<Sum> sums(std::max(plane.cols, out.cols * factor));
  for (int y = 0; y < out.rows; ++y) {
    std::ranges::fill(sums, 0);
    for (int row = y * factor; row < (y + 1) * factor; ++row) {
      const auto* __restrict in = plane.ptr<Sample>(std::min(row, plane.rows - 1));
      Sum* __restrict total = sums.data();
      for (int x = 0, count = plane.cols; x < count; ++x)
        total[x] = static_cast<Sum>(total[x] + in[x]);
    }
    std::fill(sums.begin() + plane.cols, sums.end(), sums[plane.cols - 1]);
    const float scale = 1 / static_cast<float>(factor * factor);
    const Sum* next = sums.data();
    for (Sample& sample : std::span(out.ptr<Sample>(y), out.cols)) {
      int total = 0;
      for (const Sum* end = next + factor; next != end; ++next) total += *next;
      sample = cv::saturate_cast<Sample>(static_cast<float>(total) * scale);
    }
  }
}

/// Averages squares of samples, which is far cheaper than converting them all to colours first.
/// A frame that is not planar and opaque stays as it is.
inline FramePointer reduce_frame(const FramePointer& frame, int factor) {
  constexpr int kMaxFactor = 16;  // So that a column's 8-bit samples sum within 16 bits.
  factor = std::min(factor, kMaxFactor);
  const AVPixFmtDescriptor& pixels = describe_pixels(*frame);
  const std::vector<cv::Mat> planes = get_planes(*frame);
  if (factor < 2 || planes.size() != pixels.nb_components ||
      (pixels.flags & AV_PIX_FMT_FLAG_ALPHA) != 0)
    return frame;
  FramePointer result =
      allocate_like(*frame, {divide_up(frame->width, factor), divide_up(frame->height, factor)});
  std::vector<cv::Mat> outputs = get_planes(*result);
  for (std::size_t index = 0; index < planes.size(); ++index) {
    (planes[index].depth() == CV_8U
         ? reduce_plane<std::uint8_t, std::uint16_t>
         : reduce_plane<std::uint16_t, std::int32_t>)(planes[index], factor, outputs[index]);
  }
  return result;
}

inline bool is_grey(const AVFrame& frame) {
  const AVPixFmtDescriptor& pixels = describe_pixels(frame);
  return pixels.nb_components <= 2 && (pixels.flags & AV_PIX_FMT_FLAG_PAL) == 0;
}

/// Grey and JPEG's formats have the full range unless they say otherwise.
inline bool has_full_range(const AVFrame& frame) {
  if (frame.color_range != AVCOL_RANGE_UNSPECIFIED) return frame.color_range == AVCOL_RANGE_JPEG;
  return is_grey(frame) || std::string_view(describe_pixels(frame).name).starts_with("yuvj");
}

/// swscale ignores the range of grey.
inline void expand_grey_range(cv::Mat& pixels) {
  const double black = pixels.depth() == CV_8U ? 16 : 16 * 257;
  constexpr double kGain = 255.0 / 219;
  cv::subtract(pixels, cv::Scalar(black, black, black, 0), pixels);
  cv::multiply(pixels, cv::Scalar(kGain, kGain, kGain, 1), pixels);
}

/// From Y, Cg, Co and alpha to BGRA.
inline void convert_from_ycgco(cv::Mat& pixels, bool is_full_range) {
  const float black = is_full_range ? 0 : 16;
  const float luma_scale = is_full_range ? 1 : 255.0F / 219;
  const float chroma_scale = is_full_range ? 1 : 255.0F / 224;
  for (int y = 0; y < pixels.rows; ++y) {
    for (cv::Vec4b& pixel : std::span(pixels.ptr<cv::Vec4b>(y), pixels.cols)) {
      const cv::Vec4f in = pixel;
      const float luma = (in[0] - black) * luma_scale;
      const float green = (in[1] - 128) * chroma_scale;
      const float orange = (in[2] - 128) * chroma_scale;
      pixel = cv::Vec4f(luma - green - orange, luma + green, luma - green + orange, in[3]);
    }
  }
}

/// Scales the frame to `size`, in a format of one plane or of several.
inline void scale_frame(const AVFrame& frame, cv::Size size, AVPixelFormat format,
                        std::span<const cv::Mat> outputs) {
  const std::unique_ptr<SwsContext, decltype(&sws_freeContext)> scaler(
      sws_getContext(frame.width, frame.height, static_cast<AVPixelFormat>(frame.format),
                     size.width, size.height, format,
                     SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_BITEXACT, nullptr,
                     nullptr, nullptr),
      sws_freeContext);
  if (!scaler) throw Error("its pixel format is not read");
  if (outputs.size() == 1) {
    constexpr int kUnity = 1 << 16;
    const int* matrix = sws_getCoefficients(frame.colorspace);
    sws_setColorspaceDetails(scaler.get(), matrix, has_full_range(frame) || is_grey(frame) ? 1 : 0,
                             matrix, 1, 0, kUnity, kUnity);
  }
  std::array<std::uint8_t*, 4> planes{};
  std::array<int, 4> strides{};
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    planes[index] = outputs[index].data;
    strides[index] = static_cast<int>(outputs[index].step);
  }
  check_status(sws_scale(scaler.get(), frame.data, frame.linesize, 0, frame.height, planes.data(),
                         strides.data()));
}

/// BGRA of `size`: 16-bit for HDR, and otherwise 8-bit. The frame names its matrix.
inline RawImage convert_frame(const AVFrame& frame, cv::Size size) {
  constexpr std::size_t kVectorPixels = 64;  // What swscale may write at once.
  const auto allocate = [&](int type) {
    return cv::Mat(size.height, static_cast<int>(round_up(size.width, kVectorPixels)), type)
        .colRange(0, size.width);
  };
  if (frame.colorspace > AVCOL_SPC_BT2020_NCL ||
      (frame.colorspace == AVCOL_SPC_YCGCO && is_hdr(frame.color_trc)))
    throw Error("its colour matrix, number " + std::to_string(frame.colorspace) +
                " of H.273, is not read");
  const bool is_deep = is_hdr(frame.color_trc);
  RawImage image{.pixels = allocate(is_deep ? CV_16UC4 : CV_8UC4), .model = ColorModel::bgr};
  if (frame.colorspace == AVCOL_SPC_YCGCO) {
    // swscale lacks this matrix, so it only brings the planes to one size.
    const std::array planes{allocate(CV_8UC1), allocate(CV_8UC1), allocate(CV_8UC1),
                            allocate(CV_8UC1)};
    scale_frame(frame, size, AV_PIX_FMT_YUVA444P, planes);
    cv::merge(planes.data(), planes.size(), image.pixels);
    convert_from_ycgco(image.pixels, has_full_range(frame));
  } else {
    scale_frame(frame, size, is_deep ? AV_PIX_FMT_BGRA64 : AV_PIX_FMT_BGRA, {&image.pixels, 1});
    if (is_grey(frame) && !has_full_range(frame)) expand_grey_range(image.pixels);
  }
  // Like browsers, it shows standard video's curves and primaries as sRGB.
  if (is_deep) {
    image.code_points = {frame.color_primaries, frame.color_trc};
  } else if (frame.color_primaries >= AVCOL_PRI_BT2020 &&
             frame.color_primaries <= AVCOL_PRI_SMPTE432) {
    image.code_points = {frame.color_primaries, AVCOL_TRC_IEC61966_2_1};
  }
  return image;
}

}  // namespace palettize::video
