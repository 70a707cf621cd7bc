#include "palettize/data.hpp"

#include <opencv2/core.hpp>

#include "base/format_text.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "codec/pair/npy.hpp"
#include "codec/pair/record.hpp"
#include "codec/png/png.hpp"
#include "color/as_shown.hpp"
#include "internal/files.hpp"

namespace palettize {
namespace {

cv::Mat with_red_first(const cv::Mat& pixels) {
  std::vector<cv::Mat> planes;
  cv::split(pixels, planes);
  std::swap(planes[0], planes[2]);
  cv::Mat swapped;
  cv::merge(planes, swapped);
  return swapped;
}

Samples samples_of_picture(const DecodeRequest& request) {
  RawImage raw = read_raw(request);
  if (raw.has_unread_band) throw Error("one of its bands cannot be read");
  make_upright(raw);
  cv::Mat pixels = raw.model == ColorModel::indexed ? stored_colors(raw) : raw.pixels;
  if (raw.model == ColorModel::indexed || raw.model == ColorModel::bgr)
    pixels = with_red_first(pixels);
  const cv::Mat bytes(pixels.rows, static_cast<int>(pixels.cols * pixels.elemSize()), CV_8UC1,
                      pixels.data, pixels.step);
  return {pixels.size(), pixels.channels(), &number_type_of(pixels), bytes.clone()};
}

Data data_of_image(const DecodeRequest& request) {
  const FileFormat* format = format_of_content(request.data);
  std::optional<Samples> read = format != nullptr && format->read_samples != nullptr
                                    ? format->read_samples(request)
                                    : std::nullopt;
  const auto [size, bands, type, bytes] = read ? *read : samples_of_picture(request);
  if (cv::Size_<std::int64_t>(size).area() > INT32_MAX)
    throw Error("it has more pixels than can be clustered");
  Data data{allocate_image(size.area(), bands, type->depth >= 0 ? type->depth : CV_64F),
            {{size.height, size.width}, true, std::string(type->name)}};
  if (bands > 1) data.layout.shape.push_back(bands);
  if (type->depth >= 0) std::copy(bytes.datastart, bytes.dataend, data.rows.data);
  for (std::size_t i = 0; i < data.rows.total() && type->depth < 0; ++i)
    data.rows.ptr<double>()[i] = type->read(bytes.data + i * type->size());
  return data;
}

// The codebook as the data's bytes, and then the row for the label K.
cv::Mat stored_centres(const cv::Mat& centres, const NumberType& type) {
  cv::Mat table(centres.rows + 1, centres.cols * type.size(), CV_8UC1);
  for (int c = 0; c < table.rows; ++c) {
    for (int axis = 0; axis < centres.cols; ++axis)
      type.write(c < centres.rows ? centres.at<double>(c, axis) : NAN,
                 table.ptr(c, axis * type.size()));
  }
  return table;
}

Samples paint(const cv::Mat& centres, cv::Mat labels, const Layout& layout) {
  const NumberType* type = number_type_named(layout.type);
  const std::size_t places = layout.is_image ? 2 : 1;
  if (type == nullptr || layout.shape.size() < places || layout.shape.size() > places + 1 ||
      layout.size() != labels.size())
    fail_damaged("its palettize record does not describe its labels");
  if (centres.cols != (layout.shape.size() > places ? layout.shape.back() : 1))
    throw Error(
        format_text("the codebook has {} columns, and the data had another number", centres.cols));
  const cv::Mat table = stored_centres(centres, *type);
  if (std::int64_t{labels.cols} * table.cols > INT32_MAX) throw Error("its rows are too long");
  const int labels_allowed = type->kind() == 'f' ? table.rows : centres.rows;
  labels.convertTo(labels, CV_32S);
  const cv::Mat bytes = allocate_image(labels.rows, labels.cols * table.cols, CV_8UC1);
  std::uint8_t* out = bytes.data;
  for (const std::int32_t label : std::span(labels.ptr<std::int32_t>(), labels.total())) {
    if (label < 0 || label >= labels_allowed)
      throw Error(format_text("label {} is outside the codebook, which has {} entries", label,
                              centres.rows));
    out = std::copy_n(table.ptr(label), table.cols, out);
  }
  return {labels.size(), centres.cols, type, bytes};
}

}  // namespace

Data load_data(const std::filesystem::path& path, const DecodeOptions& options) {
  const Bytes file = read_file(path);
  return naming(path, [&] {
    return is_npy(file) || extension_of(path).starts_with(".np")
               ? read_npy_data(file, options.max_pixels)
               : data_of_image({file, options});
  });
}

Encoded encode_partition(const Partition& partition, const Layout& layout, Format format) {
  const int missing = partition.centres.rows;
  if (!describe(format).is_pair) throw UsageError("a partition is stored only as a pair");
  if (std::ssize(partition.labels) != layout.size().area())
    throw UsageError(
        format_text("expected {} labels, got {}", layout.size().area(), partition.labels.size()));
  cv::Mat labels(layout.size(), CV_32SC1);
  std::ranges::replace_copy(partition.labels, labels.ptr<std::int32_t>(), -1, missing);
  const int greatest =
      std::max(std::ranges::count(partition.labels, -1) > 0 ? missing : missing - 1, 0);
  if (greatest <= UINT16_MAX) labels.convertTo(labels, greatest <= UINT8_MAX ? CV_8U : CV_16U);
  const cv::Mat centres = partition.centres.clone();
  const std::string text = to_text({.codebook_crc32 = checksum_of(centres), .layout = layout});
  if (format == Format::pair_npy) {
    const std::vector shape(layout.shape.begin(), layout.shape.begin() + (layout.is_image ? 2 : 1));
    return {write_npy(labels, number_type_of(labels), shape, as_bytes(text)), write_npy(centres)};
  }
  if (greatest > UINT16_MAX) throw Error("a PNG holds at most 65536 labels; write them as .npy");
  return {write_png(labels, {.text = text}, kLabelsDeflateLevel), write_npy(centres)};
}

Bytes reconstruct_data(const std::filesystem::path& codebook, const std::filesystem::path& labels,
                       std::string_view extension, const PairOptions& options) {
  const Bytes codebook_file = read_file(codebook);
  cv::Mat centres;
  naming(codebook,
         [&] { read_npy_data(codebook_file, options.max_pixels).rows.convertTo(centres, CV_64F); });
  const Bytes label_file = read_file(labels);
  return naming(labels, [&] {
    const std::optional<Record> record = read_record(label_file);
    if (!record || !record->layout)
      throw Error("the pair does not record a layout, as one from cluster does");
    if (!options.allow_edited) record->check(centres, codebook);
    const Layout& layout = *record->layout;
    const Samples samples =
        paint(centres, read_labels(label_file, options.max_pixels, true).pixels, layout);
    if (lowercase(extension) == ".npy")
      return write_npy(samples.bytes, *samples.type, layout.shape);
    const FileFormat* format = format_of_extension(lowercase(extension));
    if (!layout.is_image || format == nullptr || format->write_samples == nullptr)
      throw Error(format_text("this pair's data is written as .npy{}, not {}",
                              layout.is_image ? ", .tif or .png" : "", extension));
    return format->write_samples(samples);
  });
}

}  // namespace palettize
