#include <cstring>
#include <opencv2/core.hpp>

#include "base/text.hpp"
#include "codec/compositor.hpp"
#include "codec/decode_request.hpp"
#include "codec/metadata/exif.hpp"
#include "codec/png/deflate.hpp"
#include "codec/png/png.hpp"
#include "color/as_shown.hpp"
#include "image/colors.hpp"
#include "image/pixel_source.hpp"

namespace palettize {
namespace {

std::vector<Color> read_palette(const PngChunks& chunks) {
  const ByteView rgb = chunks.find("PLTE").value_or(ByteView());
  if (rgb.empty() || rgb.size() % 3 != 0 || rgb.size() > 3 * kByteLabels) {
    fail_damaged("its palette is missing or has an invalid length");
  }
  const ByteView alpha = chunks.find("tRNS").value_or(ByteView());
  std::vector<Color> palette(rgb.size() / 3);
  for (std::size_t i = 0; i < palette.size(); ++i) {
    palette[i] = {rgb[3 * i + 2], rgb[3 * i + 1], rgb[3 * i],
                  i < alpha.size() ? alpha[i] : kOpaque};
  }
  return palette;
}

Bytes read_profile(ByteView chunk) {
  const std::size_t name_end = as_text(chunk).find('\0');
  if (name_end == std::string_view::npos || name_end + 2 > chunk.size()) return {};
  return inflate_metadata(chunk.subspan(name_end + 2));
}

// XMP, or EXIF that ImageMagick spelled out. What is compressed or in hex is assumed to have it.
bool may_hold_location(const PngChunk& chunk) {
  if (chunk.type != "tEXt" && chunk.type != "iTXt" && chunk.type != "zTXt") return false;
  const std::string text = lowercase(as_text(chunk.data));
  const std::size_t flag = text.find('\0') + 1;
  const bool compressed = chunk.type == "zTXt" || (chunk.type == "iTXt" && text[flag] != 0);
  return text.starts_with("raw profile") || (compressed && text.starts_with("xml:")) ||
         (compressed ? text.substr(0, flag) : text).contains("gps");
}

void read_metadata(const PngChunks& chunks, RawImage& image) {
  const auto fields = [&](std::string_view type, std::size_t size) -> std::optional<ByteReader> {
    const auto data = chunks.find(type);
    if (!data || data->size() != size) return std::nullopt;
    return ByteReader(*data, Endian::big);
  };
  if (auto density = fields("pHYs", 9)) {
    const double x = density->u32();
    const double y = density->u32();
    if (density->u8() == 1) set_density(image.metadata, x, y, 1);
  }
  if (const auto exif = chunks.find("eXIf")) apply_exif(*exif, image);
  image.has_location = image.has_location || std::ranges::any_of(chunks.list, may_hold_location);

  // In the specification's order of precedence.
  if (auto code = fields("cICP", 4)) {
    const CodePoints points{code->u8(), code->u8()};
    code->take(1);
    image.narrow_range = code->u8() == 0;
    if (points.says_anything()) {
      image.code_points = points;
      return;
    }
  }
  if (const auto profile = chunks.find("iCCP")) image.icc_profile = read_profile(*profile);
  if (chunks.find("sRGB")) return;
  image.has_damaged_profile =
      image.icc_profile.empty() && std::ranges::contains(chunks.stored, "iCCP", &PngChunk::type);
  if (auto gamma = fields("gAMA", 4)) {
    if (const std::uint32_t value = gamma->u32(); value > 0) image.metadata.gamma = value;
  }
  if (auto xy = fields("cHRM", 32)) {
    image.metadata.chromaticities = std::array<std::uint32_t, 8>{};
    for (std::uint32_t& value : *image.metadata.chromaticities) value = xy->u32();
  }
}

// A picture in the file. Only those of an animation have `control`, their fcTL chunk.
struct Frame {
  ByteView control;
  std::vector<ByteView> data;
};

std::vector<Frame> list_frames(const PngChunks& chunks) {
  const auto animation = chunks.find("acTL");
  std::vector<Frame> frames;
  for (const PngChunk& chunk : chunks.list) {
    constexpr std::size_t kSequenceNumber = 4;
    if (chunk.type == "IDAT") {
      if (frames.empty()) frames.emplace_back();
      frames[0].data.push_back(chunk.data);
    } else if (animation && chunk.type == "fcTL") {
      frames.push_back({chunk.data, {}});
    } else if (animation && chunk.type == "fdAT" && !frames.empty() &&
               chunk.data.size() >= kSequenceNumber) {
      frames.back().data.push_back(chunk.data.subspan(kSequenceNumber));
    }
  }
  if (!chunks.whole && (frames.empty() || animation)) fail_cut_off();
  return frames;
}

// Joins neighbouring IDAT chunks where they lie, which saves a copy as large as the file.
void join_in_place(Frame& frame, std::span<std::uint8_t> file) {
  constexpr std::ptrdiff_t kChunkOverhead = 12;
  const auto apart = [](ByteView a, ByteView b) {
    return b.data() - (a.data() + a.size()) != kChunkOverhead;
  };
  if (frame.data.size() < 2 || file.empty() ||
      std::ranges::adjacent_find(frame.data, apart) != frame.data.end())
    return;
  std::uint8_t* const start = file.data() + (frame.data[0].data() - file.data());
  std::size_t size = 0;
  for (const ByteView piece : frame.data) {
    std::memmove(start + size, piece.data(), piece.size());
    size += piece.size();
  }
  frame.data = {ByteView(start, size)};
}

RawImage read_frame(const Frame& frame, const PngHeader& header, const PngChunks& chunks) {
  RawImage image;
  image.pixels = decode_png_samples(header, frame.data, chunks.whole);
  if (header.color == PngColor::indexed) {
    image.model = ColorModel::indexed;
    image.palette = read_palette(chunks);
  } else {
    image.model = header.channels() <= 2 ? ColorModel::grey : ColorModel::rgb;
    image.pixels = expand_png_samples(image.pixels, header, chunks);
  }
  return image;
}

// Returns the frame's delay in seconds.
double draw_frame(const Frame& frame, const PngHeader& header, const PngChunks& chunks,
                  Compositor& compositor) {
  ByteReader control(frame.control, Endian::big);
  control.take(4);
  const std::array<std::int64_t, 4> box{control.u32(), control.u32(), control.u32(), control.u32()};
  const auto [width, height, left, top] = box;
  if (width == 0 || height == 0 || left + width > header.size.width ||
      top + height > header.size.height) {
    fail_damaged("a frame lies outside the picture");
  }
  const double ticks = control.u16();
  const int ticks_per_second = control.u16();
  const auto disposal = static_cast<Compositor::Disposal>(control.u8());  // PNG's numbers.
  const bool blend = control.u8() != 0;

  const cv::Rect area(cv::Rect_<std::int64_t>(left, top, width, height));
  PngHeader part = header;
  part.size = area.size();
  const cv::Mat pixels = stored_colors(read_frame(frame, part, chunks));
  compositor.draw(pixels.channels() == 4 ? pixels : PixelSource(pixels).to_bgra(), area.tl(), blend,
                  disposal);
  return ticks / (ticks_per_second == 0 ? 100 : ticks_per_second);
}

// Plays an animation up to its last listed frame.
RawImage compose(std::span<const Frame> frames, const PngHeader& header, const PngChunks& chunks) {
  Compositor compositor(header.size);
  for (const Frame& frame : frames) {
    // One without is a still for viewers that do not animate.
    if (!frame.control.empty()) draw_frame(frame, header, chunks, compositor);
  }
  return {.pixels = compositor.canvas(), .model = ColorModel::bgr};
}

}  // namespace

cv::Mat expand_png_samples(cv::Mat samples, const PngHeader& header, const PngChunks& chunks) {
  const ByteView key = chunks.find("tRNS").value_or(ByteView());
  const int top = (1 << header.depth) - 1;
  cv::Mat keyed;
  if ((header.color == PngColor::grey || header.color == PngColor::rgb) &&
      key.size() == 2 * static_cast<std::size_t>(header.channels())) {
    ByteReader reader(key, Endian::big);
    cv::Scalar color;
    for (int c = 0; c < header.channels(); ++c) color[c] = reader.u16() & top;
    cv::inRange(samples, color, color, keyed);
  }
  if (header.depth < 8) samples.convertTo(samples, CV_8U, 255.0 / top);
  if (keyed.empty()) return samples;
  cv::Mat alpha(samples.size(), samples.depth(), cv::Scalar(std::max<int>(top, kOpaque)));
  alpha.setTo(0, keyed);
  cv::Mat with_alpha;
  cv::merge(std::vector{samples, alpha}, with_alpha);
  return with_alpha;
}

PngHeader read_png_header(const PngChunks& chunks, const DecodeRequest& request) {
  if (chunks.list.empty() && !chunks.whole) fail_cut_off();
  if (!chunks.list.empty() && chunks.list[0].type == "CgBI")
    throw Error(kApplePngCause, ErrorCode::foreign_form);
  constexpr std::size_t kHeaderSize = 13;
  if (chunks.list.empty() || chunks.list[0].type != "IHDR" ||
      chunks.list[0].data.size() != kHeaderSize) {
    fail_damaged("it does not start with a valid IHDR chunk");
  }
  ByteReader reader(chunks.list[0].data, Endian::big);
  const std::uint32_t width = reader.u32();
  const std::uint32_t height = reader.u32();
  PngHeader header{DecodeRequest{{}, request.options, request.max_side}.checked_size(width, height),
                   reader.u8(), PngColor{reader.u8()}};
  const int methods = reader.u16();
  const int interlace = reader.u8();
  header.interlaced = interlace == 1;

  const bool narrow = header.depth == 1 || header.depth == 2 || header.depth == 4;
  const bool wide = header.depth == 8 || header.depth == 16;
  const bool valid = header.color == PngColor::grey      ? narrow || wide
                     : header.color == PngColor::indexed ? narrow || header.depth == 8
                                                         : wide && header.channels() > 1;
  if (!valid || methods != 0 || interlace > 1) {
    fail_damaged("its header has an invalid colour type, bit depth or method");
  }
  return header;
}

RawFrame play_png_frame(ByteView control, ByteView data, const PngHeader& header,
                        const PngChunks& chunks, Compositor& compositor) {
  const double seconds = draw_frame({control, {data}}, header, chunks, compositor);
  RawImage image;
  read_metadata(chunks, image);
  return compositor.take_frame(std::move(image), seconds);
}

RawImage read_png(const DecodeRequest& request) {
  const PngChunks chunks(request.data);
  const PngHeader header = read_png_header(chunks, request);
  std::vector<Frame> frames = list_frames(chunks);
  const std::size_t chosen = request.chosen_frame(frames.size());
  join_in_place(frames[0], request.writable);
  RawImage image = chosen == 0 ? read_frame(frames[0], header, chunks)
                               : compose(std::span(frames).first(chosen + 1), header, chunks);
  read_metadata(chunks, image);
  return image;
}

}  // namespace palettize
