#include <bit>
#include <limits>
#include <opencv2/core.hpp>

#include "base/arithmetic.hpp"
#include "base/text.hpp"
#include "codec/format.hpp"

namespace palettize {
namespace {

bool is_netpbm(std::string_view head, std::string_view kinds, std::string_view first_in_header) {
  if (head.size() < 3 || head[0] != 'P' || !kWhitespace.contains(head[2]) ||
      !kinds.contains(head[1]))
    return false;
  // Prose can start with "P1 " too.
  const std::string_view next = trim(head.substr(2));
  return next.empty() || first_in_header.contains(next[0]);
}

bool is_pnm(std::string_view head) { return is_netpbm(head, "123456Ff", "#0123456789"); }
bool is_pam(std::string_view head) { return is_netpbm(head, "7", "#WHDMT"); }

// Reads the pictures of a Netpbm file (P1 to P7) or a PFM file, one after another.
class Parser {
 public:
  explicit Parser(const DecodeRequest& request)
      : request_(request), reader_(request.data, Endian::big) {}

  [[nodiscard]] bool at_picture() {
    skip_blanks();
    const std::string_view head = as_text(reader_.rest()).substr(0, kSignatureBytes);
    return is_pnm(head) || is_pam(head);
  }

  cv::Size read_header() {
    kind_ = static_cast<char>(reader_.take(2)[1]);
    if (kind_ == '7') {
      read_pam_header();
    } else {
      const std::uint32_t width = number();
      size_ = request_.checked_size(width, number());
      channels_ = kind_ == '3' || kind_ == '6' || kind_ == 'F' ? 3 : 1;
      top_ = is_bitmap() || is_float() ? 1 : number();
    }
    if (top_ == 0 || top_ > UINT16_MAX) fail_damaged("its maximum value is not from 1 to 65535");
    return size_;
  }

  RawImage read() {
    read_header();
    return {.pixels = is_float() ? read_floats() : read_integers(),
            .model = channels_ < 3 ? ColorModel::grey : ColorModel::rgb};
  }

 private:
  [[nodiscard]] bool is_float() const { return kind_ == 'F' || kind_ == 'f'; }
  [[nodiscard]] bool is_bitmap() const { return kind_ == '1' || kind_ == '4'; }
  [[nodiscard]] std::size_t row_samples() const {
    return static_cast<std::size_t>(size_.width) * channels_;
  }

  void skip_until(std::size_t offset) { reader_.take(std::min(offset, reader_.rest().size())); }

  void skip_blanks() {
    skip_until(as_text(reader_.rest()).find_first_not_of(kWhitespace));
    while (as_text(reader_.rest()).starts_with('#')) {
      skip_until(as_text(reader_.rest()).find_first_of("\r\n"));
      skip_until(as_text(reader_.rest()).find_first_not_of(kWhitespace));
    }
  }

  std::string_view word() {
    skip_blanks();
    const std::string_view rest = as_text(reader_.rest());
    if (rest.empty()) fail_cut_off();
    return as_text(reader_.take(std::min(rest.find_first_of(" \t\r\n\v\f#"), rest.size())));
  }

  std::uint32_t number() {
    const auto value = parse_number<std::uint32_t>(word());
    if (!value) fail_damaged("it has something else where a number belongs");
    return *value;
  }

  void read_pam_header() {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t depth = 0;
    top_ = 0;
    for (std::string_view key = word(); key != "ENDHDR"; key = word()) {
      if (key == "WIDTH") width = number();
      if (key == "HEIGHT") height = number();
      if (key == "DEPTH") depth = number();
      if (key == "MAXVAL") top_ = number();
      if (key.starts_with("CMYK")) throw Error("CMYK PAM files are not supported");
    }
    if (depth < 1 || depth > 4) throw Error("only PAM files of 1 to 4 channels are supported");
    channels_ = static_cast<int>(depth);
    size_ = request_.checked_size(width, height);
  }

  // One blank ends the header; a header written on Windows ends in two.
  ByteView binary_rows(std::size_t row_bytes) {
    const std::uint64_t size = std::uint64_t{row_bytes} * size_.height;
    const bool crlf =
        as_text(reader_.rest()).starts_with("\r\n") && reader_.rest().size() >= size + 2;
    reader_.take(crlf ? 2 : 1);
    return reader_.take(size);
  }

  cv::Mat read_floats() {
    const Endian endian = word().starts_with('-') ? Endian::little : Endian::big;
    ByteReader data(binary_rows(row_samples() * sizeof(float)), endian);
    cv::Mat pixels(size_, CV_32FC(channels_));
    for (int y = size_.height - 1; y >= 0; --y) {
      for (float& value : std::span(pixels.ptr<float>(y), row_samples()))
        value = std::bit_cast<float>(data.u32());
    }
    return pixels;
  }

  std::uint32_t plain_sample() {
    if (!is_bitmap()) return number();
    skip_blanks();  // Bits need no blanks between them.
    return reader_.u8() - '0';
  }

  // `row` is null where the samples are text.
  template <class Sample>
  void read_row(const std::uint8_t* row, Sample* out) {
    for (std::size_t i = 0; i < row_samples(); ++i) {
      const std::uint32_t value = row == nullptr ? plain_sample()
                                  : sizeof(Sample) == 2
                                      ? row[2 * i] << 8U | row[2 * i + 1]
                                      : packed_sample(row, i, is_bitmap() ? 1 : 8);
      if (value > top_) fail_damaged("a sample is above the maximum value");
      out[i] = static_cast<Sample>(
          ((is_bitmap() ? 1 - value : value) * std::numeric_limits<Sample>::max() + top_ / 2) /
          top_);
    }
  }

  cv::Mat read_integers() {
    const bool plain = kind_ <= '3';
    const bool wide = top_ > UINT8_MAX;
    const std::size_t row_bytes =
        is_bitmap() ? divide_up<std::size_t>(size_.width, 8) : row_samples() * (wide ? 2 : 1);
    if (plain && reader_.rest().size() < std::uint64_t{row_samples()} * size_.height)
      fail_cut_off();
    const ByteView data = plain ? ByteView() : binary_rows(row_bytes);
    cv::Mat pixels(size_, wide ? CV_16UC(channels_) : CV_8UC(channels_));
    if (!plain && top_ == UINT8_MAX) {
      std::ranges::copy(data, pixels.data);
      return pixels;
    }
    for (int y = 0; y < size_.height; ++y) {
      const std::uint8_t* row = plain ? nullptr : &data[y * row_bytes];
      if (wide) {
        read_row(row, pixels.ptr<std::uint16_t>(y));
      } else {
        read_row(row, pixels.ptr(y));
      }
    }
    return pixels;
  }

  const DecodeRequest& request_;
  ByteReader reader_;
  char kind_ = 0;
  cv::Size size_;
  int channels_ = 0;
  std::uint32_t top_ = 0;
};

cv::Size probe_pnm(const DecodeRequest& request) {
  Parser parser(request);
  for (int frame = 0; frame < request.options.frame; ++frame) {
    parser.read();
    if (!parser.at_picture()) static_cast<void>(request.chosen_frame(frame + 1));
  }
  return parser.read_header();
}

RawImage read_pnm(const DecodeRequest& request) {
  Parser parser(request);
  RawImage chosen;
  std::size_t frames = 0;
  do {
    RawImage image = parser.read();
    if (frames++ == static_cast<std::size_t>(request.options.frame.value_or(0)))
      chosen = std::move(image);
  } while (parser.at_picture());
  static_cast<void>(request.chosen_frame(frames));
  return chosen;
}

}  // namespace

constexpr FileFormat kPnm{
    .name = "PNM",
    .build_name = "pnm",
    .extensions = ".pbm .pgm .ppm .pnm .pfm",
    .recognises = is_pnm,
    .probe = probe_pnm,
    .read = read_pnm,
};

constexpr FileFormat kPam{
    .name = kPnm.name,
    .build_name = kPnm.build_name,
    .extensions = ".pam",
    .recognises = is_pam,
    .probe = probe_pnm,
    .read = read_pnm,
    .picture_alpha = AlphaSupport::soft,
};

}  // namespace palettize
