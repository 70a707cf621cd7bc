#include <gif_lib.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <opencv2/core.hpp>

#include "codec/compositor.hpp"
#include "codec/module.hpp"

namespace palettize {
namespace {

constexpr std::size_t kMaxColors = 256;

class Decoder {
 public:
  explicit Decoder(ByteStream stream) : stream_(std::move(stream)) {
    int error = 0;
    gif_.reset(DGifOpen(this, on_read, &error));
    if (!gif_) fail(error);
  }

  [[nodiscard]] double share_read() const { return stream_.share_read(); }
  [[nodiscard]] const AnimationFacts& facts() const { return facts_; }
  [[nodiscard]] const Bytes& profile() const { return profile_; }
  [[nodiscard]] const GifFileType& file() const { return *gif_; }
  [[nodiscard]] const GraphicsControlBlock& control() const { return control_; }

  // Moves to the next frame's pixels, which must then be read or skipped.
  bool next_frame() {
    control_ = {DISPOSAL_UNSPECIFIED, false, 0, NO_TRANSPARENT_COLOR};
    // Viewers accept a file without its trailer.
    while (!stream_.at_end() || gif_->ImageCount == 0) {
      // Some writers leave a zero byte between blocks.
      if (const ByteView next = stream_.peek(1); !next.empty() && next[0] == 0) {
        stream_.take(1);
        continue;
      }
      GifRecordType type = UNDEFINED_RECORD_TYPE;
      record_.clear();
      is_recording_ = true;
      check(DGifGetRecordType(gif_.get(), &type));
      is_recording_ = type == EXTENSION_RECORD_TYPE;
      if (type == TERMINATE_RECORD_TYPE) {
        if (!stream_.at_end()) facts_.uncopyable = kTrailingBytes;
        break;
      }
      if (type == IMAGE_DESC_RECORD_TYPE) {
        check(DGifGetImageDesc(gif_.get()));
        return true;
      }
      int code = 0;
      GifByteType* block = nullptr;
      check(DGifGetExtension(gif_.get(), &code, &block));
      if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr)
        DGifExtensionToGCB(block[0], block + 1, &control_);
      read_extension(code, block);
    }
    return false;
  }

  void skip_pixels() {
    int code_size = 0;
    GifByteType* block = nullptr;
    check(DGifGetCode(gif_.get(), &code_size, &block));
    while (block != nullptr) check(DGifGetCodeNext(gif_.get(), &block));
  }

  cv::Mat read_indices(const DecodeRequest& request) {
    cv::Mat indices(request.checked_size(gif_->Image.Width, gif_->Image.Height), CV_8UC1);
    using Passes = std::vector<std::pair<int, int>>;
    for (const auto& [first, step] :
         gif_->Image.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}}) {
      for (int y = first; y < indices.rows; y += step)
        check(DGifGetLine(gif_.get(), indices.ptr(y), indices.cols));
    }
    return indices;
  }

  [[nodiscard]] std::vector<Color> palette() const {
    const ColorMapObject* map =
        gif_->Image.ColorMap != nullptr ? gif_->Image.ColorMap : gif_->SColorMap;
    if (map == nullptr) fail_damaged("a frame has no colour table");
    std::vector<Color> colors;
    for (const GifColorType& c : std::span(map->Colors, map->ColorCount))
      colors.push_back({c.Blue, c.Green, c.Red});
    if (const int index = control_.TransparentColor; index != NO_TRANSPARENT_COLOR) {
      colors.resize(std::max<std::size_t>(colors.size(), index + 1));
      colors[index].a = 0;
    }
    return colors;
  }

  [[nodiscard]] cv::Rect area() const {
    return {gif_->Image.Left, gif_->Image.Top, gif_->Image.Width, gif_->Image.Height};
  }

  /// Adds what the extensions so far hold.
  void describe(RawImage& image) const {
    image.text = comments_;
    image.icc_profile = profile_;
    image.metadata.annotations.xmp = xmp_;
  }

 private:
  void read_extension(int code, GifByteType* block) {
    const auto data = [&] { return ByteView(block + 1, block[0]); };
    const bool named = code == APPLICATION_EXT_FUNC_CODE && block != nullptr;
    const std::string name(named ? as_text(data()) : "");
    const std::size_t start = record_.size();
    Bytes joined;
    while (block != nullptr) {
      append(joined, data());
      check(DGifGetExtensionNext(gif_.get(), &block));
    }
    if (code == COMMENT_EXT_FUNC_CODE)
      comments_.push_back({"Comment", std::string(as_text(joined))});
    if (name == "ICCRGBG1012") profile_.assign(joined.begin() + std::ssize(name), joined.end());
    // XMP is not cut into blocks. It ends in a ramp of bytes that leads readers of blocks out.
    if (name == "XMP DataXMP") {
      const std::string_view text = as_text(record_).substr(start);
      xmp_ = text.substr(0, text.find('\x01'));
    }
    if (code == PLAINTEXT_EXT_FUNC_CODE) facts_.uncopyable = "a plain text block";
    const ByteView loop = ByteView(joined).subspan(name.size());
    if ((name == "NETSCAPE2.0" || name == "ANIMEXTS1.0") && loop.size() >= 3 && loop[0] == 1) {
      const int repeats = ByteReader(loop.subspan(1), Endian::little).u16();
      facts_.plays = repeats == 0 ? 0 : repeats + 1;
    } else if (code != GRAPHICS_EXT_FUNC_CODE) {
      append(facts_.other_blocks, record_);
    }
  }

  // No exception may pass through giflib.
  static int on_read(GifFileType* gif, GifByteType* out, int wanted) {
    Decoder& decoder = *static_cast<Decoder*>(gif->UserData);
    try {
      const ByteView bytes = decoder.stream_.take(wanted);
      std::ranges::copy(bytes, out);
      if (decoder.is_recording_) append(decoder.record_, bytes);
      return wanted;
    } catch (const std::exception&) {
      decoder.failure_ = std::current_exception();
      return 0;
    }
  }

  [[noreturn]] void fail(int error) const {
    if (failure_) std::rethrow_exception(failure_);
    const char* cause = GifErrorString(error);
    fail_damaged(cause != nullptr ? cause : "its GIF data is invalid");
  }
  void check(int status) const {
    if (status == GIF_ERROR) fail(gif_->Error);
  }

  struct Closer {
    void operator()(GifFileType* gif) const { DGifCloseFile(gif, nullptr); }
  };
  ByteStream stream_;
  std::exception_ptr failure_;
  bool is_recording_ = false;
  Bytes record_;  // The extension that is being read, as it is stored.
  AnimationFacts facts_{.plays = 1};
  std::unique_ptr<GifFileType, Closer> gif_;
  GraphicsControlBlock control_{};
  std::vector<TextField> comments_;
  Bytes profile_;
  std::string xmp_;
};

cv::Mat painted(const cv::Mat& indices, std::vector<Color> palette) {
  palette.resize(kMaxColors);
  cv::Mat pixels(indices.size(), CV_8UC4);
  std::transform(indices.datastart, indices.dataend, pixels.ptr<Color>(),
                 [&](std::uint8_t index) { return palette[index]; });
  return pixels;
}

// Viewers widen the screen to hold the first frame, which the decoder is moved to.
cv::Size screen_size(Decoder& decoder, const DecodeRequest& request) {
  decoder.next_frame();
  return request.checked_size(std::max(decoder.file().SWidth, decoder.area().br().x),
                              std::max(decoder.file().SHeight, decoder.area().br().y));
}

cv::Size probe_size(const DecodeRequest& request) {
  Decoder decoder{ByteStream(request.data)};
  return screen_size(decoder, request);
}

void draw_frame(Decoder& decoder, const DecodeRequest& request, Compositor& compositor) {
  // An early specification gave "restore" the number 4, so browsers take both.
  constexpr int kOtherRestore = 4;
  const int stored = decoder.control().DisposalMode;
  const int mode = stored == kOtherRestore ? DISPOSE_PREVIOUS : stored;
  compositor.draw(painted(decoder.read_indices(request), decoder.palette()), decoder.area().tl(),
                  true,
                  mode == DISPOSE_BACKGROUND ? Compositor::Disposal::clear
                  : mode == DISPOSE_PREVIOUS ? Compositor::Disposal::restore
                                             : Compositor::Disposal::leave);
}

RawImage read_frame(const DecodeRequest& request, std::size_t chosen) {
  Decoder decoder{ByteStream(request.data)};
  const cv::Size screen = screen_size(decoder, request);
  if (chosen == 0 && decoder.area() == cv::Rect({0, 0}, screen)) {
    return {.pixels = decoder.read_indices(request),
            .model = ColorModel::indexed,
            .palette = decoder.palette()};
  }
  Compositor compositor(screen);
  for (std::size_t frame = 0;; ++frame, decoder.next_frame()) {
    draw_frame(decoder, request, compositor);
    if (frame == chosen) return {.pixels = compositor.canvas(), .model = ColorModel::bgr};
  }
}

RawImage read(const DecodeRequest& request) {
  std::size_t frames = 0;
  Decoder counter{ByteStream(request.data)};
  for (; counter.next_frame(); ++frames) counter.skip_pixels();
  RawImage image = read_frame(request, request.chosen_frame(frames));
  counter.describe(image);
  return image;
}

class Player : public FrameReader {
 public:
  Player(ByteStream stream, const DecodeOptions& options)
      : limits_{{}, options},
        decoder_(std::move(stream)),
        compositor_(screen_size(decoder_, limits_), options) {}

  std::optional<RawFrame> next() override {
    if (std::exchange(has_started_, true) && !decoder_.next_frame()) {
      facts.plays = decoder_.facts().plays;
      facts.other_blocks = decoder_.facts().other_blocks;
      if (facts.uncopyable.empty()) facts.uncopyable = decoder_.facts().uncopyable;
      return std::nullopt;
    }
    facts.plays = decoder_.facts().plays;
    draw_frame(decoder_, limits_, compositor_);
    return compositor_.take_frame({.icc_profile = decoder_.profile()},
                                  get_shown_seconds(decoder_.control().DelayTime / 100.0, facts));
  }

  [[nodiscard]] double share_read() const override { return decoder_.share_read(); }

 private:
  DecodeRequest limits_;
  Decoder decoder_;
  Compositor compositor_;
  bool has_started_ = false;
};

bool is_animation(ByteStream stream) {
  Decoder decoder(std::move(stream));
  if (!decoder.next_frame()) return false;
  decoder.skip_pixels();
  return decoder.next_frame();
}

Frames open_frames(ByteStream stream, const DecodeOptions& options) {
  return std::make_unique<Player>(std::move(stream), options);
}

}  // namespace
}  // namespace palettize

const palettize::Module palettize_module{.probe = palettize::probe_size,
                                         .read = palettize::read,
                                         .is_animation = palettize::is_animation,
                                         .open_frames = palettize::open_frames};
