#include <mutex>
#include <opencv2/core.hpp>

#include "base/format_text.hpp"
#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "image/colors.hpp"
#include "palettize/error.hpp"

namespace palettize {
namespace {

// In the type for a palette of this size.
cv::Mat checked(cv::Mat labels, std::size_t entries) {
  if (labels.empty() || labels.dims != 2 || labels.channels() != 1 || labels.depth() > CV_32S)
    throw UsageError("labels are a non-empty two-dimensional array of integers");
  if (labels.depth() != CV_8U || entries < kByteLabels) {
    double least = 0;
    double greatest = 0;
    cv::minMaxIdx(labels, &least, &greatest);
    if (least < 0 || greatest >= static_cast<double>(entries)) {
      throw Error(format_text("label {:.0f} is outside the codebook, which has {} entries",
                              least < 0 ? least : greatest, entries));
    }
  }
  if (labels.type() != label_type(entries)) labels.convertTo(labels, label_type(entries));
  return labels;
}

cv::Mat paint(const cv::Mat& labels, const Palette& palette, ChannelOrder order) {
  std::vector<Color> colors;
  for (const Color color : palette.colors()) colors.push_back(reordered(color, order));
  cv::Mat pixels =
      allocate_image(labels.rows, labels.cols, palette.has_alpha() ? CV_8UC4 : CV_8UC3);
  parallel_rows(labels.cols, labels.rows, [&](int begin, int end) {
    for (int y = begin; y < end; ++y)
      paint_row(labels, y, colors, pixels.channels(), pixels.ptr(y));
  });
  return pixels;
}

}  // namespace

struct IndexedImage::Labels {
  cv::Mat own;
  std::once_flag copied;
  cv::Mat copy;
};

IndexedImage::IndexedImage(Palette palette, cv::Mat labels)
    : palette_(std::move(palette)), labels_(std::make_shared<Labels>()) {
  cv::Mat& own = labels_->own;
  own = checked(std::move(labels), palette_.size());
  if (own.u == nullptr || own.u->refcount > 1 || !own.isContinuous()) own = own.clone();
}

cv::Size IndexedImage::size() const { return labels_->own.size(); }

std::span<const std::uint8_t> IndexedImage::label_bytes() const {
  const cv::Mat& own = labels_->own;
  return {own.data, own.total() * own.elemSize()};
}

const cv::Mat& IndexedImage::labels() const {
  std::call_once(labels_->copied, [this] { labels_->copy = labels_->own.clone(); });
  return labels_->copy;
}

cv::Mat IndexedImage::take_labels() && {
  const std::shared_ptr<Labels> labels = std::move(labels_);
  return labels.use_count() == 1 ? labels->own : labels->own.clone();
}

IndexedImage IndexedImage::with_palette(Palette palette) const {
  if (palette.size() != palette_.size()) throw UsageError("the palettes differ in size");
  IndexedImage image = *this;
  image.palette_ = std::move(palette);
  return image;
}

cv::Mat reconstruct(const IndexedImage& image, ChannelOrder order) {
  return paint(labels_of(image), image.palette(), order);
}

cv::Mat reconstruct(const Palette& palette, const cv::Mat& labels) {
  return paint(checked(labels, palette.size()), palette, ChannelOrder::bgr);
}

}  // namespace palettize
