#include <openjpeg.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <opencv2/core.hpp>
#include <set>

#include "base/arithmetic.hpp"
#include "codec/boxes.hpp"
#include "codec/module.hpp"

namespace palettize {
namespace {

struct Source {
  ByteView data;
  std::uint64_t position = 0;
  std::string error;
};

using Stream = std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)>;

Stream open_stream(Source& source) {
  Stream stream(opj_stream_default_create(OPJ_TRUE), opj_stream_destroy);
  opj_stream_set_user_data(stream.get(), &source, nullptr);
  opj_stream_set_user_data_length(stream.get(), source.data.size());
  opj_stream_set_read_function(
      stream.get(), [](void* out, OPJ_SIZE_T wanted, void* self) -> OPJ_SIZE_T {
        Source& in = *static_cast<Source*>(self);
        if (in.position >= in.data.size()) return SIZE_MAX;  // OpenJPEG's mark for the end.
        const std::size_t count = std::min<std::uint64_t>(wanted, in.data.size() - in.position);
        std::memcpy(out, &in.data[in.position], count);
        in.position += count;
        return count;
      });
  opj_stream_set_skip_function(stream.get(), [](OPJ_OFF_T count, void* self) {
    static_cast<Source*>(self)->position += count;
    return count;
  });
  opj_stream_set_seek_function(stream.get(), [](OPJ_OFF_T position, void* self) -> OPJ_BOOL {
    static_cast<Source*>(self)->position = position;
    return OPJ_TRUE;
  });
  return stream;
}

// As 16-bit samples at the full size, whatever the component's precision and subsampling.
cv::Mat read_plane(const opj_image_comp_t& component, cv::Size size) {
  if (component.data == nullptr || component.prec > 31 || component.w == 0 || component.h == 0)
    fail_damaged("a channel is missing");
  const double top = std::ldexp(1, static_cast<int>(component.prec)) - 1;
  const double offset = component.sgnd != 0 ? (top + 1) / 2 : 0;
  cv::Mat plane(size, CV_16UC1);
  for (int y = 0; y < size.height; ++y) {
    const OPJ_INT32* row =
        component.data + std::size_t{std::min(y / component.dy, component.h - 1)} * component.w;
    for (int x = 0; x < size.width; ++x) {
      const double value = row[std::min(x / component.dx, component.w - 1)] + offset;
      plane.at<std::uint16_t>(y, x) = cv::saturate_cast<std::uint16_t>(value * (UINT16_MAX / top));
    }
  }
  return plane;
}

void ycc_to_rgb(cv::Mat& pixels) {
  constexpr double kNeutral = 128 * 257;
  const cv::Matx33d rec601(1, 0, 1.402, 1, -0.344136, -0.714136, 1, 1.772, 0);
  const int channels = pixels.channels();
  const cv::Mat affine = cv::Mat::eye(channels, channels + 1, CV_64FC1);
  cv::Mat(rec601).copyTo(affine(cv::Rect(0, 0, 3, 3)));
  cv::Mat(rec601 * cv::Vec3d(0, -kNeutral, -kNeutral)).copyTo(affine(cv::Rect(channels, 0, 1, 3)));
  cv::transform(pixels, pixels, affine);
}

// Each is in a box of the type "uuid", after 16 bytes that say which it is.
void read_annotations(ByteView file, Annotations& annotations) {
  constexpr std::string_view kExif = "JpgTiffExif->JP2";
  constexpr std::string_view kXmp =
      "\xBE\x7A\xCF\xCB\x97\xA9\x42\xE8\x9C\x71\x99\x94\x91\xE3\xAF\xAC";
  for (const FileBox& box : boxes_in(file)) {
    if (box.type != "uuid") continue;
    if (as_text(box.data).starts_with(kExif))
      append(annotations.exif, box.data.subspan(kExif.size()));
    if (as_text(box.data).starts_with(kXmp))
      annotations.xmp = as_text(box.data).substr(kXmp.size());
  }
}

// What the SIZ segment says (ISO/IEC 15444-1, A.5.1). OpenJPEG takes memory for every tile as it
// reads the header, so this is checked first.
struct Layout {
  cv::Size size;
  std::uint64_t tiles = 0;
  ByteView segments;  // From SIZ on.
};

Layout read_layout(const DecodeRequest& request) {
  ByteReader reader(request.data[0] == 0xFF ? request.data : find_box(request.data, "jp2c"),
                    Endian::big);
  reader.take(2);
  Layout layout{.segments = reader.rest()};
  constexpr int kSiz = 0xFF51;
  if (reader.u16() != kSiz) fail_damaged("it has no codestream");
  reader.take(4);
  std::array<std::uint64_t, 8> fields{};
  for (std::uint64_t& field : fields) field = reader.u32();
  const auto [right, bottom, left, top, tile_width, tile_height, tiles_left, tiles_top] = fields;
  if (left > right || top > bottom || tiles_left > left || tiles_top > top || tile_width == 0 ||
      tile_height == 0)
    fail_damaged("its tiles do not cover it");
  layout.size = request.checked_size(right - left, bottom - top);
  layout.tiles =
      divide_up(right - tiles_left, tile_width) * divide_up(bottom - tiles_top, tile_height);
  return layout;
}

cv::Size probe_size(const DecodeRequest& request) { return read_layout(request).size; }

// OpenJPEG leaves a missing tile black, even in its strict mode.
void check_tiles(const Layout& layout) {
  constexpr std::uint64_t kFewTiles = 1024;
  constexpr std::uint64_t kLeastMeanArea = 1024;  // A tile takes 12 kB, whatever its size.
  if (layout.tiles > std::max(kFewTiles, std::uint64_t{1} * layout.size.width * layout.size.height /
                                             kLeastMeanArea))
    throw Error("its " + std::to_string(layout.tiles) +
                " tiles are over the limit of one for every 1024 pixels");
  constexpr int kStartOfTile = 0xFF90;
  constexpr int kEndOfCodestream = 0xFFD9;
  constexpr std::uint32_t kReadOfTilePart = 10;
  std::set<int> found;
  for (ByteReader reader(layout.segments, Endian::big); found.size() < layout.tiles;) {
    const int marker = reader.u16();
    if (marker == kEndOfCodestream) fail_damaged("some of its tiles are missing");
    const int length = reader.u16();
    if (marker != kStartOfTile) {
      reader.take(std::max(length, 2) - 2);
      continue;
    }
    found.insert(reader.u16());
    reader.take(std::max(reader.u32(), kReadOfTilePart) - kReadOfTilePart);
  }
}

RawImage read(const DecodeRequest& request) {
  const Layout layout = read_layout(request);
  check_tiles(layout);
  const cv::Size size = layout.size;
  Source source{request.data};
  const Stream stream = open_stream(source);
  const bool bare = request.data[0] == 0xFF;
  const std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)> codec(
      opj_create_decompress(bare ? OPJ_CODEC_J2K : OPJ_CODEC_JP2), opj_destroy_codec);
  opj_set_error_handler(
      codec.get(),
      [](const char* text, void* self) {
        std::string& error = static_cast<Source*>(self)->error;
        if (error.empty()) error.assign(text, std::strcspn(text, "\n"));
      },
      &source);
  const auto check = [&](OPJ_BOOL succeeded) {
    if (succeeded == OPJ_FALSE)
      throw Error("the JPEG 2000 file is damaged or cut off: " + source.error, ErrorCode::damaged);
  };
  opj_dparameters_t parameters{};
  opj_set_default_decoder_parameters(&parameters);
  check(opj_setup_decoder(codec.get(), &parameters));
  check(opj_decoder_set_strict_mode(codec.get(), OPJ_TRUE));

  opj_image_t* picture = nullptr;
  const OPJ_BOOL has_header = opj_read_header(stream.get(), codec.get(), &picture);
  const std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)> owner(picture,
                                                                         opj_image_destroy);
  check(has_header);
  static_cast<void>(request.chosen_frame(1));
  RawImage image;
  constexpr OPJ_UINT32 kCmykWithAlpha = 5;
  if (picture->numcomps > kCmykWithAlpha)
    note_unread_bands(static_cast<int>(picture->numcomps) - 3, image);
  check(opj_decode(codec.get(), stream.get(), picture));
  check(opj_end_decompress(codec.get(), stream.get()));

  const std::span components(picture->comps, picture->numcomps);
  const bool cmyk = picture->color_space == OPJ_CLRSPC_CMYK && components.size() >= 4;
  image.model = cmyk                    ? ColorModel::cmyk
                : components.size() < 3 ? ColorModel::grey
                                        : ColorModel::rgb;
  std::vector<cv::Mat> planes;
  for (const auto& component :
       components.first(std::min<std::size_t>(components.size(), cmyk ? 5 : 4)))
    planes.push_back(read_plane(component, size));
  note_unread_bands(static_cast<int>(components.size() - planes.size()), image);
  cv::merge(planes, image.pixels);
  constexpr int kPremultipliedOpacity = 2;  // As the channel definition box numbers it.
  image.premultiplied = components[planes.size() - 1].alpha == kPremultipliedOpacity;
  // A bare stream names no colour space, but only YCbCr is subsampled.
  if (image.model == ColorModel::rgb &&
      (picture->color_space == OPJ_CLRSPC_SYCC || picture->color_space == OPJ_CLRSPC_EYCC ||
       components[1].dx > components[0].dx))
    ycc_to_rgb(image.pixels);
  if (!bare) read_annotations(request.data, image.metadata.annotations);
  append(image.icc_profile, {picture->icc_profile_buf, picture->icc_profile_len});
  return image;
}

}  // namespace
}  // namespace palettize

const palettize::Module palettize_module{.probe = palettize::probe_size, .read = palettize::read};
