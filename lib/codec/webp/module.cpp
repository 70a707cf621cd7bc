#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "base/effort.hpp"
#include "codec/metadata/exif.hpp"
#include "codec/module.hpp"

namespace palettize {
namespace {

using Demuxer = std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)>;

[[noreturn]] void fail_invalid() { fail_damaged("its WebP data is invalid"); }

ByteView chunk(const Demuxer& demuxer, const char* name) {
  WebPChunkIterator found{};
  if (WebPDemuxGetChunk(demuxer.get(), name, 1, &found) == 0) return {};
  const ByteView data(found.chunk.bytes, found.chunk.size);
  WebPDemuxReleaseChunkIterator(&found);
  return data;
}

cv::Mat read_animation(const WebPData& data, cv::Size size, std::size_t frame) {
  WebPAnimDecoderOptions options{};
  WebPAnimDecoderOptionsInit(&options);
  options.color_mode = MODE_BGRA;
  const std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> decoder(
      WebPAnimDecoderNew(&data, &options), WebPAnimDecoderDelete);
  std::uint8_t* canvas = nullptr;
  for (std::size_t i = 0; i <= frame; ++i) {
    int time = 0;
    if (!decoder || WebPAnimDecoderGetNext(decoder.get(), &canvas, &time) == 0) fail_invalid();
  }
  return cv::Mat(size, CV_8UC4, canvas).clone();
}

cv::Size probe_size(const DecodeRequest& request) {
  WebPBitstreamFeatures features{};
  if (WebPGetFeatures(request.data.data(), request.data.size(), &features) != VP8_STATUS_OK)
    fail_invalid();
  return request.checked_size(features.width, features.height);
}

RawImage read(const DecodeRequest& request) {
  const WebPData data{request.data.data(), request.data.size()};
  WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
  const Demuxer demuxer(WebPDemuxPartial(&data, &state), WebPDemuxDelete);
  WebPBitstreamFeatures features{};
  if (state == WEBP_DEMUX_PARSING_HEADER || state == WEBP_DEMUX_PARSED_HEADER) fail_cut_off();
  if (!demuxer || WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK)
    fail_invalid();
  const cv::Size size = request.checked_size(features.width, features.height);
  const std::size_t frame = request.chosen_frame(WebPDemuxGetI(demuxer.get(), WEBP_FF_FRAME_COUNT));

  RawImage image{.model = ColorModel::bgr};
  if (features.has_animation != 0) {
    image.pixels = read_animation(data, size, frame);
  } else {
    cv::Mat& pixels = image.pixels;
    pixels.create(size, features.has_alpha != 0 ? CV_8UC4 : CV_8UC3);
    const auto decode = features.has_alpha != 0 ? WebPDecodeBGRAInto : WebPDecodeBGRInto;
    if (decode(data.bytes, data.size, pixels.data, pixels.step * pixels.rows,
               static_cast<int>(pixels.step)) == nullptr)
      fail_invalid();
  }
  append(image.icc_profile, chunk(demuxer, "ICCP"));
  if (const ByteView exif = chunk(demuxer, "EXIF"); !exif.empty()) apply_exif(exif, image);
  image.metadata.annotations.xmp = as_text(chunk(demuxer, "XMP "));
  return image;
}

int on_write(const std::uint8_t* data, std::size_t size, const WebPPicture* picture) {
  append(*static_cast<Bytes*>(picture->custom_ptr), {data, size});
  return 1;
}

// `color_at` takes a row and a column.
template <class ColorAt>
Bytes write(cv::Size size, int preset, ColorAt color_at) {
  if (std::max(size.width, size.height) > WEBP_MAX_DIMENSION)
    throw Error("a WebP's sides are at most 16383 pixels");
  std::vector<std::uint32_t> pixels;
  pixels.reserve(size.area());
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      pixels.push_back(std::bit_cast<std::uint32_t>(color_at(y, x)));
    }
  }
  WebPConfig config{};
  WebPPicture picture{};
  if (WebPConfigInit(&config) == 0 || WebPPictureInit(&picture) == 0 ||
      WebPConfigLosslessPreset(&config, preset) == 0) {
    throw Error("libwebp is not the version that palettize was built with");
  }
  // Otherwise libwebp may change the colours under alpha 0.
  config.exact = 1;
  Bytes file;
  picture.use_argb = 1;
  picture.width = picture.argb_stride = size.width;
  picture.height = size.height;
  picture.argb = pixels.data();
  picture.writer = on_write;
  picture.custom_ptr = &file;
  const bool written = WebPEncode(&config, &picture) != 0;
  WebPPictureFree(&picture);
  if (!written) throw Error("libwebp could not encode the picture");
  return file;
}

// libwebp finds the palette again, and stores it in an order of its own.
Bytes write_labels(const cv::Mat& labels, std::span<const Color> palette, Effort effort) {
  return write(labels.size(), by_effort(effort, 0, 1, 6),
               [&](int y, int x) { return palette[*labels.ptr(y, x)]; });
}

Bytes write_lossless(const cv::Mat& pixels, Effort effort) {
  return write(pixels.size(), by_effort(effort, 1, 6, 9), [&](int y, int x) {
    const std::uint8_t* in = pixels.ptr(y, x);
    return pixels.channels() == 4 ? Color{in[0], in[1], in[2], in[3]} : Color{in[0], in[1], in[2]};
  });
}

}  // namespace
}  // namespace palettize

const palettize::Module palettize_module{.probe = palettize::probe_size,
                                         .read = palettize::read,
                                         .write_indexed = palettize::write_labels,
                                         .write_lossless = palettize::write_lossless};
