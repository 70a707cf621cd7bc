extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/mastering_display_metadata.h>
}

#include <cstring>

#include "base/mapped_file.hpp"
#include "codec/module.hpp"
#include "codec/video/container.hpp"
#include "codec/video/picture.hpp"

namespace palettize::video {
namespace {

// Playlists and image patterns are left out, as they would open other files.
constexpr const char* kContainers =
    "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,ivf,mxf,nut,dv,h264,hevc,mpegvideo,m4v,obu";

// EXIF's number for a display matrix.
int get_orientation(const std::uint8_t* matrix) {
  if (matrix == nullptr) return 1;
  cv::Matx<std::int32_t, 3, 3> m;
  std::memcpy(m.val, matrix, sizeof m.val);
  const bool transposes = std::abs(1.0 * m(0, 1)) > std::abs(1.0 * m(0, 0));
  const bool mirrors = m(transposes ? 1 : 0, 0) < 0;
  const bool flips = m(transposes ? 0 : 1, 1) < 0;
  return (transposes ? 5 : 1) + (flips ? (mirrors ? 2 : 3) : (mirrors ? 1 : 0));
}

const std::uint8_t* find_side_data(const AVStream& stream, AVPacketSideDataType type) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 30, 100)
  const AVPacketSideData* side = av_packet_side_data_get(stream.codecpar->coded_side_data,
                                                         stream.codecpar->nb_coded_side_data, type);
  return side == nullptr ? nullptr : side->data;
#else
  return av_stream_get_side_data(&stream, type, nullptr);
#endif
}

// The frame's own, or else the stream's.
const std::uint8_t* find_side_data(const AVFrame& frame, AVFrameSideDataType type,
                                   const AVStream& stream, AVPacketSideDataType stream_type) {
  const AVFrameSideData* side = av_frame_get_side_data(&frame, type);
  return side != nullptr ? side->data : find_side_data(stream, stream_type);
}

// In cd/m². Most PQ video that names none was graded for 1,000.
double get_peak_luminance(const AVFrame& frame, const AVStream& stream) {
  constexpr double kTypicalPeak = 1000;
  const auto* content = reinterpret_cast<const AVContentLightMetadata*>(find_side_data(
      frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL));
  if (content != nullptr && content->MaxCLL > 0) return content->MaxCLL;
  const auto* display = reinterpret_cast<const AVMasteringDisplayMetadata*>(
      find_side_data(frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, stream,
                     AV_PKT_DATA_MASTERING_DISPLAY_METADATA));
  const double peak =
      display != nullptr && display->has_luminance != 0 ? av_q2d(display->max_luminance) : 0;
  return peak > 0 ? peak : kTypicalPeak;
}

// Whether its top field comes first, if it is interlaced.
std::optional<bool> get_field_order(const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_INTERLACED
  if ((frame.flags & AV_FRAME_FLAG_INTERLACED) == 0) return std::nullopt;
  return (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0;
#else
  if (frame.interlaced_frame == 0) return std::nullopt;
  return frame.top_field_first != 0;
#endif
}

// FFmpeg's own VP8 and VP9 decoders ignore WebM's alpha.
const AVCodec* find_decoder(const AVStream& stream) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVCodec* codec = avcodec_find_decoder(id);
  if (av_dict_get(stream.metadata, "alpha_mode", nullptr, 0) != nullptr &&
      (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9))
    codec = avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
  if (codec == nullptr)
    throw Error(std::string("there is no decoder for its ") + avcodec_get_name(id));
  return codec;
}

// What the container says of a stream's colours. Probing the stream overwrites that.
struct ColorTags {
  AVColorSpace matrix = AVCOL_SPC_UNSPECIFIED;
  AVColorPrimaries primaries = AVCOL_PRI_UNSPECIFIED;
  AVColorTransferCharacteristic transfer = AVCOL_TRC_UNSPECIFIED;
  AVColorRange range = AVCOL_RANGE_UNSPECIFIED;

  void fill_in(AVFrame& frame) const {
    // Decoders give a range even to a stream that says nothing.
    const bool is_untagged =
        frame.colorspace == AVCOL_SPC_UNSPECIFIED && frame.color_range != AVCOL_RANGE_JPEG;
    if (range != AVCOL_RANGE_UNSPECIFIED &&
        (is_untagged || frame.color_range == AVCOL_RANGE_UNSPECIFIED))
      frame.color_range = range;
    if (frame.colorspace == AVCOL_SPC_UNSPECIFIED) frame.colorspace = matrix;
    if (frame.color_primaries == AVCOL_PRI_UNSPECIFIED) frame.color_primaries = primaries;
    if (frame.color_trc == AVCOL_TRC_UNSPECIFIED) frame.color_trc = transfer;
    if (frame.colorspace == AVCOL_SPC_UNSPECIFIED)
      frame.colorspace = is_hdr(frame.color_trc)               ? AVCOL_SPC_BT2020_NCL
                         : is_high_definition(get_size(frame)) ? AVCOL_SPC_BT709
                                                               : AVCOL_SPC_SMPTE170M;
  }
};

// What every picture takes from the first, so that a clip keeps one size and look.
struct Presentation {
  cv::Size size;
  cv::Rect aperture;
  int orientation = 1;
  double pixel_aspect = 1;
  double peak_luminance = 0;

  [[nodiscard]] bool transposes() const { return orientation > 4; }

  [[nodiscard]] RawImage render(FramePointer frame, int max_reduction) const {
    const bool has_first_size = get_size(*frame) == size;
    if (has_first_size) frame = reduce_frame(frame, max_reduction);
    const cv::Size reduced = has_first_size ? get_size(*frame) : size;
    RawImage image = convert_frame(*frame, reduced);
    const auto scale = [&](cv::Point point) {
      return cv::Point(cv::Point2d(1.0 * point.x * reduced.width / size.width,
                                   1.0 * point.y * reduced.height / size.height));
    };
    image.pixels = image.pixels(cv::Rect(scale(aperture.tl()), scale(aperture.br())));
    image.orientation = orientation;
    image.peak_luminance = peak_luminance;
    return image;
  }
};

class VideoReader : public FrameReader {
 public:
  explicit VideoReader(const VideoRequest& request)
      : limits_{{}, request.options}, file_(request.path) {
    av_log_set_level(AV_LOG_QUIET);
    open_container(request.path);
    const AVCodec* codec = find_decoder(*stream_);
    decoder_ = take_ownership(avcodec_alloc_context3(codec), avcodec_free_context);
    check_status(avcodec_parameters_to_context(decoder_.get(), stream_->codecpar));
    constexpr int kMaxThreads = 4;  // Each holds frames of its own.
    decoder_->thread_count = std::min(request.threads > 1 ? request.threads + 1 : 1, kMaxThreads);
    decoder_->pkt_timebase = stream_->time_base;
    check_status(avcodec_open2(decoder_.get(), codec, nullptr));

    held_ = decode();
    if (!held_) fail_damaged("it holds no picture");
    take_presentation(*held_);
    origin_ = get_time(*held_).value_or(0);
    skip_to(request.start);
  }

  std::optional<RawFrame> next() override {
    if (!held_) return std::nullopt;
    const FramePointer frame = std::exchange(held_, decode());
    const double end = held_ ? place_held_frame() : find_end();
    const double seconds = std::max(end - position_, 0.0);
    position_ += seconds;
    const std::optional<bool> is_top_first = get_field_order(*frame);
    const auto render = [shown = presentation_, frame, is_top_first,
                         previous = std::exchange(previous_, is_top_first ? frame : nullptr),
                         following = is_top_first ? held_ : nullptr](int max_reduction) {
      return shown.render(
          is_top_first ? deinterlace(previous, frame, following, *is_top_first) : frame,
          max_reduction);
    };
    cv::Size size = presentation_.aperture.size();
    if (presentation_.transposes()) std::swap(size.width, size.height);
    return RawFrame{.seconds = seconds,
                    .pixel_aspect = presentation_.pixel_aspect,
                    .size = size,
                    .reduced_picture = render};
  }

  [[nodiscard]] double share_read() const override {
    return get_length() > 0 ? std::min(position_ / get_length(), 1.0) : 0;
  }

 private:
  void open_container(const std::string& path) {
    AVDictionary* settings = nullptr;
    av_dict_set(&settings, "protocol_whitelist", "file", 0);
    av_dict_set(&settings, "format_whitelist", kContainers, 0);
    AVFormatContext* opened = nullptr;
    const int status = avformat_open_input(&opened, ("file:" + path).c_str(), nullptr, &settings);
    av_dict_free(&settings);
    check_status(status);
    container_ = take_ownership(opened, avformat_close_input);
    std::vector<ColorTags> tags;
    for (const AVStream* stream : std::span(opened->streams, opened->nb_streams)) {
      const AVCodecParameters& given = *stream->codecpar;
      tags.push_back(
          {given.color_space, given.color_primaries, given.color_trc, given.color_range});
    }
    check_status(avformat_find_stream_info(opened, nullptr));
    const int index = av_find_best_stream(opened, AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
    if (index < 0) throw Error("it holds no video");
    stream_ = opened->streams[index];
    if (index < std::ssize(tags)) tags_ = tags[index];
    if (stream_->codecpar->width > 0)
      static_cast<void>(limits_.checked_size(stream_->codecpar->width, stream_->codecpar->height));
    if (const AVRational rate = av_guess_frame_rate(opened, stream_, nullptr);
        rate.num > 0 && rate.den > 0)
      frame_seconds_ = 1 / av_q2d(rate);
  }

  [[nodiscard]] std::string_view get_demuxer() const { return container_->iformat->name; }

  void take_presentation(AVFrame& first) {
    const cv::Size size = get_size(first);
    if (get_demuxer().starts_with("mov")) {
      track_ = read_track_facts(file_.bytes(), stream_->id, size);
      // Only here is a stream's duration more than an estimate.
      if (stream_->duration != AV_NOPTS_VALUE)
        track_seconds_ = static_cast<double>(stream_->duration) * av_q2d(stream_->time_base);
    }
    const AVRational shape = av_guess_sample_aspect_ratio(container_.get(), stream_, &first);
    presentation_ = {size, track_.clean_aperture.value_or(cv::Rect({}, size)),
                     get_orientation(find_side_data(first, AV_FRAME_DATA_DISPLAYMATRIX, *stream_,
                                                    AV_PKT_DATA_DISPLAYMATRIX)),
                     pixel_aspect_of(shape.num, shape.den), get_peak_luminance(first, *stream_)};
    if (presentation_.transposes()) presentation_.pixel_aspect = 1 / presentation_.pixel_aspect;
  }

  // To a key frame at or before a time. Seeks go by decoding order, so with B-frames the nearest
  // may be shown too late, and one before it is tried.
  void skip_to(double start) {
    if (start == 0 || start >= get_length() || may_jump() ||
        container_->duration_estimation_method != AVFMT_DURATION_FROM_STREAM)
      return;
    for (double lead = 0;; lead = 2 * lead + 4 * frame_seconds_) {
      const double stamp = (origin_ + std::max(start - lead, 0.0)) / av_q2d(stream_->time_base);
      if (av_seek_frame(container_.get(), stream_->index, std::llround(stamp),
                        AVSEEK_FLAG_BACKWARD) < 0)
        return;
      avcodec_flush_buffers(decoder_.get());
      has_picture_ = false;
      held_ = decode();
      if (lead >= start || (held_ && get_time(*held_).value_or(HUGE_VAL) <= origin_ + start))
        return;
    }
  }

  // Whether the container may be several recordings, end to end.
  [[nodiscard]] bool may_jump() const {
    return (container_->iformat->flags & AVFMT_TS_DISCONT) != 0;
  }

  // When the held frame starts. After a jump in the time stamps, that is one frame on.
  double place_held_frame() {
    constexpr double kMaxGap = 10;       // In seconds, as ffmpeg's dts_delta_threshold.
    constexpr double kMaxReorder = 1.5;  // In frames.
    const double expected = position_ + frame_seconds_;
    const std::optional<double> time = get_time(*held_);
    if (!time) return expected;
    const double step = *time - origin_ - position_;
    if (step < -kMaxReorder * frame_seconds_ || (may_jump() && step > kMaxGap)) {
      origin_ = *time - expected;
      has_jumped_ = true;
    }
    return *time - origin_;
  }

  // With B-frames, the sample that carries a long last duration is not the last that is shown, so
  // a track's own end may come a few frames early.
  [[nodiscard]] double find_end() const {
    const double stated = has_jumped_ ? 0 : std::max(video_end_ - origin_, track_seconds_);
    const double sample_end = position_ + track_.last_seconds;
    if (sample_end > stated &&
        sample_end <= stated + (decoder_->has_b_frames + 0.5) * frame_seconds_ &&
        track_.last_seconds > frame_seconds_)
      return sample_end;
    return stated > position_ ? stated : position_ + frame_seconds_;
  }

  [[nodiscard]] double get_length() const {
    return static_cast<double>(container_->duration) / AV_TIME_BASE;
  }

  [[nodiscard]] std::optional<double> get_time(const AVFrame& frame) const {
    if (frame.best_effort_timestamp == AV_NOPTS_VALUE) return std::nullopt;
    return static_cast<double>(frame.best_effort_timestamp) * av_q2d(stream_->time_base);
  }

  // Null at the end.
  FramePointer decode() {
    FramePointer frame = take_ownership(av_frame_alloc(), av_frame_free);
    for (int status = 0; (status = avcodec_receive_frame(decoder_.get(), frame.get())) != 0;) {
      if (status == AVERROR_EOF) return nullptr;
      if (status != AVERROR(EAGAIN)) check_status(status);
      feed();
    }
    if (frame->decode_error_flags != 0)
      throw Error("a frame is cut off or damaged", ErrorCode::damaged);
    static_cast<void>(limits_.checked_size(frame->width, frame->height));
    tags_.fill_in(*frame);
    has_picture_ = true;
    return frame;
  }

  void feed() {
    const auto packet = take_ownership(av_packet_alloc(), av_packet_free);
    const int status = av_read_frame(container_.get(), packet.get());
    if (status == AVERROR_EOF) {
      if (ends_too_soon()) fail_cut_off();
      check_status(avcodec_send_packet(decoder_.get(), nullptr));
      return;
    }
    check_status(status);
    const bool is_video = packet->stream_index == stream_->index;
    if (const std::int64_t stamp = std::max(packet->pts, packet->dts); stamp != AV_NOPTS_VALUE) {
      const double end = (static_cast<double>(stamp) + static_cast<double>(packet->duration)) *
                         av_q2d(container_->streams[packet->stream_index]->time_base);
      any_end_ = std::max(any_end_, end);
      if (is_video && (packet->flags & AV_PKT_FLAG_DISCARD) == 0)
        video_end_ = std::max(video_end_, end);
    }
    if (!is_video) return;
    // A join resets a transport stream's counters, which sets this flag. The decoder finds damage.
    if ((packet->flags & AV_PKT_FLAG_CORRUPT) != 0 && get_demuxer() != "mpegts") fail_cut_off();
    // A recording may start between key frames.
    const int sent = avcodec_send_packet(decoder_.get(), packet.get());
    if (has_picture_) check_status(sent);
  }

  // Demuxers take the end of the file for the end of the video, whatever its header promised.
  [[nodiscard]] bool ends_too_soon() const {
    constexpr double kSlackFrames = 1.5;
    constexpr double kSlackSeconds = 0.05;
    const int entries = avformat_index_get_entries_count(stream_);
    const AVIndexEntry* last =
        entries > 0 ? avformat_index_get_entry(stream_, entries - 1) : nullptr;
    if (last != nullptr && last->pos + last->size > avio_size(container_->pb)) return true;
    // A header's duration may simply be wrong, so it decides only where sizes cannot.
    return is_truncated(file_.bytes(), get_demuxer())
        .value_or(container_->duration_estimation_method == AVFMT_DURATION_FROM_STREAM &&
                  any_end_ + kSlackFrames * frame_seconds_ + kSlackSeconds < get_length());
  }

  DecodeRequest limits_;
  MappedFile file_;
  std::shared_ptr<AVFormatContext> container_;
  AVStream* stream_ = nullptr;
  std::shared_ptr<AVCodecContext> decoder_;
  ColorTags tags_;
  TrackFacts track_;
  Presentation presentation_;
  FramePointer held_;      // Until the next one tells how long it lasts.
  FramePointer previous_;  // If it was interlaced.
  bool has_picture_ = false;
  bool has_jumped_ = false;
  double frame_seconds_ = 1.0 / 25;
  double origin_ = 0;    // The time stamp that stands for the clip's start.
  double position_ = 0;  // The seconds given out so far.
  double track_seconds_ = 0;
  double video_end_ = 0;
  double any_end_ = 0;
};

Frames open_reader(const VideoRequest& request) { return std::make_unique<VideoReader>(request); }

}  // namespace
}  // namespace palettize::video

const palettize::Module palettize_module{.open_video = palettize::video::open_reader};
