#include <gtest/gtest.h>

#include "codec/png/png.hpp"
#include "color/point_set.hpp"
#include "histogram/count.hpp"
#include "kernels/centre_grid.hpp"
#include "support/images.hpp"

namespace palettize::testing {
namespace {

class EachTarget : public ::testing::TestWithParam<std::size_t> {
  void SetUp() override { use_kernels(supported_kernels()[GetParam()]); }
  void TearDown() override { use_kernels(supported_kernels()[0]); }
};

INSTANTIATE_TEST_SUITE_P(Kernels, EachTarget,
                         ::testing::Range<std::size_t>(0, supported_kernels().size()),
                         [](const auto& test) {
                           return std::string(supported_kernels()[test.param].name);
                         });

double distance(Vec4 a, Vec4 b, double power) {
  double total = 0;
  for (int axis = 0; axis < kAxes; ++axis) total += std::pow(std::abs(a[axis] - b[axis]), power);
  return std::pow(total, 1 / power);
}

double least_distance(Vec4 point, std::span<const Vec4> centres, double power) {
  double least = HUGE_VAL;
  for (const Vec4 centre : centres) {
    if (is_opaque(centre) || !is_opaque(point))
      least = std::min(least, distance(point, centre, power));
  }
  return least;
}

std::vector<Vec4> some_centres(const Space& space, int opaque, int translucent) {
  std::vector<Color> colors = colors_of(photo(opaque, 1, 7));
  for (const Color color : colors_of(noise(translucent, 1, 4))) colors.push_back(color);
  return space.to_points(colors);
}

// One run through each of the pipeline's paths.
std::vector<Bytes> sample_outputs(int threads) {
  const Options visible = Options::for_quantize();
  std::vector<Bytes> files;
  for (const cv::Mat& image : {photo(261, 270), soft_icon(70)}) {
    for (Options options :
         {Options(), visible, with(visible, {{"quality", "60"}}),
          with(visible, {{"colors", "4"}, {"max-bytes", "4k"}, {"effort", "fast"}}),
          with(visible, {{"colors", "40"}, {"dither", "ordered"}, {"color-space", "lab"}}),
          with({}, {{"method", "meanshift"}}),
          with({}, {{"method", "meanshift"}, {"assign", "votes"}, {"bandwidth", "30"}}),
          with({}, {{"colors", "3"},
                    {"distance", "3"},
                    {"effort", "fast"},
                    {"init", "kmeans++"},
                    {"restarts", "2"}})}) {
      options.threads = threads;
      const Encoded encoded = convert({image}, options).encoded;
      files.insert(files.end(), {encoded.image, encoded.codebook});
    }
  }
  return files;
}

}  // namespace

TEST_P(EachTarget, GivesTheSameBytesAsTheWidestOnOneThread) {
  const std::vector<Bytes> here = sample_outputs(0);
  use_kernels(supported_kernels()[0]);
  const std::vector<Bytes> reference = sample_outputs(1);
  for (std::size_t i = 0; i < here.size(); ++i)
    EXPECT_TRUE(here[i] == reference[i]) << "run " << i / 2;
}

TEST_P(EachTarget, AssignFindsTheNearestCentre) {
  for (const double power : {1.0, 2.0, 3.5, 64.0}) {
    const Space space(ColorSpace::srgb, {1, 1, 1}, power);
    const PointSet points(count_colors(PixelSource(soft_icon(40)), {1 << 16}).histogram(), space);
    const std::vector<Vec4> centres = some_centres(space, 21, 12);
    Assignment result;
    assign(points, centres, space.power(), result);
    for (std::size_t i = 0; i < points.size(); ++i) {
      ASSERT_NEAR(distance(points[i], centres[result.labels[i]], power),
                  least_distance(points[i], centres, power), 0.01)
          << power;
    }
  }
}

TEST_P(EachTarget, TheGridFindsTheNearestCentreEvenFarOutside) {
  const Space space(ColorSpace::xyb);
  const std::vector<Vec4> centres = some_centres(space, 200, 9);
  const CentreSet set(centres);
  CentreGrid grid(set, 1 << 20);
  std::vector<Vec4> points = space.to_points(colors_of(soft_icon(30)));
  for (const Vec4 point : space.to_points(colors_of(noise(30, 30, 3))))
    points.insert(points.end(), {point, point * 3});
  std::vector<std::int32_t> labels(points.size());
  kernels().look_up(grid, points.data(), points.size(), labels.data());
  for (std::size_t i = 0; i < points.size(); ++i) {
    ASSERT_NEAR(distance(points[i], centres[labels[i]], 2), least_distance(points[i], centres, 2),
                1e-3);
  }
}

TEST_P(EachTarget, EveryColourSpaceRoundTrips) {
  const std::vector<Color> colors = colors_of(noise(50, 20, 4));
  for (const ColorSpace name :
       {ColorSpace::srgb, ColorSpace::oklab, ColorSpace::lab, ColorSpace::xyb}) {
    const Space space(name, {3, 4, 2});
    const std::vector<Vec4> points = space.to_points(colors);
    for (std::size_t i = 0; i < colors.size(); ++i) {
      if (colors[i].a == 0) continue;
      ASSERT_EQ(to_hex(space.to_color(points[i])), to_hex(colors[i]));
    }
  }
}

TEST_P(EachTarget, RowsOfAnyWidthAreUnpacked) {
  for (const int width : {1, 31, 32, 33, 70}) {
    for (const int channels : {3, 4}) {
      const cv::Mat image = noise(width, 1, channels);
      std::vector<Color> row(width);
      PixelSource(image).read(0, row.data());
      EXPECT_EQ(row, colors_of(image));
    }
  }
}

TEST_P(EachTarget, PaethMatchesTheSpecification) {
  for (const std::size_t step : {3, 4}) {
    const std::size_t size = 500 * step;
    const cv::Mat data = noise(static_cast<int>(size + step), 2, 1);
    const std::uint8_t* above = data.ptr(0);
    Bytes expected(data.ptr(1), data.ptr(1) + size + step);
    Bytes row = expected;
    for (std::size_t i = 0; i < size; ++i) {
      const std::array<int, 3> near{i < step ? 0 : expected[i - step], above[i],
                                    i < step ? 0 : above[i - step]};
      const int guess = std::ranges::min(
          near, {}, [&](int v) { return std::abs(near[0] + near[1] - near[2] - v); });
      ASSERT_EQ(paeth(near[0], near[1], near[2]), guess);
      expected[i] = static_cast<std::uint8_t>(expected[i] + guess);
    }
    const std::size_t reached = kernels().unfilter_paeth(row.data(), above, 0, 77 * step, step);
    EXPECT_EQ(kernels().unfilter_paeth(row.data(), above, reached, size + step, step), size);
    EXPECT_EQ(row, expected);
  }
}

TEST_P(EachTarget, FindsTheMostSimilarSignaturesAndTheLatestOfEquals) {
  constexpr int kStride = 400;
  cv::RNG random(1);
  cv::Mat planes(std::tuple_size_v<Signature>, kStride, CV_8UC1);
  for (const int count : {0, 3, 64, 333}) {
    random.fill(planes, cv::RNG::UNIFORM, 0, 4);
    planes.convertTo(planes, CV_8U, 30);
    const Signature signature{0, 30, 60, 90, 30, 0, 90, 60};
    std::vector<std::pair<int, int>> expected;
    for (int i = 0; i < count; ++i) {
      int gap = 0;
      for (int pixel = 0; pixel < planes.rows; ++pixel)
        gap += std::abs(*planes.ptr(pixel, i) - signature[pixel]);
      if (gap < UINT8_MAX) expected.emplace_back(gap, -i);
    }
    std::ranges::sort(expected);
    std::array<std::int32_t, kSimilarCount> found{};
    const std::size_t found_count = kernels().find_similar(
        {planes.data, kStride, static_cast<std::size_t>(count), signature, false}, found.data());
    ASSERT_EQ(found_count, std::min(expected.size(), found.size()));
    for (std::size_t i = 0; i < found_count; ++i) EXPECT_EQ(found[i], -expected[i].second);
  }
}

TEST_P(EachTarget, FindsTheCheapestCentre) {
  cv::RNG random(2);
  const auto draw_point = [&] {
    return Vec4{static_cast<float>(random.uniform(0, 9)), static_cast<float>(random.uniform(0, 9)),
                1, 0};
  };
  std::vector<Vec4> points(37);
  std::ranges::generate(points, draw_point);
  std::vector<float> bits(padded(points.size()));
  std::ranges::generate(bits, [&] { return static_cast<float>(random.uniform(0, 5)); });
  const CentreSet centres(points);
  for (int trial = 0; trial < 100; ++trial) {
    const Vec4 point = draw_point();
    const Vec4 weight = draw_point() + 1;
    std::vector<float> costs(points.size());
    for (std::size_t i = 0; i < costs.size(); ++i)
      costs[i] = sum((points[i] - point) * (points[i] - point) * weight) + 3 * bits[i];
    EXPECT_EQ(kernels().find_cheapest(centres.all(), point, weight, bits.data(), 3),
              std::ranges::min_element(costs) - costs.begin());
  }
}

}  // namespace palettize::testing
