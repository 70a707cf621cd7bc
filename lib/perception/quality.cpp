#include "perception/quality.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

enum Channel { kY, kX, kB };

struct Term {
  Channel channel;
  int scale;
  // Of the means of the structure, added-edge and lost-edge maps, then of their 4-norms.
  std::array<double, kErrorSums> weights;
};

constexpr std::array<Term, 11> kTerms{{
    {kY, 0, {0, 0, 0, 7.467, 0, 17.446}},
    {kY, 1, {0, 0, 0, 6.684, 0, 1.028}},
    {kY, 2, {225.205, 0, 0, 19.213, 0, 0}},
    {kY, 3, {176.393, 0, 0, 24.433, 0.285, 0}},
    {kY, 4, {0, 0, 0, 34.779, 44.836, 0}},
    {kX, 1, {0, 0, 0, 1.104, 0, 0}},
    {kX, 2, {0, 0, 0, 1.842, 11.441, 0}},
    {kX, 3, {0, 0, 0, 1.879, 10.949, 0}},
    {kX, 4, {0, 0.968, 0, 0, 0.998, 0}},
    {kB, 3, {0, 0, 0, 8.827, 23.192, 0}},
    {kB, 4, {95.108, 0.986, 0.983, 0, 171.267, 0.981}},
}};

double to_score(double error) {
  const double e = 0.95624 * error;
  return 100 - 10 * std::pow(e * (2.32677 + e * (-0.0208845 + e * 6.2485e-5)), 0.627634);
}

// Y, X and B - Y, each moved and scaled to lie within 0 to 1.
SpaceTransform unit_xyb(const Space& xyb) {
  SpaceTransform transform = xyb.transform();
  transform.to_axes = {0.5F, 0.5F, 0, 7, -7, 0, -0.5F, -0.5F, 1};
  transform.offset = {0.01F - std::cbrt(transform.bias), 0.42F, 0.55F};
  return transform;
}

// SSIMULACRA2's blur finds zeros past each edge, whose contrast with the picture hides errors. In a
// small one that is most of them, so it is scored as one tile of a sheet.
bool is_tiled(int side) {
  constexpr int kLongestTile = 192;
  return side <= kLongestTile;
}

// How often to repeat a tile so that halving it leaves no odd rows or columns, within reason.
int repeats_for(int side) {
  constexpr int kLongestToDouble = 96;
  int repeats = 1;
  while (side * repeats % (1 << (QualityMeter::kScales - 1)) != 0 &&
         side * repeats < kLongestToDouble)
    repeats *= 2;
  return repeats;
}

PixelSource as_scored(const PixelSource& source) {
  if (!is_tiled(source.width()) || !is_tiled(source.height())) return source;
  return PixelSource(
      cv::repeat(source.to_bgra(), repeats_for(source.height()), repeats_for(source.width())));
}

void wrap_rows(cv::Mat& plane) {
  const auto row = [&](int y) { return plane.data + y * static_cast<std::ptrdiff_t>(plane.step); };
  for (int i = 0; i < kBlurRadius; ++i) {
    std::copy_n(row(i), plane.step[0], row(plane.rows + i));
    std::copy_n(row(plane.rows - 1 - i), plane.step[0], row(-1 - i));
  }
}

// With room for the blur to read above and below.
cv::Mat bordered_plane(cv::Size size) {
  const cv::Mat whole =
      allocate_image(size.height + 2 * kBlurRadius, static_cast<int>(padded(size.width)), CV_32FC1);
  whole.rowRange(0, kBlurRadius).setTo(0);
  whole.rowRange(size.height + kBlurRadius, whole.rows).setTo(0);
  return whole(cv::Rect({0, kBlurRadius}, size));
}

// Builds every scale of a band of rows, halving in linear light.
class BandReducer {
 public:
  static constexpr int kRows = 1 << (QualityMeter::kScales - 1);

  BandReducer(const PixelSource& source, const Space& xyb, Color background,
              QualityMeter::Pyramid& pyramid)
      : source_(source),
        background_(background),
        pyramid_(pyramid),
        transform_(unit_xyb(xyb)),
        stride_(padded(source.width()) + kMaxLanes),
        colors_(source.row_buffer()),
        light_(stride_ * 3 * 2 * QualityMeter::kScales),
        unwanted_(stride_) {}

  void add_row(int y) {
    source_.read(y, colors_.data());
    if (source_.has_alpha()) {
      for (Color& color : colors_) {
        if (color.a != kOpaque) color = color.a == 0 ? background_ : flatten(color, background_);
      }
    }
    kernels().to_light(transform_, colors_.data(), source_.width(), light(0, y));
    for (int scale = 0;; ++scale, y /= 2) {
      const cv::Size size = pyramid_[scale][kY].size();
      const std::array<float*, 3> row = light(scale, y);
      std::array<float*, 3> out{};
      for (int c = 0; c < 3; ++c)
        out[c] = pyramid_[scale][c].empty() ? unwanted_.data() : pyramid_[scale][c].ptr<float>(y);
      kernels().light_to_axes(transform_, row, size.width, out);
      const bool completes_pair = y % 2 == 1 || y + 1 == size.height;
      if (scale + 1 == QualityMeter::kScales || !completes_pair) return;
      for (int c = 0; c < 3; ++c)
        halve(light(scale, y - y % 2)[c], row[c], size.width, light(scale + 1, y / 2)[c]);
    }
  }

 private:
  std::array<float*, 3> light(int scale, int y) {
    float* first = &light_[stride_ * 3 * (2 * scale + y % 2)];
    return {first, first + stride_, first + 2 * stride_};
  }

  static void halve(float* top, float* bottom, std::size_t width, float* __restrict out) {
    top[width] = top[width - 1];
    bottom[width] = bottom[width - 1];
    for (std::size_t x = 0; x < (width + 1) / 2; ++x) {
      out[x] = ((top[2 * x] + bottom[2 * x]) + (top[2 * x + 1] + bottom[2 * x + 1])) / 4;
    }
  }

  const PixelSource& source_;
  Color background_;
  QualityMeter::Pyramid& pyramid_;
  SpaceTransform transform_;
  std::size_t stride_;
  std::vector<Color> colors_;
  std::vector<float> light_;
  std::vector<float> unwanted_;
};

QualityMeter::Pyramid build_pyramid(const PixelSource& source, const Space& xyb, Color background) {
  QualityMeter::Pyramid pyramid;
  for (const Term& term : kTerms) {
    const int step = 1 << term.scale;
    pyramid[term.scale][term.channel] =
        bordered_plane({divide_up(source.width(), step), divide_up(source.height(), step)});
  }
  const Bands bands(source.width(), source.height(), BandReducer::kRows);
  parallel_workers(bands.count(), [&](WorkQueue& queue) {
    BandReducer reducer(source, xyb, background, pyramid);
    while (const auto band = queue.next()) {
      for (int y = bands.begin(*band); y < bands.end(*band); ++y) reducer.add_row(y);
    }
  });
  if (is_tiled(source.height())) {
    for (const Term& term : kTerms) wrap_rows(pyramid[term.scale][term.channel]);
  }
  return pyramid;
}

double weighted_error(const Term& term, const cv::Mat& original, const cv::Mat& other, bool wraps,
                      double share) {
  std::vector<std::array<float, kErrorSums>> rows(original.rows);
  parallel_rows(original.cols, original.rows, [&](int begin, int end) {
    std::vector<float> scratch(structure_room(original.cols));
    for (int y = begin; y < end; ++y) {
      rows[y] =
          kernels().structure_errors(original.ptr<float>(y), other.ptr<float>(y),
                                     padded(original.cols), original.cols, wraps, scratch.data());
    }
  });
  double error = 0;
  for (std::size_t i = 0; i < kErrorSums; ++i) {
    double mean = 0;
    for (const auto& row : rows) mean += row[i] / (share * static_cast<double>(original.total()));
    error += term.weights[i] * (i < kErrorSums / 2 ? mean : std::sqrt(std::sqrt(mean)));
  }
  return error;
}

}  // namespace

QualityMeter::QualityMeter(const PixelSource& original, bool has_alpha,
                           const SharedEncoding& encoding, const cv::Mat& mask)
    : mask_(mask), xyb_(ColorSpace::xyb, {1, 1, 1}, 2, encoding) {
  constexpr Color kDark{26, 26, 26};
  constexpr Color kLight{230, 230, 230};
  if (!mask.empty()) {
    original_ = original.to_bgra();
    share_ = std::max(cv::norm(mask, cv::NORM_L2SQR), 1.0) /
             (UINT8_MAX * UINT8_MAX * static_cast<double>(mask.total()));
  }
  const PixelSource scored = as_scored(original);
  over_backgrounds_.emplace_back(kDark, build_pyramid(scored, xyb_, kDark));
  if (has_alpha) over_backgrounds_.emplace_back(kLight, build_pyramid(scored, xyb_, kLight));
}

PixelSource QualityMeter::masked(const PixelSource& other) const {
  if (mask_.empty()) return other;
  cv::Mat mixed = other.to_bgra();
  for (int y = 0; y < mixed.rows; ++y) {
    for (int i = 0; i < 4 * mixed.cols; ++i) {
      const int weight = mask_.ptr(y)[i / 4];
      mixed.ptr(y)[i] = static_cast<std::uint8_t>(
          (mixed.ptr(y)[i] * weight + original_.ptr(y)[i] * (UINT8_MAX - weight) + UINT8_MAX / 2) /
          UINT8_MAX);
    }
  }
  return PixelSource(mixed);
}

double QualityMeter::score(const PixelSource& other) const {
  const PixelSource scored = as_scored(masked(other));
  double worst = 0;
  for (const auto& [background, original] : over_backgrounds_) {
    const Pyramid pyramid = build_pyramid(scored, xyb_, background);
    double error = 0;
    for (const Term& term : kTerms) {
      error += weighted_error(term, original[term.scale][term.channel],
                              pyramid[term.scale][term.channel], is_tiled(other.width()), share_);
    }
    worst = std::max(worst, error);
  }
  return to_score(worst);
}

}  // namespace palettize
