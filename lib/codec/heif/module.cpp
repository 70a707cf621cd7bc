#include <libheif/heif.h>

#include <cmath>
#include <memory>
#include <opencv2/core.hpp>
#include <set>

#include "codec/heif/bitstream.hpp"
#include "codec/heif/items.hpp"
#include "codec/module.hpp"

namespace palettize {
namespace {

using Context = std::unique_ptr<heif_context, decltype(&heif_context_free)>;
using Handle = std::unique_ptr<heif_image_handle, decltype(&heif_image_handle_release)>;
using Decoded = std::unique_ptr<heif_image, decltype(&heif_image_release)>;

void check(const heif_error& error) {
  if (error.subcode == heif_suberror_End_of_data) fail_cut_off();
  if (error.code != heif_error_Ok)
    throw Error(std::string("the HEIC or AVIF file is damaged or unsupported: ") + error.message,
                ErrorCode::damaged);
}

// libheif reads the still pictures of a file, but not the frames of an animation.
bool is_animated(ByteView file) {
  ByteReader reader(file, Endian::big);
  const std::string_view brands = as_text(file).substr(0, reader.u32());
  return brands.contains("avis") || brands.contains("msf1");
}

// The primary picture is the first.
heif_item_id choose_item(const Context& context, const DecodeRequest& request) {
  if (is_animated(request.data) && request.options.frame != 0) {
    throw Error(
        "the file is an animation; `frame` 0 picks its still picture, the only one readable",
        ErrorCode::several_frames);
  }
  std::vector<heif_item_id> items(heif_context_get_number_of_top_level_images(context.get()));
  heif_context_get_list_of_top_level_image_IDs(context.get(), items.data(),
                                               static_cast<int>(items.size()));
  heif_item_id primary = 0;
  check(heif_context_get_primary_image_ID(context.get(), &primary));
  const std::vector<std::uint32_t> listed = HeifItems(request.data).parts_of(std::nullopt);
  const std::set parts(listed.begin(), listed.end());
  std::erase_if(items, [&](heif_item_id item) { return item == primary || parts.contains(item); });
  items.insert(items.begin(), primary);
  return items[request.chosen_frame(items.size())];
}

Handle open_item(const Context& context, heif_item_id item) {
  heif_image_handle* handle = nullptr;
  check(heif_context_get_image_handle(context.get(), item, &handle));
  return {handle, heif_image_handle_release};
}

Decoded decode(const Handle& handle, heif_colorspace space, heif_chroma layout) {
  heif_image* picture = nullptr;
  check(heif_decode_image(handle.get(), &picture, space, layout, nullptr));
  return {picture, heif_image_release};
}

// Deeper samples are scaled to 16 bits. With `narrow`, 16 to 235 at 8 bits becomes the full range.
cv::Mat read_plane(const Decoded& picture, heif_channel channel, int channels,
                   bool narrow = false) {
  int stride = 0;
  std::uint8_t* data = heif_image_get_plane(picture.get(), channel, &stride);
  const int bits = heif_image_get_bits_per_pixel_range(picture.get(), channel);
  if (data == nullptr || bits < 1 || bits > 16) fail_damaged("a channel is missing");
  const cv::Mat stored(heif_image_get_height(picture.get(), channel),
                       heif_image_get_width(picture.get(), channel),
                       CV_MAKETYPE(bits > 8 ? CV_16U : CV_8U, channels), data, stride);
  const double step = std::ldexp(1, bits - 8);
  const double gain =
      (bits > 8 ? UINT16_MAX : UINT8_MAX) / (narrow ? (235 - 16) * step : 256 * step - 1);
  cv::Mat plane;
  stored.convertTo(plane, -1, gain, narrow ? -16 * step * gain : 0);
  return plane;
}

// Returns whether the range is narrow.
bool take_code_points(const heif_error& found, heif_color_profile_nclx*& code, RawImage& image) {
  if (found.code != heif_error_Ok) return false;
  image.code_points = {code->color_primaries, code->transfer_characteristics};
  const bool narrow = code->full_range_flag == 0;
  heif_nclx_color_profile_free(code);
  return narrow;
}

// libheif takes the matrix and the range from the bitstream, but 1.15 does not pass on the rest.
std::optional<CodePoints> bitstream_code_points(const HeifItems& items, std::uint32_t item) {
  const std::vector<std::uint32_t> tiles = items.parts_of(item);
  const std::uint32_t coded = tiles.empty() ? item : tiles[0];
  for (const FileBox& box : items.properties_of(coded)) {
    if (box.type == "av1C") return av1_code_points(items.data_of(coded));
    if (box.type == "hvcC") return hevc_code_points(box.data);
  }
  return std::nullopt;
}

// In converting, libheif would not widen a limited range.
void read_grey(const Handle& handle, RawImage& image) {
  heif_image* picture = nullptr;
  if (heif_decode_image(handle.get(), &picture, heif_colorspace_undefined, heif_chroma_undefined,
                        nullptr)
          .code != heif_error_Ok)
    return;
  const Decoded decoded(picture, heif_image_release);
  heif_color_profile_nclx* code = nullptr;
  const bool narrow =
      take_code_points(heif_image_get_nclx_color_profile(picture, &code), code, image);
  if (heif_image_get_colorspace(picture) != heif_colorspace_monochrome) return;
  image.model = ColorModel::grey;
  image.pixels = read_plane(decoded, heif_channel_Y, 1, narrow);
  if (heif_image_has_channel(picture, heif_channel_Alpha) == 0) return;
  const cv::Mat alpha = read_plane(decoded, heif_channel_Alpha, 1);
  if (alpha.size() != image.pixels.size() || alpha.type() != image.pixels.type())
    fail_damaged("its alpha does not match its picture");
  cv::merge(std::vector{image.pixels, alpha}, image.pixels);
}

void read_profile(const Handle& handle, RawImage& image) {
  if (const std::size_t size = heif_image_handle_get_raw_color_profile_size(handle.get());
      size > 0) {
    image.icc_profile.resize(size);
    check(heif_image_handle_get_raw_color_profile(handle.get(), image.icc_profile.data()));
  }
  heif_color_profile_nclx* code = nullptr;
  take_code_points(heif_image_handle_get_nclx_color_profile(handle.get(), &code), code, image);
}

void read_annotations(const Handle& handle, Annotations& annotations) {
  std::vector<heif_item_id> blocks(
      heif_image_handle_get_number_of_metadata_blocks(handle.get(), nullptr));
  heif_image_handle_get_list_of_metadata_block_IDs(handle.get(), nullptr, blocks.data(),
                                                   static_cast<int>(blocks.size()));
  for (const heif_item_id block : blocks) {
    Bytes data(heif_image_handle_get_metadata_size(handle.get(), block));
    if (data.size() < 4 ||
        heif_image_handle_get_metadata(handle.get(), block, data.data()).code != heif_error_Ok)
      continue;
    if (std::string_view(heif_image_handle_get_metadata_type(handle.get(), block)) == "Exif") {
      ByteReader reader(data, Endian::big);
      const std::uint32_t header_at = reader.u32();
      if (header_at < reader.rest().size())
        append(annotations.exif, reader.rest().subspan(header_at));
    } else if (std::string_view(heif_image_handle_get_metadata_content_type(handle.get(), block)) ==
               "application/rdf+xml") {
      annotations.xmp = as_text(data);
    }
  }
}

Context open_file(ByteView file) {
  static const heif_error started = heif_init(nullptr);
  check(started);
  Context context(heif_context_alloc(), heif_context_free);
  check(
      heif_context_read_from_memory_without_copy(context.get(), file.data(), file.size(), nullptr));
  return context;
}

cv::Size checked_size(const Handle& handle, const DecodeRequest& request) {
  return request.checked_size(heif_image_handle_get_width(handle.get()),
                              heif_image_handle_get_height(handle.get()));
}

cv::Size probe_size(const DecodeRequest& request) {
  const Context context = open_file(request.data);
  return checked_size(open_item(context, choose_item(context, request)), request);
}

// Writers differ on whether alpha is turned and mirrored with its picture or by properties of its
// own. This copy of the file has neither, so that both can be turned alike afterwards.
Bytes without_turns(ByteView file) {
  Bytes copy(file.begin(), file.end());
  for (const HeifItems::Link& link : HeifItems(file).links()) {
    if (is_turn_or_mirror(link.property))
      std::fill_n(&copy[link.index.data() - file.data()], link.index.size(), 0);
  }
  return copy;
}

// The file's own rotation and mirroring count; EXIF's would repeat them.
RawImage read(const DecodeRequest& request) {
  Bytes unturned;
  Context context = open_file(request.data);
  const heif_item_id item = choose_item(context, request);
  checked_size(open_item(context, item), request);
  const HeifItems items(request.data);
  const std::vector<FileBox> properties = items.properties_of(item);
  RawImage image{.orientation = orientation_of(properties)};
  if (image.orientation != 1) {
    unturned = without_turns(request.data);
    context = open_file(unturned);
  }
  // 0 decodes the tiles on this thread.
  heif_context_set_max_decoding_threads(context.get(), request.threads > 1 ? request.threads : 0);
  const Handle handle = open_item(context, item);
  const bool alpha = heif_image_handle_has_alpha_channel(handle.get()) != 0;
  image.premultiplied = alpha && heif_image_handle_is_premultiplied_alpha(handle.get()) != 0;
  read_profile(handle, image);
  read_annotations(handle, image.metadata.annotations);
  if (image.icc_profile.empty() && !image.code_points)
    image.code_points = bitstream_code_points(items, item);
  if (is_monochrome(properties)) read_grey(handle, image);
  if (!image.pixels.empty()) return image;

  const bool deep = heif_image_handle_get_luma_bits_per_pixel(handle.get()) > 8;
  const heif_chroma layout =
      deep ? (alpha ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RRGGBB_LE)
           : (alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB);
  image.pixels = read_plane(decode(handle, heif_colorspace_RGB, layout), heif_channel_interleaved,
                            alpha ? 4 : 3);
  return image;
}

}  // namespace
}  // namespace palettize

const palettize::Module palettize_module{.probe = palettize::probe_size, .read = palettize::read};
