#include "codec/module.hpp"

namespace palettize {
namespace {

// To most users, a file that not even OpenCV knows is none of the usual formats.
template <class Result, Result (*Module::*kFunction)(const DecodeRequest&)>
Result try_unknown(const DecodeRequest& request) {
  try {
    return (load_module(kAnyOfOpenCv).*kFunction)(request);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::damaged && error.code() != ErrorCode::left_out) throw;
    throw Error("not a PNG, JPEG, WebP, TIFF, BMP, PNM, JPEG 2000, GIF, HEIC or AVIF image",
                ErrorCode::damaged);
  }
}

RawImage read_open_exr(const DecodeRequest& request) {
  RawImage image = read_in_module<kOpenExr>(request);
  image.premultiplied = true;
  return image;
}

}  // namespace

constexpr FileFormat kAnyOfOpenCv{
    .name = "OpenCV's other formats",
    .build_name = "opencv",
    .probe = try_unknown<cv::Size, &Module::probe>,
    .read = try_unknown<RawImage, &Module::read>,
};

constexpr FileFormat kSunRaster{
    .name = "Sun raster",
    .build_name = kAnyOfOpenCv.build_name,
    .extensions = ".ras",
    .recognises = [](std::string_view head) { return head.starts_with("\x59\xA6\x6A\x95"); },
    .probe = probe_in_module<kSunRaster>,
    .read = read_in_module<kSunRaster>,
};

constexpr FileFormat kOpenExr{
    .name = "OpenEXR",
    .build_name = kAnyOfOpenCv.build_name,
    .extensions = ".exr",
    .recognises = [](std::string_view head) { return head.starts_with("\x76\x2F\x31\x01"); },
    .probe = probe_in_module<kOpenExr>,
    .read = read_open_exr,
    .picture_alpha = AlphaSupport::soft,
};

// Other programs give the extensions .hdr and .pic to files that are not images.
constexpr FileFormat kRadiance{
    .name = "Radiance",
    .build_name = kAnyOfOpenCv.build_name,
    .recognises =
        [](std::string_view head) {
          return head.starts_with("#?RADIANCE") || head.starts_with("#?RGBE");
        },
    .probe = probe_in_module<kRadiance>,
    .read = read_in_module<kRadiance>,
};

}  // namespace palettize
