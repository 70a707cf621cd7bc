// What every builder must do, whatever its method.

#include <gtest/gtest.h>

#include "support/images.hpp"

namespace palettize::testing {
namespace {

class EachBuilder : public ::testing::TestWithParam<std::tuple<Method, bool>> {
 protected:
  static Options options(int colors) {
    Options options = std::get<1>(GetParam()) ? Options::for_quantize() : Options();
    options.method = std::get<0>(GetParam());
    options.colors = colors;
    return options;
  }
};

INSTANTIATE_TEST_SUITE_P(Builders, EachBuilder,
                         ::testing::Combine(::testing::Values(Method::kmeans, Method::meanshift),
                                            ::testing::Bool()));

}  // namespace

TEST_P(EachBuilder, FewColoursComeBackExactWithEveryDitherAndEffort) {
  for (const cv::Mat& image : {noise(3, 3, 3), noise(4, 4, 4), noise(1, 1, 3),
                               cv::Mat(9, 9, CV_8UC3, cv::Scalar::all(255)),
                               cv::Mat(9, 9, CV_8UC4, cv::Scalar(5, 6, 7, 0))}) {
    for (const char* dither : {"none", "diffusion", "ordered"}) {
      for (const char* effort : {"fast", "normal", "max"}) {
        const Result result =
            quantize(image, with(options(16), {{"dither", dither}, {"effort", effort}}));
        EXPECT_EQ(result.image.palette().size(), count_distinct(colors_of(image)));
        EXPECT_TRUE(same_pixels(reconstruct(result.image), image)) << dither << ' ' << effort;
        EXPECT_EQ(result.mse, 0);
      }
    }
  }
}

TEST_P(EachBuilder, EntriesAreDistinctUsedAndNoMoreThanAsked) {
  for (const cv::Mat& image : {photo(90, 70), soft_icon(50), noise(257, 1, 3)}) {
    for (const int colors : {1, 2, 7, 256}) {
      const Result result = quantize(image, options(colors));
      const std::size_t size = result.image.palette().size();
      EXPECT_EQ(count_distinct(colors_of(reconstruct(result.image))), size);
      EXPECT_LE(size, static_cast<std::size_t>(colors));
      EXPECT_TRUE(size == static_cast<std::size_t>(colors) ||
                  options(colors).method != Method::kmeans);
    }
  }
}

TEST_P(EachBuilder, InvisibleAndOpaquePixelsStaySo) {
  const cv::Mat icon = soft_icon(64);
  const std::vector<Color> before = colors_of(icon);
  for (const int colors : {2, 3, 16, 256}) {
    for (const Options& tried :
         {options(colors), with(options(colors), {{"dither", "ordered"}}),
          with(options(colors), {{"quality", "30"}}), with(options(colors), {{"effort", "max"}})}) {
      const Result result = quantize(icon, tried);
      EXPECT_EQ(result.image.palette()[0], kTransparent);
      const std::vector<Color> after = colors_of(reconstruct(result.image));
      for (std::size_t i = 0; i < before.size(); ++i) {
        ASSERT_TRUE(after[i].a == before[i].a || (before[i].a != 0 && before[i].a != kOpaque))
            << colors;
      }
    }
  }
}

TEST_P(EachBuilder, KeepsPinnedColoursAndDisplayDepths) {
  const Result result =
      quantize(photo(80, 60),
               with(options(12), {{"keep", "#ff00ff"}, {"keep", "#000000"}, {"bits", "444"}}));
  const auto colors = result.image.palette().colors();
  EXPECT_LE(colors.size(), 12U);
  EXPECT_EQ(count_distinct(colors), colors.size());
  EXPECT_EQ(
      std::ranges::count(colors, parse_color("#ff00ff")) + std::ranges::count(colors, Color{}), 2);
  for (const Color color : colors) EXPECT_EQ(color.r % 17 + color.g % 17 + color.b % 17, 0);
}

}  // namespace palettize::testing
