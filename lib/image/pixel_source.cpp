#include "image/pixel_source.hpp"

#include <atomic>
#include <opencv2/core.hpp>

#include "base/parallel.hpp"
#include "image/colors.hpp"
#include "kernels/kernels.hpp"
#include "palettize/error.hpp"

namespace palettize {

cv::Mat sample_bands(const cv::Mat& image, int rows, int period) {
  std::vector<cv::Mat> bands(std::max(image.rows / (rows * period), 1));
  const int spacing = image.rows / static_cast<int>(bands.size());
  int top = std::max((spacing - rows) / 2, 0);
  for (cv::Mat& band : bands) {
    band = image.rowRange(top, std::min(top + rows, image.rows));
    top += spacing;
  }
  cv::Mat sample;
  cv::vconcat(bands, sample);
  return sample;
}

PixelSource::PixelSource(cv::Mat pixels, ChannelOrder order, AlphaMode alpha,
                         std::optional<Color> background)
    : pixels_(std::move(pixels)), order_(order), alpha_(alpha), background_(background) {
  const int type = pixels_.type();
  if (pixels_.empty() || pixels_.dims != 2 ||
      (type != CV_8UC1 && type != CV_8UC3 && type != CV_8UC4)) {
    throw UsageError("an image is a non-empty 8-bit matrix of 1, 3 or 4 channels");
  }
  if (type != CV_8UC4 || alpha == AlphaMode::flatten) return;

  std::atomic<bool> any_invisible = false;
  std::atomic<bool> any_soft = false;
  parallel_rows(width(), height(), [&](int begin, int end) {
    std::vector<Color> row = row_buffer();
    for (int y = begin; y < end && !(any_soft && any_invisible); ++y) {
      read(y, row.data());
      int invisible = 0;
      int see_through = 0;
      for (int x = 0; x < width(); ++x) {
        invisible += static_cast<int>(row[x].a == 0);
        see_through += static_cast<int>(row[x].a != kOpaque);
      }
      if (invisible > 0) any_invisible = true;
      if (see_through > invisible) any_soft = true;
    }
  });
  has_soft_alpha_ = any_soft;
  has_invisible_ = any_invisible;
}

std::vector<Color> PixelSource::row_buffer() const { return std::vector<Color>(padded(width())); }

void PixelSource::read(int y, int x, int count, Color* out) const {
  kernels().unpack(pixels_.ptr(y, x), pixels_.channels(), order_ == ChannelOrder::rgb, count, out);
  if (pixels_.channels() != 4 || alpha_ == AlphaMode::keep) return;
  for (Color& color : std::span(out, count)) {
    if (alpha_ == AlphaMode::flatten) {
      color = flatten(color, background_.value_or(kDefaultBackground));
    } else if (background_) {
      color = color.a > 0 ? flatten(color, *background_) : kTransparent;
    } else {
      color = color.a > kOpaque / 2 ? Color{color.b, color.g, color.r} : kTransparent;
    }
  }
}

PixelSource PixelSource::bands(int rows, int period) const {
  PixelSource sample = *this;
  sample.pixels_ = sample_bands(pixels_, rows, period);
  return sample;
}

cv::Mat PixelSource::to_bgra() const {
  cv::Mat bgra(pixels_.size(), CV_8UC4);
  for (int y = 0; y < height(); ++y) read(y, bgra.ptr<Color>(y));
  return bgra;
}

}  // namespace palettize
