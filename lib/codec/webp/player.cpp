// Reads an animated WebP a chunk at a time. libwebp's own player needs the whole file in memory.

#include "codec/compositor.hpp"
#include "codec/metadata/exif.hpp"
#include "codec/module.hpp"
#include "codec/webp/container.hpp"
#include "image/pixel_source.hpp"

namespace palettize {
namespace {

class Player : public FrameReader {
 public:
  Player(ByteStream stream, const DecodeOptions& options)
      : stream_(std::move(stream)), limits_{{}, options} {
    ByteReader header(stream_.take(12), Endian::little);
    header.take(4);
    end_ = std::uint64_t{header.u32()} + 8;
    ByteReader fields(take_chunk().data, Endian::little);
    const std::uint32_t flags = type_ == "VP8X" ? fields.u32() : 0;
    constexpr std::uint32_t kHasExif = 8;
    has_exif_ = (flags & kHasExif) != 0;
    is_animated_ = (flags & kWebpAnimates) != 0;
    if (is_animated_) size_ = size_in(fields);
  }

  std::optional<RawFrame> next() override {
    if (std::exchange(has_exif_, false)) read_orientation();
    const auto fields = next_fields();
    if (!fields) return std::nullopt;
    ByteReader reader(*fields, Endian::little);
    const cv::Point at{2 * static_cast<int>(reader.number(3)),
                       2 * static_cast<int>(reader.number(3))};
    const cv::Size size = size_in(reader);
    const double seconds = static_cast<double>(reader.number(3)) / 1000;
    const unsigned flags = reader.u8();
    if (at.x + size.width > size_.width || at.y + size.height > size_.height)
      fail_damaged("a frame lies outside the picture");

    const Bytes header = extended_webp_header(size, true);
    std::vector<RiffChunk> chunks = split_riff_chunks(reader.rest());
    chunks.insert(chunks.begin(), {"VP8X", header});
    const Bytes still = write_webp_chunks(chunks);
    const cv::Mat pixels = load_module(kWebp).read({still, limits_.options}).pixels;
    if (!compositor_) compositor_.emplace(size_, limits_.options);
    compositor_->draw(pixels.channels() == 4 ? pixels : PixelSource(pixels).to_bgra(), at,
                      (flags & kWebpFrameReplaces) == 0,
                      (flags & kWebpFrameIsCleared) != 0 ? Compositor::Disposal::clear
                                                         : Compositor::Disposal::leave);
    compositor_->describe(facts);
    return compositor_->take_frame({.orientation = orientation_, .icc_profile = profile_},
                                   get_shown_seconds(seconds, facts));
  }

  [[nodiscard]] double share_read() const override { return stream_.share_read(); }

  // Of the next frame's ANMF chunk.
  std::optional<ByteView> next_fields() {
    while (is_animated_ && stream_.position() < end_) {
      const RiffChunk chunk = take_chunk();
      if (type_ == "ANMF") return chunk.data;
      if (type_ == "ICCP") profile_.assign(chunk.data.begin(), chunk.data.end());
      if (type_ != "ANIM") {
        add_riff_chunk(facts.other_blocks, chunk);
        continue;
      }
      ByteReader fields(chunk.data, Endian::little);
      fields.take(4);  // A background that browsers ignore.
      facts.plays = fields.u16();
    }
    if (!stream_.at_end()) facts.uncopyable = kTrailingBytes;
    return std::nullopt;
  }

 private:
  // The chunk comes after the frames, so all the file has to be read ahead.
  void read_orientation() {
    ByteReader rest(stream_.peek(end_), Endian::little);
    while (rest.rest().size() >= 8) {
      const bool is_exif = as_text(rest.take(4)) == "EXIF";
      const std::size_t size = rest.u32();
      const ByteView data = rest.take(std::min(size + size % 2, rest.rest().size()));
      if (!is_exif) continue;
      RawImage image;
      apply_exif(data, image);
      orientation_ = image.orientation;
    }
  }

  RiffChunk take_chunk() {
    ByteReader start(stream_.take(8), Endian::little);
    type_ = as_text(start.take(4));
    const std::size_t size = start.u32();
    return {type_, stream_.take(size + size % 2).first(size)};
  }

  cv::Size size_in(ByteReader& fields) const {
    const std::uint64_t width = fields.number(3) + 1;
    return limits_.checked_size(width, fields.number(3) + 1);
  }

  ByteStream stream_;
  DecodeRequest limits_;
  std::uint64_t end_ = 0;
  std::string type_;
  bool is_animated_ = false;
  bool has_exif_ = false;
  int orientation_ = 1;
  cv::Size size_;
  Bytes profile_;
  std::optional<Compositor> compositor_;
};

}  // namespace

bool is_animated_webp(ByteStream stream) {
  Player player(std::move(stream), {.max_pixels = UINT64_MAX});
  const bool has_one = player.next_fields().has_value();
  return has_one && player.next_fields();
}

Frames open_animated_webp(ByteStream stream, const DecodeOptions& options) {
  return std::make_unique<Player>(std::move(stream), options);
}

}  // namespace palettize
