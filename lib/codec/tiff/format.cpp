#include "codec/metadata/exif_copy.hpp"
#include "codec/module.hpp"

namespace palettize {
namespace {

using namespace std::string_view_literals;

bool is_tiff(std::string_view head) {
  return head.starts_with("II*\0"sv) || head.starts_with("MM\0*"sv) ||
         head.starts_with("II+\0"sv) || head.starts_with("MM\0+"sv);
}

}  // namespace

constexpr FileFormat kTiff{
    .name = "TIFF",
    .build_name = "tiff",
    .extensions = ".tif .tiff",
    .recognises = is_tiff,
    .probe = probe_in_module<kTiff>,
    .read = read_in_module<kTiff>,
    .add_annotations = [](ByteView file,
                          Annotations& annotations) { annotations.exif = upright_exif(file); },
    .read_samples =
        [](const DecodeRequest& request) { return load_module(kTiff).read_samples(request); },
    .write_samples =
        [](const Samples& samples) { return load_module(kTiff).write_samples(samples); },
    .picture_alpha = AlphaSupport::soft,
    .write_picture =
        [](const IndexedImage& image, const Metadata&) {
          const cv::Mat pixels = reconstruct(image, ChannelOrder::rgb);
          return load_module(kTiff).write_samples(
              {pixels.size(), pixels.channels(), &number_type_of(pixels), pixels.reshape(1)});
        },
};

}  // namespace palettize
