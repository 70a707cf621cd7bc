// YUV4MPEG2: a line of parameters, then each frame's planes after a line of its own.

#include <cstring>
#include <opencv2/imgproc.hpp>

#include "base/arithmetic.hpp"
#include "base/format_text.hpp"
#include "base/text.hpp"
#include "codec/frame_reader.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

constexpr std::string_view kSignature = "YUV4MPEG2 ";

struct Layout {
  cv::Size size;
  cv::Size chroma_step{2, 2};
  int planes = 3;
  int bits = 8;
  bool full_range = false;

  [[nodiscard]] cv::Size step_of(int plane) const {
    return plane == 1 || plane == 2 ? chroma_step : cv::Size(1, 1);
  }
};

// Such as "420jpeg", "422p10", "444alpha" or "mono16".
void set_planes(std::string_view name, Layout& layout) {
  const auto fail = [&] { throw Error(format_text("Y4M's colour space '{}' is not read", name)); };
  const bool is_grey = name.starts_with("mono");
  const std::string_view sampling = name.substr(0, is_grey ? 4 : 3);
  std::string_view rest = name.substr(sampling.size());
  if (!is_grey && sampling != "420" && sampling != "422" && sampling != "444" && sampling != "411")
    fail();
  layout.chroma_step = {sampling == "444"   ? 1
                        : sampling == "411" ? 4
                                            : 2,
                        sampling == "420" ? 2 : 1};
  layout.planes = is_grey ? 1 : rest == "alpha" ? 4 : 3;
  if (rest.starts_with('p')) rest.remove_prefix(1);
  layout.bits = parse_number<int>(rest).value_or(8);
  if (layout.bits < 8 || layout.bits > 16) fail();
}

std::array<double, 2> ratio_of(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ":");
  if (parts.size() != 2) fail_damaged("its header has an invalid ratio");
  return {1.0 * parse_number<unsigned>(parts[0]).value_or(0),
          1.0 * parse_number<unsigned>(parts[1]).value_or(0)};
}

template <class Sample>
cv::Mat to_bgra(const std::vector<cv::Mat>& planes, const Layout& layout) {
  const float red_share = is_high_definition(layout.size) ? 0.2126F : 0.299F;
  const float blue_share = is_high_definition(layout.size) ? 0.0722F : 0.114F;
  const auto level = static_cast<float>(1 << (layout.bits - 8));
  const float top = 256 * level - 1;
  const float black = layout.full_range ? 0 : 16 * level;
  const float luma_scale = 255 / (layout.full_range ? top : 219 * level);
  const float chroma_scale = layout.planes == 1 ? 0 : 255 / (layout.full_range ? top : 224 * level);
  const float red_scale = 2 * (1 - red_share) * chroma_scale;
  const float blue_scale = 2 * (1 - blue_share) * chroma_scale;
  const float per_green = 1 / (1 - red_share - blue_share);
  const auto byte = [](float value) {
    const float raised = std::clamp(value, 0.0F, 255.0F) + 0.5F;  // Unlike lround, it vectorises.
    return static_cast<std::uint32_t>(static_cast<int>(raised));
  };
  cv::Mat pixels(layout.size, CV_8UC4);
  for (int y = 0, width = pixels.cols; y < pixels.rows; ++y) {
    const auto row = [&](int plane) { return planes[plane % layout.planes].ptr<Sample>(y); };
    const std::array rows{row(0), row(1), row(2), row(3)};
    auto* __restrict out = pixels.ptr<std::uint32_t>(y);
    for (int x = 0; x < width; ++x) {
      const float light = (rows[0][x] - black) * luma_scale;
      const float blue = (rows[1][x] - 128 * level) * blue_scale;
      const float red = (rows[2][x] - 128 * level) * red_scale;
      const float green = -(red * red_share + blue * blue_share) * per_green;
      out[x] =
          byte(light + blue) | byte(light + green) << 8U | byte(light + red) << 16U | 0xFFU << 24U;
    }
    for (int x = 0; x < width && layout.planes == 4; ++x)
      *(pixels.ptr(y, x) + 3) = static_cast<std::uint8_t>(rows[3][x]);
  }
  return pixels;
}

RawImage picture_of(std::vector<cv::Mat> planes, const Layout& layout) {
  for (int i = 0; i < layout.planes; ++i) {
    const cv::Size step = layout.step_of(i);
    cv::resize(planes[i], planes[i], {}, step.width, step.height, cv::INTER_LINEAR_EXACT);
  }
  return {
      .pixels = (layout.bits > 8 ? to_bgra<std::uint16_t> : to_bgra<std::uint8_t>)(planes, layout),
      .model = ColorModel::bgr};
}

class Y4mReader : public FrameReader {
 public:
  Y4mReader(ByteStream stream, const DecodeOptions& options) : stream_(std::move(stream)) {
    std::uint64_t width = 0;
    std::uint64_t height = 0;
    for (const std::string_view field : split(line().substr(kSignature.size()), " ")) {
      const std::string_view value = field.substr(1);
      if (field[0] == 'W') width = parse_number<unsigned>(value).value_or(0);
      if (field[0] == 'H') height = parse_number<unsigned>(value).value_or(0);
      if (field[0] == 'C') set_planes(value, layout_);
      if (field[0] == 'A') aspect_ = std::apply(pixel_aspect_of, ratio_of(value));
      if (field == "XCOLORRANGE=FULL") layout_.full_range = true;
      if (field[0] != 'F') continue;
      if (const auto [frames, seconds] = ratio_of(value); frames > 0 && seconds > 0)
        seconds_ = seconds / frames;
    }
    layout_.size = DecodeRequest{{}, options}.checked_size(width, height);
  }

  std::optional<RawFrame> next() override {
    if (stream_.at_end()) return std::nullopt;
    if (!line().starts_with("FRAME")) fail_damaged("a frame does not start where it should");
    std::vector<cv::Mat> planes;
    for (int i = 0; i < layout_.planes; ++i) {
      const cv::Size size(divide_up(layout_.size.width, layout_.step_of(i).width),
                          divide_up(layout_.size.height, layout_.step_of(i).height));
      const ByteView samples =
          stream_.take(cv::Size_<std::size_t>(size).area() * divide_up(layout_.bits, 8));
      std::ranges::copy(samples,
                        planes.emplace_back(size, layout_.bits > 8 ? CV_16UC1 : CV_8UC1).data);
    }
    return RawFrame{seconds_, [planes, layout = layout_] { return picture_of(planes, layout); },
                    aspect_};
  }

  [[nodiscard]] double share_read() const override { return stream_.share_read(); }

 private:
  std::string_view line() {
    constexpr std::size_t kLongest = 1024;
    const std::string_view ahead = as_text(stream_.peek(kLongest));
    const std::size_t end = std::min(ahead.find('\n'), ahead.size());
    if (end == kLongest) fail_damaged("a header has no end");
    return as_text(stream_.take(end + 1)).substr(0, end);
  }

  ByteStream stream_;
  Layout layout_;
  double seconds_ = 1.0 / 25;
  double aspect_ = 1;
};

}  // namespace

bool is_y4m(ByteView head) { return as_text(head).starts_with(kSignature); }

Frames open_y4m(ByteStream stream, const DecodeOptions& options) {
  return std::make_unique<Y4mReader>(std::move(stream), options);
}

}  // namespace palettize
