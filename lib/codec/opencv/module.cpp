#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>

#include "codec/module.hpp"
#include "color/srgb.hpp"

namespace palettize {
namespace {

// What each of OpenCV's encoders takes.
cv::Mat adapted(const cv::Mat& pixels, const std::string& extension) {
  cv::Mat result = pixels;
  if (extension == ".pgm" || extension == ".pbm") {
    cv::transform(pixels, result, cv::Matx13f(0.114F, 0.587F, 0.299F));
    if (extension == ".pbm") result = result > INT8_MAX;
  } else if (extension == ".exr" || extension == ".pfm" || extension == ".hdr" ||
             extension == ".pic") {
    // Float formats hold linear light.
    cv::Mat table(1, UINT8_MAX + 1, CV_32FC(pixels.channels()));
    for (int level = 0; level < table.cols; ++level) {
      for (int c = 0; c < table.channels(); ++c) {
        table.ptr<float>(0, level)[c] =
            c < 3 ? srgb_to_linear()[level] : static_cast<float>(level) / UINT8_MAX;
      }
    }
    cv::Mat light;
    cv::LUT(pixels, table, light);
    // OpenEXR's colours are premultiplied.
    for (int y = 0; y < light.rows && light.channels() == 4; ++y) {
      for (cv::Vec4f& p : std::span(light.ptr<cv::Vec4f>(y), light.cols))
        p = {p[0] * p[3], p[1] * p[3], p[2] * p[3], p[3]};
    }
    result = light;
  } else if (extension == ".pam") {
    // This encoder alone writes the channels in the order given.
    result = cv::Mat(pixels.size(), pixels.type());
    constexpr std::array kReversed{0, 2, 1, 1, 2, 0, 3, 3};
    cv::mixChannels(&pixels, 1, &result, 1, kReversed.data(), pixels.channels());
  }
  return result;
}

// cv::imdecode tells a picture's size only by asking for its memory, which this may refuse.
class SizeWatcher : public cv::MatAllocator {
 public:
  explicit SizeWatcher(std::uint64_t max_pixels) : max_pixels_(max_pixels) {}

  [[nodiscard]] cv::Size asked() const { return asked_; }

  cv::UMatData* allocate(int dimensions, const int* sizes, int type, void* data, std::size_t* step,
                         cv::AccessFlag flags, cv::UMatUsageFlags usage) const override {
    asked_ = {sizes[dimensions - 1], sizes[0]};
    if (static_cast<std::uint64_t>(asked_.width) * asked_.height > max_pixels_) return nullptr;
    return cv::Mat::getStdAllocator()->allocate(dimensions, sizes, type, data, step, flags, usage);
  }
  bool allocate(cv::UMatData* data, cv::AccessFlag /*flags*/,
                cv::UMatUsageFlags /*usage*/) const override {
    return data != nullptr;
  }
  void deallocate(cv::UMatData* data) const override {
    cv::Mat::getStdAllocator()->deallocate(data);
  }

 private:
  std::uint64_t max_pixels_;
  mutable cv::Size asked_;
};

// Empty if it fails.
cv::Mat decode(ByteView file, SizeWatcher& watcher) {
  if (file.size() > INT32_MAX) return {};
  cv::Mat pixels;
  pixels.allocator = &watcher;
  try {
    pixels = cv::imdecode(cv::_InputArray(file.data(), static_cast<int>(file.size())),
                          cv::IMREAD_UNCHANGED, &pixels);
  } catch (const std::exception&) {
    return {};
  }
  pixels.allocator = nullptr;
  return pixels;
}

[[noreturn]] void fail_unreadable() {
  throw Error("the file is damaged or cut off: OpenCV cannot read it", ErrorCode::damaged);
}

cv::Size probe_size(const DecodeRequest& request) {
  SizeWatcher watcher(0);
  decode(request.data, watcher);
  if (watcher.asked().empty()) fail_unreadable();
  return request.checked_size(watcher.asked().width, watcher.asked().height);
}

RawImage read(const DecodeRequest& request) {
  static_cast<void>(probe_size(request));
  static_cast<void>(request.chosen_frame(1));
  SizeWatcher watcher(request.options.max_pixels);
  RawImage image{.pixels = decode(request.data, watcher)};
  if (image.pixels.empty()) fail_unreadable();
  const int depth = image.pixels.depth();
  if ((depth != CV_8U && depth != CV_16U && depth != CV_32F) || image.pixels.channels() > 4)
    throw Error("the file holds measurements, not colours");
  image.model = image.pixels.channels() < 3 ? ColorModel::grey : ColorModel::bgr;
  return image;
}

bool can_write(const std::string& extension) {
  return !extension.empty() && cv::haveImageWriter(extension);
}

Bytes write(const cv::Mat& pixels, const std::string& extension) {
  std::vector<int> parameters;
  if (extension == ".jp2")
    parameters = {cv::IMWRITE_JPEG2000_COMPRESSION_X1000, 1000};  // Lossless.
  if (extension == ".pam") {
    parameters = {cv::IMWRITE_PAM_TUPLETYPE, pixels.channels() == 4
                                                 ? cv::IMWRITE_PAM_FORMAT_RGB_ALPHA
                                                 : cv::IMWRITE_PAM_FORMAT_RGB};
  }
  constexpr int kLeastJp2Side = 32;
  if (extension == ".jp2" && std::min(pixels.cols, pixels.rows) < kLeastJp2Side) {
    throw Error("OpenCV writes JPEG 2000 only for pictures of at least 32 x 32 pixels");
  }
  Bytes file;
  try {
    if (cv::imencode(extension, adapted(pixels, extension), file, parameters)) return file;
  } catch (const cv::Exception& error) {
    throw Error("OpenCV could not write " + extension + ": " + error.err);
  }
  throw Error("OpenCV could not write " + extension);
}

}  // namespace
}  // namespace palettize

const palettize::Module palettize_module{.probe = palettize::probe_size,
                                         .read = palettize::read,
                                         .write_picture = palettize::write,
                                         .can_write = palettize::can_write};
