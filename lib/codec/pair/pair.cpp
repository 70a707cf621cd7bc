#include <opencv2/core.hpp>

#include <expected>

#include "base/format_text.hpp"
#include "codec/decode_request.hpp"
#include "codec/lz/deflate_costs.hpp"
#include "codec/pair/npy.hpp"
#include "codec/pair/record.hpp"
#include "codec/png/deflate.hpp"
#include "codec/png/png.hpp"
#include "image/colors.hpp"
#include "palettize/data.hpp"
#include "palettize/files.hpp"

namespace palettize {
namespace {

// An indexed label image means its indices, unless an optimiser has made it from a grey one: then
// the labels are the greys of its palette.
cv::Mat meant_labels(RawImage raw, const Palette& codebook) {
  if (raw.model != ColorModel::indexed || std::ranges::equal(raw.palette, codebook.colors()))
    return raw.pixels;
  cv::Mat greys(1, UINT8_MAX + 1, CV_8UC1, cv::Scalar::all(0));
  for (std::size_t i = 0; i < raw.palette.size(); ++i) {
    const Color color = raw.palette[i];
    if (color.r != color.g || color.g != color.b || color.r >= codebook.size()) return raw.pixels;
    greys.data[i] = color.r;
  }
  // A palette of one grey is a placeholder.
  if (raw.palette.size() > 1 && cv::countNonZero(greys) == 0) return raw.pixels;
  cv::Mat labels;
  cv::LUT(raw.pixels, greys, labels);
  return labels;
}

Encoded write_with_png(const IndexedImage& image, const Metadata& metadata,
                       const Packing& packing) {
  const cv::Mat codebook = image.palette().codebook(packing.codebook_order);
  const cv::Mat labels = labels_of(image);
  // gAMA on the labels themselves would tell readers to change the indices.
  PngContent content;
  content.metadata.pixels_per_metre = metadata.pixels_per_metre;
  content.text = to_text({packing.codebook_order, checksum_of(codebook), metadata});
  return {write_png(labels, content, deflate_level(packing)), write_npy(codebook)};
}

Encoded write_with_npy(const IndexedImage& image, const Metadata& /*metadata*/,
                       const Packing& packing) {
  const cv::Mat codebook = image.palette().codebook(packing.codebook_order);
  return {write_npy(labels_of(image),
                    as_bytes(to_text({packing.codebook_order, checksum_of(codebook), {}}))),
          write_npy(codebook)};
}

// The Error says that the pair holds data. Any other is thrown.
std::expected<Pair, Error> read_color_pair(const std::filesystem::path& codebook,
                                           const std::filesystem::path& labels,
                                           const PairOptions& options) {
  const Bytes codebook_file = read_file(codebook);
  const Bytes label_file = read_file(labels);
  const std::optional<Record> record = naming(labels, [&] { return read_record(label_file); });
  if (record && record->layout)
    return std::unexpected(
        Error("the pair holds data, and not 8-bit colours", ErrorCode::not_colors, labels));
  const cv::Mat values = naming(codebook, [&] { return read_npy_codebook(codebook_file); });
  return naming(labels, [&]() -> Pair {
    RawImage raw = read_labels(label_file, options.max_pixels);
    Metadata metadata = record ? record->color_tags : Metadata();
    metadata.pixels_per_metre = raw.metadata.pixels_per_metre;
    const ChannelOrder order =
        options.channel_order.value_or(record ? record->order : ChannelOrder::bgr);
    if (record && !options.allow_edited) {
      record->check(values, codebook);
      if (order != record->order) {
        throw Error(format_text("the pair records channel order {}; leave out `channel_order`",
                                name_of(record->order)));
      }
    }
    const Palette palette = Palette::from_codebook(values, order);
    cv::Mat indices = meant_labels(std::move(raw), palette);
    return {{palette, std::move(indices)}, metadata};
  });
}

}  // namespace

constexpr IndexedFormat kPairWithPng{
    .info = {.name = "a pair",
             .extension = ".png",
             .max_colors = Palette::kMaxSize,
             .is_pair = true},
    .holds_color_tags = true,
    .tokens = &kDeflateCosts,
    .write = write_with_png,
};

constexpr IndexedFormat kPairWithNpy{
    .info = {.name = "a pair",
             .extension = ".npy",
             .max_colors = Palette::kMaxSize,
             .is_pair = true},
    .write = write_with_npy,
};

Pair load_pair(const std::filesystem::path& codebook, const std::filesystem::path& labels,
               const PairOptions& options) {
  std::expected<Pair, Error> pair = read_color_pair(codebook, labels, options);
  if (!pair) throw std::move(pair).error();
  return std::move(*pair);
}

ReconstructedFile reconstruct_pair(const std::filesystem::path& codebook,
                                   const std::filesystem::path& labels,
                                   const std::filesystem::path& output, std::string_view extension,
                                   const PairOptions& options, Color background) {
  const std::expected<Pair, Error> pair = read_color_pair(codebook, labels, options);
  if (!pair) return {{reconstruct_data(codebook, labels, extension, options)}};
  return {naming(output, [&] { return encode_picture(*pair, extension, background); }),
          pair->image.size(), pair->image.palette().size()};
}

bool holds_labels(ByteView file) {
  // Most files are spared the checksums.
  if (format_of_content(file) != &kPng ||
      !as_text(file).contains("tEXt" + std::string(kRecordKeyword)))
    return false;
  try {
    return PngChunks(file).text(kRecordKeyword).has_value();
  } catch (const Error&) {
    return false;
  }
}

cv::Mat load_labels(const std::filesystem::path& path, std::uint64_t max_pixels) {
  const Bytes file = read_file(path);
  return naming(path, [&] { return read_labels(file, max_pixels, true).pixels; });
}

}  // namespace palettize
