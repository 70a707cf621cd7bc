#include "transform/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "base/format_text.hpp"
#include "base/parallel.hpp"
#include "image/colors.hpp"
#include "image/pixel_source.hpp"
#include "palettize/error.hpp"

namespace palettize {
namespace {

int round_side(double length) { return std::max(cvRound(length), 1); }

cv::Mat scale_pixels(const cv::Mat& pixels, cv::Size size) {
  // OpenCV averages areas only if neither side grows.
  const cv::Size shrunk(std::min(size.width, pixels.cols), std::min(size.height, pixels.rows));
  cv::Mat result = pixels;
  if (shrunk != pixels.size()) cv::resize(pixels, result, shrunk, 0, 0, cv::INTER_AREA);
  if (shrunk != size) cv::resize(result, result, size, 0, 0, cv::INTER_LINEAR_EXACT);
  return result;
}

// Each colour counts by its alpha, so that hidden ones leave no fringe.
cv::Mat scale_with_alpha(const cv::Mat& pixels, cv::Size size) {
  cv::Mat weighted(pixels.size(), CV_16UC4);
  parallel_rows(pixels.cols, pixels.rows, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      const std::uint8_t* in = pixels.ptr(y);
      for (cv::Vec4w& out : std::span(weighted.ptr<cv::Vec4w>(y), pixels.cols)) {
        out = cv::Vec4i(in[0], in[1], in[2], kOpaque) * int{in[3]};
        in += 4;
      }
    }
  });
  weighted = scale_pixels(weighted, size);
  cv::Mat result(size, CV_8UC4);
  std::transform(weighted.begin<cv::Vec4w>(), weighted.end<cv::Vec4w>(), result.ptr<cv::Vec4b>(),
                 [](const cv::Vec4f& sums) {
                   cv::Vec4b color = sums * (kOpaque / std::max(sums[3], 1.0F));
                   color[3] = cv::saturate_cast<std::uint8_t>(sums[3] / kOpaque);
                   return color[3] == 0 ? cv::Vec4b() : color;
                 });
  return result;
}

// By each new pixel's centre. OpenCV's fixed-point steps drift, and give blocks of uneven width.
cv::Mat copy_nearest(const cv::Mat& pixels, cv::Size size) {
  const auto find_source = [](std::int64_t index, int from, int to) {
    return static_cast<int>((2 * index + 1) * from / (2 * std::int64_t{to}));
  };
  const std::size_t pixel_size = pixels.elemSize();
  std::vector<std::size_t> offsets(size.width);
  for (int x = 0; x < size.width; ++x)
    offsets[x] = find_source(x, pixels.cols, size.width) * pixel_size;
  cv::Mat result(size, pixels.type());
  parallel_rows(size.width, size.height, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      const std::uint8_t* in = pixels.ptr(find_source(y, pixels.rows, size.height));
      std::uint8_t* out = result.ptr(y);
      for (const std::size_t offset : offsets) out = std::copy_n(in + offset, pixel_size, out);
    }
  });
  return result;
}

cv::Mat normalise_mask(const cv::Mat& weights) {
  if (weights.dims != 2 || weights.channels() != 1 ||
      !cv::checkRange(weights, true, nullptr, 0, DBL_MAX))
    throw UsageError("`mask` takes one channel of weights, none of them negative or NaN");
  const double greatest = cv::norm(weights, cv::NORM_INF);
  if (greatest == 0) throw UsageError("`mask` is all black");
  cv::Mat mask;
  weights.convertTo(mask, CV_8U, UINT8_MAX / greatest);
  return mask;
}

}  // namespace

Geometry::Geometry(cv::Size size, const Options& options, double pixel_aspect)
    : source_(size),
      area_({}, size),
      quarter_turns_(options.rotate / 90),
      is_nearest_(options.resample == Resample::nearest) {
  if (size.empty()) throw UsageError("an image is a non-empty matrix");
  cv::Size2d shown(size.width * pixel_aspect, size.height);
  if (const auto crop = options.crop) {
    const cv::Rect whole(0, 0, round_side(shown.width), size.height);
    if ((*crop & whole) != *crop)
      throw Error(format_text("`crop` {}x{}+{}+{} lies outside the picture, which is {} x {}",
                              crop->width, crop->height, crop->x, crop->y, whole.width,
                              whole.height));
    shown = crop->size();
    area_ &= cv::Rect(static_cast<int>(crop->x / pixel_aspect), crop->y,
                      round_side(crop->width / pixel_aspect), crop->height);
  }
  // Scaling first and rotating afterwards gives the same picture, with fewer pixels to move.
  const std::optional<int> width = transposes() ? options.height : options.width;
  const std::optional<int> height = transposes() ? options.width : options.height;
  const double across = width ? *width / shown.width : HUGE_VAL;
  const double down = height ? *height / shown.height : HUGE_VAL;
  double scale = options.cover ? std::max(across, down) : std::min(across, down);
  const bool is_capped = scale > 1 && !options.cover && (!is_nearest_ || std::isinf(scale));
  if (is_capped && std::isfinite(scale))
    note_ =
        format_text("it is smaller than `{}`, and keeps its size; `resample` nearest enlarges it",
                    options.width ? "width" : "height");
  if (is_capped) scale = 1;

  const cv::Size2d exact =
      options.cover ? cv::Size2d(width.value_or(1), height.value_or(1)) : shown * scale;
  if (exact.area() > static_cast<double>(options.max_pixels) && exact.area() > shown.area())
    throw PixelLimitError(format_text(
        "resized to {:.0f} x {:.0f}, it is over the limit of {} pixels; `max_pixels` raises it",
        exact.width, exact.height, options.max_pixels));
  scaled_ = {round_side(exact.width), round_side(exact.height)};
  if (!options.cover) return;
  const cv::Size kept(round_side(area_.width * across / scale),
                      round_side(area_.height * down / scale));
  area_ &= cv::Rect(area_.tl() + cv::Point(area_.size() - kept) / 2, kept);
}

bool Geometry::is_identity() const {
  return quarter_turns_ == 0 && area_.size() == source_ && scaled_ == source_;
}

// Twice the final size is left, so that the two averages blur hardly more than one.
int Geometry::get_max_reduction() const {
  if (is_nearest_) return 1;
  return std::max(std::min(area_.width / scaled_.width, area_.height / scaled_.height) / 2, 1);
}

cv::Mat Geometry::apply(const cv::Mat& pixels) const {
  if (is_identity()) return pixels;
  const auto reduce = [&](cv::Point point) {
    return cv::Point(cv::Point2d(1.0 * point.x * pixels.cols / source_.width,
                                 1.0 * point.y * pixels.rows / source_.height));
  };
  const cv::Mat part = pixels(cv::Rect(reduce(area_.tl()), reduce(area_.br())));
  cv::Mat result;
  if (part.size() == scaled_) {
    result = part.clone();
  } else if (is_nearest_) {
    result = copy_nearest(part, scaled_);
  } else {
    result = PixelSource(pixels).has_alpha() ? scale_with_alpha(part, scaled_)
                                             : scale_pixels(part, scaled_);
  }
  if (quarter_turns_ == 0) return result;
  cv::Mat rotated;
  cv::rotate(result, rotated, cv::ROTATE_90_CLOCKWISE + quarter_turns_ - 1);
  return rotated;
}

Options transform_mask(Options options, cv::Size size) {
  cv::Mat& mask = options.mask;
  if (mask.empty()) return options;
  if (mask.size() != size)
    throw Error(format_text("it is {} x {}, but the `mask` is {} x {}", size.width, size.height,
                            mask.cols, mask.rows));
  mask = transform_pixels(normalise_mask(mask), options);
  return options;
}

}  // namespace palettize
