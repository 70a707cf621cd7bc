#include <opencv2/core.hpp>

#include "base/format_text.hpp"
#include "base/parallel.hpp"
#include "codec/pair/npy.hpp"
#include "codec/png/png.hpp"
#include "color/as_shown.hpp"
#include "image/colors.hpp"
#include "image/pixel_source.hpp"
#include "palettize/files.hpp"
#include "palettize/regions.hpp"

namespace palettize {

Bytes encode_regions(const cv::Mat& regions) {
  if (regions.type() != CV_32SC1) throw UsageError("regions are a matrix of 32-bit integers");
  return write_npy(regions);
}

std::vector<EntryMask> entry_masks(const IndexedImage& image, const Metadata& metadata) {
  std::vector<EntryMask> masks(image.palette().size());
  const std::size_t digits = std::max<std::size_t>(std::to_string(masks.size() - 1).size(), 2);
  Bytes density;
  add_png_metadata(density, {.pixels_per_metre = metadata.pixels_per_metre});
  parallel_for(masks.size(), [&](std::size_t entry) {
    cv::Mat inside;
    cv::compare(labels_of(image), static_cast<double>(entry), inside, cv::CMP_EQ);
    inside.convertTo(inside, CV_8U, 1.0 / UINT8_MAX);
    masks[entry] = {
        format_text("{:0{}}-{}.png", entry, digits, to_hex(image.palette()[entry]).substr(1)),
        write_png_form({{image.size(), 1, PngColor::grey}, inside, density}, kUsualDeflateLevel)};
  });
  return masks;
}

// Its values are weights, so no profile or gamma applies.
cv::Mat load_mask(const std::filesystem::path& path, const DecodeOptions& options) {
  const Bytes file = read_file(path);
  return naming(path, [&] {
    if (is_npy(file)) return read_npy_weights(file, options.max_pixels);
    RawImage raw = read_raw({file, options});
    make_upright(raw);
    if (raw.model == ColorModel::grey && raw.pixels.channels() == 1) return raw.pixels;
    const PixelSource source(stored_colors(raw), ChannelOrder::bgr, AlphaMode::flatten,
                             Color{0, 0, 0});
    const cv::Mat colors = source.to_bgra();
    cv::Mat grey(colors.size(), CV_8UC1);
    std::transform(colors.begin<cv::Vec4b>(), colors.end<cv::Vec4b>(), grey.data,
                   [](const cv::Vec4b& c) { return (luma({c[0], c[1], c[2]}) + 500) / 1000; });
    return grey;
  });
}

}  // namespace palettize
