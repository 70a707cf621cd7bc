#include "histogram/count.hpp"

#include <gtest/gtest.h>

#include <map>

#include "support/images.hpp"

namespace palettize::testing {
namespace {

using Weights = std::map<std::uint32_t, double>;

Weights weights_of(const ColorCounter& counter) {
  Weights weights;
  const Histogram histogram = counter.histogram();
  for (const auto& entry : histogram.entries()) weights[packed(entry.color)] = entry.weight;
  return weights;
}

}  // namespace

TEST(Count, MatchesAPlainCountOfVisiblePixels) {
  const cv::Mat image = soft_icon(300);
  Weights expected;
  for (const Color color : colors_of(image)) {
    if (color.a != 0) ++expected[packed(color)];
  }
  const ColorCounter counter = count_colors(PixelSource(image), {1 << 20});
  EXPECT_TRUE(counter.histogram().has_invisible());
  EXPECT_EQ(weights_of(counter), expected);
}

TEST(Count, BinsDoNotDependOnHowPixelsWereSharedOut) {
  const cv::Mat image = photo(300, 200);
  const CountSettings settings{2000};
  ColorCounter pooled = count_colors(PixelSource(image.rowRange(199, 200)), settings);
  pooled.merge(count_colors(PixelSource(image.rowRange(0, 198)), settings));
  pooled.merge(count_colors(PixelSource(image.rowRange(198, 199)), settings));
  EXPECT_FALSE(pooled.exact());
  EXPECT_LE(weights_of(pooled).size(), settings.max_bins);
  EXPECT_EQ(weights_of(pooled), weights_of(count_colors(PixelSource(image), settings)));
}

TEST(Count, ASolidColourWeighsTheSameAmongNoiseAsInARun) {
  cv::Mat image(64, 128, CV_8UC3, cv::Scalar::all(255));
  noise(64, 32, 3).copyTo(image(cv::Rect(32, 16, 64, 32)));
  for (int x = 32; x < 96; x += 3) image.col(x).setTo(cv::Scalar::all(255));
  // An invisible pixel sends every segment down the other path.
  cv::Mat with_hole;
  cv::merge(std::vector{image, cv::Mat(image.size(), CV_8UC1, cv::Scalar(255))}, with_hole);
  with_hole.at<cv::Vec4b>(20, 33)[3] = 0;
  const Importance importance{PixelSource(image)};
  const Color white{255, 255, 255};
  ASSERT_TRUE(importance.is_solid(white));
  EXPECT_EQ(
      weights_of(count_colors(PixelSource(image), {1 << 16}, &importance))[packed(white)],
      weights_of(count_colors(PixelSource(with_hole), {1 << 16}, &importance))[packed(white)]);
}

TEST(Count, SamplingNeverMissesOneOfFewColours) {
  cv::Mat image(200, 300, CV_8UC3, cv::Scalar::all(9));
  for (int i = 0; i < 20; ++i)
    image.at<cv::Vec3b>(9 * i, 13 * i)[0] = static_cast<std::uint8_t>(100 + i);
  EXPECT_EQ(weights_of(count_colors(PixelSource(image), {2000, 1000})).size(), 21U);
}

}  // namespace palettize::testing
