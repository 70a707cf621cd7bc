#include "codec/format.hpp"
#include "codec/metadata/annotations.hpp"
#include "codec/pair/npy.hpp"
#include "color/as_shown.hpp"
#include "palettize/files.hpp"

namespace palettize {
namespace {

const FileFormat& reader_for(ByteView file) {
  if (file.empty()) throw Error("the file is empty", ErrorCode::cut_off);
  const FileFormat* format = format_of_content(file);
  if (format == nullptr) return kAnyOfOpenCv;
  check_built_in(*format);
  return *format;
}

}  // namespace

ImageInfo probe(ByteView data, std::optional<int> frame) {
  const DecodeRequest request{
      data, {.max_pixels = UINT64_MAX, .frame = frame.value_or(0)}, kMaxLabelSide};
  return {image_format(data),
          is_npy(data) ? probe_npy_labels(request) : reader_for(data).probe(request)};
}

RawImage read_raw(const DecodeRequest& request) {
  const FileFormat& format = reader_for(request.data);
  if (!request.options.keep_annotations) {
    RawImage image = format.read(request);
    image.metadata.annotations = {};
    return image;
  }
  RawImage image = format.read({request.data, request.options, request.max_side});
  if (format.add_annotations != nullptr)
    format.add_annotations(request.data, image.metadata.annotations);
  settle_annotations(image);
  return image;
}

Bytes strip_metadata(ByteView file) {
  const FileFormat* format = format_of_content(file);
  return format != nullptr && format->strip_metadata != nullptr ? format->strip_metadata(file)
                                                                : Bytes(file.begin(), file.end());
}

Image decode_image(ByteView data, const DecodeOptions& options) {
  return as_shown(read_raw({data, options}), options);
}

Image decode_image(Bytes&& data, const DecodeOptions& options) {
  Bytes owned = std::move(data);
  RawImage raw = read_raw({.data = owned, .options = options, .writable = owned});
  owned = Bytes();
  return as_shown(std::move(raw), options);
}

Image load_image(const std::filesystem::path& path, const DecodeOptions& options) {
  Bytes data = read_file(path);
  return naming(path, [&] { return decode_image(std::move(data), options); });
}

}  // namespace palettize
