#include "codec/pair/npy.hpp"

#include <bit>
#include <cmath>
#include <opencv2/core.hpp>

#include "base/arithmetic.hpp"
#include "base/format_text.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "codec/decode_request.hpp"

namespace palettize {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
// NumPy's own limit.
constexpr std::size_t kMaxHeaderBytes = 10000;

class Array {
 public:
  explicit Array(ByteView file) {
    if (!is_npy(file)) {
      throw Error(as_text(file).starts_with("PK")
                      ? "this is a .npz archive; save the array alone with np.save"
                      : "not a NumPy .npy file");
    }
    ByteReader reader(file, Endian::little);
    reader.take(kMagic.size());
    const int version = reader.take(2)[0];
    if (version < 1 || version > 3)
      throw Error(format_text(".npy version {} is not supported", version));
    const std::size_t header_size = reader.number(version == 1 ? 2 : 4);
    if (header_size > kMaxHeaderBytes) {
      throw Error(format_text("its header is over the limit of {} bytes", kMaxHeaderBytes));
    }
    const std::string_view header = as_text(reader.take(header_size));
    read_type(value_of(header, "descr"));
    fortran_ = value_of(header, "fortran_order").starts_with("True");
    read_shape(value_of(header, "shape"));
    data_ = reader.rest();
  }

  // Extra dimensions of length 1 are left out.
  [[nodiscard]] const std::vector<std::uint64_t>& shape() const { return shape_; }
  [[nodiscard]] const std::vector<std::uint64_t>& full_shape() const { return full_shape_; }
  [[nodiscard]] const NumberType& type() const { return *type_; }
  [[nodiscard]] bool is_float() const { return type_->kind() == 'f'; }

  [[nodiscard]] ByteView trailer() const {
    std::uint64_t size = item_size_;
    for (const std::uint64_t length : shape_) {
      if (length > 0 && size > data_.size() / length) return {};
      size *= length;
    }
    return data_.subspan(std::min<std::uint64_t>(size, data_.size()));
  }

  void check_holds(cv::Size size) const {
    if (data_.size() / item_size_ / size.width < static_cast<std::size_t>(size.height))
      fail_cut_off();
  }

  [[nodiscard]] double at(std::size_t row, std::size_t column, cv::Size size) const {
    return at(fortran_ ? column * size.height + row : row * size.width + column);
  }

  // With a row for each place of an image, or of a column of rows.
  [[nodiscard]] cv::Mat rows(cv::Size size, int bands) const {
    check_holds({bands, size.area()});
    const bool is_plain = type_->depth >= 0 && !fortran_ && endian_ == Endian::little;
    cv::Mat values = allocate_image(size.area(), bands, is_plain ? type_->depth : CV_64F);
    if (is_plain) std::copy_n(data_.begin(), values.total() * item_size_, values.data);
    for (int i = 0; i < values.rows && !is_plain; ++i) {
      const int place = fortran_ ? i % size.width * size.height + i / size.width : i;
      for (int band = 0; band < bands; ++band)
        values.at<double>(i, band) = at(place, band, values.size());
    }
    return values;
  }

  [[noreturn]] void fail_shape(std::string_view wanted) const {
    throw Error(format_text("the array has shape ({}), but {}", join_values(shape_, ", "), wanted));
  }

 private:
  [[nodiscard]] double at(std::size_t index) const {
    const ByteView bytes = data_.subspan(index * item_size_, item_size_);
    if (endian_ == Endian::little) return type_->read(bytes.data());
    std::array<std::uint8_t, sizeof(double)> turned{};
    std::ranges::reverse_copy(bytes, turned.begin());
    return type_->read(turned.data());
  }

  // The header is a Python dictionary; this is the text from one key's value on.
  static std::string_view value_of(std::string_view header, std::string_view key) {
    const std::size_t colon = header.find(':', header.find(key));
    if (colon == std::string_view::npos) fail_damaged(format_text("its header has no {}", key));
    return trim(header.substr(colon + 1));
  }

  void read_type(std::string_view text) {
    constexpr std::size_t kQuotedSize = 5;  // As in '<f8'.
    if (text.size() >= kQuotedSize && text[0] == text[kQuotedSize - 1]) {
      endian_ = text[1] == '>' ? Endian::big : Endian::little;
      type_ = number_type_named(text.substr(2, 2));
    }
    if (type_ == nullptr) throw Error("the array does not hold plain integers or floats");
    item_size_ = type_->size();
  }

  void read_shape(std::string_view text) {
    // Python 2 wrote an L after each length.
    for (const std::string_view field : split(text.substr(0, text.find(')')), "(, L")) {
      const auto length = parse_number<std::uint64_t>(field);
      if (!length) fail_damaged("its shape is not a list of numbers");
      shape_.push_back(*length);
    }
    full_shape_ = shape_;
    for (std::size_t i = shape_.size(); i-- > 0 && shape_.size() > 2;) {
      if (shape_[i] == 1) shape_.erase(shape_.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }

  Endian endian_ = Endian::little;
  const NumberType* type_ = nullptr;
  std::size_t item_size_ = 0;
  bool fortran_ = false;
  std::vector<std::uint64_t> shape_;
  std::vector<std::uint64_t> full_shape_;
  ByteView data_;
};

}  // namespace

bool is_npy(ByteView file) { return as_text(file).starts_with(kMagic); }

ByteView npy_trailer(ByteView file) { return Array(file).trailer(); }

Bytes write_npy(const cv::Mat& array, ByteView trailer) {
  return write_npy(array, number_type_of(array), {array.rows, array.cols}, trailer);
}

Bytes write_npy(const cv::Mat& array, const NumberType& type, const std::vector<int>& shape,
                ByteView trailer) {
  static_assert(std::endian::native == std::endian::little);
  std::string header = format_text("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   type.size() == 1 ? '|' : '<', type.name,
                                   join_values(shape, ", "), shape.size() == 1 ? "," : "");
  constexpr std::size_t kPreambleSize = kMagic.size() + 4;
  constexpr std::size_t kAlignment = 64;
  header.resize(round_up(kPreambleSize + header.size() + 1, kAlignment) - kPreambleSize, ' ');
  header.back() = '\n';
  Bytes file;
  file.reserve(kPreambleSize + header.size() + array.total() * array.elemSize() + trailer.size());
  append(file, as_bytes(kMagic));
  append(file, std::array<std::uint8_t, 4>{1, 0, static_cast<std::uint8_t>(header.size()), 0});
  append(file, as_bytes(header));
  for (int y = 0; y < array.rows; ++y) append(file, {array.ptr(y), array.cols * array.elemSize()});
  append(file, trailer);
  return file;
}

cv::Mat read_npy_codebook(ByteView file) {
  const Array array(file);
  const auto& shape = array.shape();
  const std::uint64_t columns = shape.size() == 2 ? shape[1] : 1;
  if (shape.empty() || shape.size() > 2 || shape[0] == 0 || shape[0] > Palette::kMaxSize ||
      (columns != 1 && columns != 3 && columns != 4)) {
    array.fail_shape("a codebook has shape (K, 3) or (K, 4), with K from 1 to 65536");
  }
  cv::Mat codebook(static_cast<int>(shape[0]), static_cast<int>(columns), CV_8UC1);
  array.check_holds(codebook.size());
  double greatest = 0;
  for (int row = 0; row < codebook.rows; ++row) {
    for (int column = 0; column < codebook.cols; ++column) {
      const double value = array.at(row, column, codebook.size());
      if (!(value > -1 && value < 256))
        throw Error(format_text("entry {} has the value {}, outside 0 to 255", row, value));
      greatest = std::max(greatest, value);
      codebook.ptr(row)[column] = cv::saturate_cast<std::uint8_t>(value);
    }
  }
  constexpr double kOneWithRounding = 1.001;
  if (array.is_float() && greatest > 0 && greatest < kOneWithRounding) {
    throw Error("its values lie from 0 to 1, but a codebook's run to 255; multiply it by 255");
  }
  return codebook;
}

cv::Mat read_npy_weights(ByteView file, std::uint64_t max_pixels) {
  const Array array(file);
  const auto& shape = array.shape();
  if (shape.empty() || shape.size() > 2)
    array.fail_shape("a mask has one number for each pixel or row");
  const cv::Size size = DecodeRequest{{}, {max_pixels}, kMaxLabelSide}.checked_size(
      shape.size() == 2 ? shape[1] : 1, shape[0]);
  return array.rows({1, size.height}, size.width);
}

Data read_npy_data(ByteView file, std::uint64_t max_pixels) {
  const Array array(file);
  const auto& shape = array.full_shape();
  const std::uint64_t bands = shape.size() > 1 ? shape.back() : 1;
  if (shape.empty() || shape.size() > 3 || bands == 0 || bands > kMaxBands || shape[0] == 0)
    array.fail_shape(
        format_text("data has shape (N, D) or (H, W, D), with D from 1 to {}", kMaxBands));
  const bool is_image = shape.size() == 3;
  const cv::Size size =
      DecodeRequest{{}, {std::min<std::uint64_t>(max_pixels, INT32_MAX)}, INT32_MAX}.checked_size(
          is_image ? shape[1] : 1, shape[0]);
  Layout layout{{}, is_image, std::string(array.type().name)};
  for (const std::uint64_t length : shape) layout.shape.push_back(static_cast<int>(length));
  return {array.rows(size, static_cast<int>(bands)), std::move(layout)};
}

cv::Size probe_npy_labels(const DecodeRequest& request) {
  const Array array(request.data);
  if (array.shape().size() != 2) array.fail_shape("labels have shape (height, width); reshape it");
  return request.checked_size(array.shape()[1], array.shape()[0]);
}

cv::Mat read_npy_labels(ByteView file, std::uint64_t max_pixels, bool may_be_flat) {
  const DecodeRequest request{file, {max_pixels}, kMaxLabelSide};
  const Array array(file);
  const cv::Size size = may_be_flat && array.shape().size() == 1
                            ? request.checked_size(1, array.shape()[0])
                            : probe_npy_labels(request);
  array.check_holds(size);
  cv::Mat labels(size, CV_32SC1);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const double value = array.at(y, x, size);
      if (value != std::floor(value) || std::abs(value) > INT32_MAX)
        throw Error(format_text("{} is not a label", value));
      labels.at<std::int32_t>(y, x) = static_cast<std::int32_t>(value);
    }
  }
  return labels;
}

}  // namespace palettize
