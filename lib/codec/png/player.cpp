// Reads an APNG a chunk at a time.

#include "codec/compositor.hpp"
#include "codec/png/deflate.hpp"
#include "codec/png/png.hpp"

namespace palettize {
namespace {

constexpr std::size_t kField = 4;

std::string_view next_type(ByteStream& stream) {
  const ByteView start = stream.peek(2 * kField);
  if (start.size() < 2 * kField) fail_cut_off();
  return as_text(start.subspan(kField));
}

PngChunk take_chunk(ByteStream& stream) {
  const std::size_t length = ByteReader(stream.peek(kField), Endian::big).u32();
  const ByteView stored = stream.take(length + 3 * kField);
  return {std::string(as_text(stored.subspan(kField, kField))), stored.subspan(2 * kField, length),
          stored};
}

// A whole PNG without pixels.
Bytes take_head(ByteStream& stream) {
  Bytes head;
  append(head, stream.take(kPngSignature.size()));
  for (std::string_view type; (type = next_type(stream)) != "IDAT" && type != "IEND";)
    append(head, take_chunk(stream).stored);
  add_chunk(head, "IEND", {});
  return head;
}

class Player : public FrameReader {
 public:
  Player(ByteStream stream, const DecodeOptions& options)
      : stream_(std::move(stream)),
        head_(take_head(stream_)),
        chunks_(head_),
        header_(read_png_header(chunks_, {{}, options})),
        compositor_(header_.size, options) {
    for (const PngChunk& chunk : chunks_.list) note(chunk);
    facts.has_separate_still = control_.empty();
    if (control_.empty()) facts.uncopyable = "a still beside its frames";
    if (header_.depth > 8) facts.uncopyable = "16 bits per sample";
  }

  std::optional<RawFrame> next() override {
    Bytes data;
    for (std::string_view type; !lacks_only_end(data) && (type = next_type(stream_)) != "IEND" &&
                                (type != "fcTL" || data.empty());) {
      const PngChunk chunk = take_chunk(stream_);
      if (ByteReader(chunk.stored.last(kField), Endian::big).u32() !=
          checksum(chunk.data, checksum(as_bytes(chunk.type)))) {
        if (chunk.holds_picture())
          fail_damaged("its " + chunk.type + " chunk has a wrong checksum");
        continue;
      }
      if (chunk.type == "IDAT" && !control_.empty()) append(data, chunk.data);
      if (chunk.type == "fdAT")
        append(data, chunk.data.subspan(std::min(kField, chunk.data.size())));
      note(chunk);
    }
    if (!data.empty()) {
      ++played_count_;
      RawFrame frame =
          play_png_frame(std::exchange(control_, {}), data, header_, chunks_, compositor_);
      frame.seconds = get_shown_seconds(frame.seconds, facts);
      compositor_.describe(facts);
      return frame;
    }
    stream_.take(stream_.peek(3 * kField).size());
    if (!stream_.at_end()) facts.uncopyable = kTrailingBytes;
    return std::nullopt;
  }

  [[nodiscard]] double share_read() const override { return stream_.share_read(); }

 private:
  // Whether the file stops short of IEND, with every frame that it announced.
  bool lacks_only_end(const Bytes& data) {
    return stream_.peek(3 * kField).size() < 3 * kField &&
           played_count_ + (data.empty() ? 0 : 1) >= frame_count_;
  }

  void note(const PngChunk& chunk) {
    if (chunk.type == "fcTL") {
      control_.assign(chunk.data.begin(), chunk.data.end());
    } else if (chunk.type == "acTL") {
      ByteReader fields(chunk.data, Endian::big);
      frame_count_ = fields.u32();
      facts.plays = static_cast<int>(std::min<std::uint32_t>(fields.u32(), INT32_MAX));
    } else if (chunk.is_safe_to_copy() ||
               chunk.is_one_of({"gAMA", "cHRM", "sRGB", "cICP", "mDCV", "cLLI", "tIME"}) ||
               (chunk.type == "iCCP" && header_.color != PngColor::grey &&
                header_.color != PngColor::grey_alpha)) {
      append(facts.other_blocks, chunk.stored);
    } else if (!chunk.is_one_of({"IHDR", "PLTE", "tRNS", "IDAT", "fdAT"})) {
      facts.uncopyable = "a chunk that may depend on the pixel data";
    }
  }

  ByteStream stream_;
  Bytes head_;
  PngChunks chunks_;
  PngHeader header_;
  Compositor compositor_;
  std::uint32_t frame_count_ = 0;
  std::uint32_t played_count_ = 0;
  Bytes control_;  // Of the frame whose data comes next.
};

}  // namespace

bool is_apng(ByteStream stream) {
  const Bytes head = take_head(stream);
  const auto control = PngChunks(head).find("acTL");
  return control && ByteReader(*control, Endian::big).u32() > 1;
}

Frames open_apng(ByteStream stream, const DecodeOptions& options) {
  return std::make_unique<Player>(std::move(stream), options);
}

}  // namespace palettize
