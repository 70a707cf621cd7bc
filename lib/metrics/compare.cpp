#include <cmath>
#include <numeric>

#include "base/format_text.hpp"
#include "base/parallel.hpp"
#include "color/as_shown.hpp"
#include "color/profile.hpp"
#include "color/space.hpp"
#include "image/colors.hpp"
#include "internal/pictures.hpp"
#include "metrics/tally.hpp"
#include "palettize/error.hpp"
#include "palettize/metrics.hpp"
#include "perception/quality.hpp"

namespace palettize {
namespace {

// Sums a value per band in a fixed order, so that the thread count cannot change the rounding.
template <class Body>
double sum_bands(int width, int height, int row_multiple, Body body) {
  const Bands bands(width, height, row_multiple);
  std::vector<double> sums(bands.count());
  parallel_for(sums.size(),
               [&](std::size_t band) { sums[band] = body(bands.begin(band), bands.end(band)); });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

template <class Body>
double mean_over_rows(const PixelSource& first, const PixelSource& second, Body body) {
  return sum_bands(first.width(), first.height(), 1,
                   [&](int begin, int end) {
                     std::vector<Color> a = first.row_buffer();
                     std::vector<Color> b = a;
                     double total = 0;
                     for (int y = begin; y < end; ++y) {
                       first.read(y, a.data());
                       second.read(y, b.data());
                       total += body(std::span(a).first(first.width()),
                                     std::span(b).first(first.width()));
                     }
                     return total;
                   }) /
         static_cast<double>(first.area());
}

double mean_delta_e(const PixelSource& first, const PixelSource& second,
                    const SharedEncoding& encoding) {
  constexpr double kLightnessPerLevel = 100.0 / 255;
  const Space lab(ColorSpace::lab, {1, 1, 1}, 2, encoding);
  return kLightnessPerLevel * mean_over_rows(first, second, [&](auto a, auto b) {
           const std::vector<Vec4> p = lab.to_points(a);
           const std::vector<Vec4> q = lab.to_points(b);
           double total = 0;
           for (std::size_t x = 0; x < p.size(); ++x)
             total += std::sqrt(squared_length(p[x] - q[x]));
           return total;
         });
}

constexpr int kWindow = 7;

// The sums of a, b, a * a + b * b and a * b.
using Moments = std::int32_t __attribute__((vector_size(16)));

// Wang et al. (2004), with the sample covariance. Means and variances keep their divisors, which
// cancel, and leave one division.
double window_ssim(Moments sums) {
  constexpr double kPixels = kWindow * kWindow;
  constexpr double kC1 = 0.01 * 255 * 0.01 * 255 * kPixels * kPixels;
  constexpr double kC2 = 0.03 * 255 * 0.03 * 255 * kPixels * (kPixels - 1);
  const double product = sums[0] * sums[1];
  const double squares = sums[0] * sums[0] + sums[1] * sums[1];
  const double variances = kPixels * sums[2] - squares;
  const double covariance = kPixels * sums[3] - product;
  return (2 * product + kC1) * (2 * covariance + kC2) / ((squares + kC1) * (variances + kC2));
}

double mean_ssim(const PixelSource& first, const PixelSource& second) {
  const int width = first.width();
  const int across = width - kWindow + 1;
  const int down = first.height() - kWindow + 1;
  constexpr int kLeastRows = 64;
  const double total = sum_bands(width, down, kLeastRows, [&](int begin, int end) {
    std::vector<Color> a = first.row_buffer();
    std::vector<Color> b = a;
    std::vector<std::array<Moments, 3>> columns(width);
    const auto add_row = [&](int y, int sign) {
      first.read(y, a.data());
      second.read(y, b.data());
      for (int x = 0; x < width; ++x) {
        const auto moments = [&](int p, int q) {
          return Moments{p, q, p * p + q * q, p * q} * sign;
        };
        columns[x][0] += moments(a[x].b, b[x].b);
        columns[x][1] += moments(a[x].g, b[x].g);
        columns[x][2] += moments(a[x].r, b[x].r);
      }
    };
    for (int y = begin; y < begin + kWindow - 1; ++y) add_row(y, 1);
    double sum = 0;
    for (int y = begin; y < end; ++y) {
      add_row(y + kWindow - 1, 1);
      for (int channel = 0; channel < 3; ++channel) {
        Moments window{};
        for (int x = 0; x < width; ++x) {
          window += columns[x][channel];
          if (x < kWindow - 1) continue;
          sum += window_ssim(window);
          window -= columns[x - kWindow + 1][channel];
        }
      }
      add_row(y, -1);
    }
    return sum;
  });
  return total / (3.0 * across * down);
}

void check_sizes(const cv::Mat& original, const cv::Mat& other) {
  if (original.size() != other.size()) {
    throw Error(format_text("the sizes differ: {} x {} and {} x {}", original.cols, original.rows,
                            other.cols, other.rows));
  }
}

Difference compare_in(const cv::Mat& original, const cv::Mat& other,
                      const SharedEncoding& encoding) {
  const PixelSource first(original);
  const PixelSource second(other);
  check_sizes(original, other);
  const bool has_alpha = first.has_alpha() || second.has_alpha();
  Difference result;
  result.mse = mean_over_rows(first, second,
                              [&](auto a, auto b) { return squared_error(a, b, has_alpha); }) /
               3;
  result.psnr = psnr(result.mse);
  result.quality = QualityMeter(first, has_alpha, encoding).score(second);

  std::vector<Color> backgrounds{{0, 0, 0}};
  if (has_alpha) backgrounds.push_back({255, 255, 255});
  const double share = 1.0 / static_cast<double>(backgrounds.size());
  for (const Color background : backgrounds) {
    const PixelSource a(original, ChannelOrder::bgr, AlphaMode::flatten, background);
    const PixelSource b(other, ChannelOrder::bgr, AlphaMode::flatten, background);
    result.delta_e += share * mean_delta_e(a, b, encoding);
    if (std::min(a.width(), a.height()) >= kWindow)
      result.ssim = result.ssim.value_or(0) + share * mean_ssim(a, b);
  }
  return result;
}

}  // namespace

cv::Mat pixel_errors(const cv::Mat& original, const cv::Mat& other) {
  const PixelSource first(original);
  const PixelSource second(other);
  check_sizes(original, other);
  std::vector<Color> a = first.row_buffer();
  std::vector<Color> b = a;
  cv::Mat errors(original.size(), CV_32FC1);
  for (int y = 0; y < errors.rows; ++y) {
    first.read(y, a.data());
    second.read(y, b.data());
    for (int x = 0; x < errors.cols; ++x)
      errors.at<float>(y, x) = static_cast<float>(std::sqrt(squared_error(a[x], b[x]) / 3));
  }
  return errors;
}

double psnr(double mse) { return 10 * std::log10(255.0 * 255.0 / mse); }

Difference compare(const cv::Mat& original, const cv::Mat& other) {
  return compare_in(original, other, nullptr);
}

Difference compare(const Image& original, const Image& other) {
  const Bytes& profile = original.metadata.icc_profile;
  if (profile.empty()) return compare(in_srgb(original).pixels, in_srgb(other).pixels);
  return compare_in(original.pixels, in_gamut(other, profile), encoding_of(original.metadata));
}

}  // namespace palettize
