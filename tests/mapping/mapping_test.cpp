#include <gtest/gtest.h>

#include "metrics/tally.hpp"
#include "support/images.hpp"

namespace palettize::testing {
namespace {

cv::Mat mapped(const cv::Mat& image, const Palette& palette, Dither dither, double strength = 1) {
  return reconstruct(
      quantize(image, {.dither = dither, .dither_strength = strength, .palette = palette}).image);
}

}  // namespace

TEST(Mapping, UnditheredLabelsAreTheNearestEntry) {
  for (const cv::Mat& image : {photo(300, 150), soft_icon(60)}) {
    for (const int colors : {5, 100, 400}) {
      const IndexedImage result = quantize(image, {.colors = colors, .effort = Effort::fast}).image;
      const std::vector<Color> before = colors_of(image);
      const std::vector<Color> after = colors_of(reconstruct(result));
      for (std::size_t i = 0; i < before.size(); i += 7) {
        double least = HUGE_VAL;
        for (const Color entry : result.palette().colors()) {
          if (entry.a == kOpaque || before[i].a != kOpaque)
            least = std::min(least, squared_error(before[i], entry));
        }
        ASSERT_NEAR(squared_error(before[i], after[i]), least, 0.01);
      }
    }
  }
}

TEST(Mapping, AGivenPaletteKeepsItsOrderAndUnusedEntries) {
  const Palette palette({{255, 255, 255}, {255, 0, 255}, {0, 0, 0}, {0, 0, 0}, {128, 128, 128}});
  for (const char* dither : {"none", "diffusion", "ordered"}) {
    for (const char* effort : {"normal", "max"}) {
      Options options = with(Options::for_quantize(), {{"dither", dither}, {"effort", effort}});
      options.palette = palette;
      EXPECT_EQ(quantize(photo(40, 40), options).image.palette(), palette);
    }
  }
}

TEST(Mapping, DitherKeepsTheTonesOfAGivenPalette) {
  for (const Dither dither : {Dither::diffusion, Dither::ordered}) {
    for (const double level : {20, 100, 200}) {
      const cv::Mat grey(300, 300, CV_8UC3, cv::Scalar::all(level));
      EXPECT_NEAR(cv::mean(mapped(grey, load_palette("bw"), dither))[0], level,
                  dither == Dither::ordered ? 8 : 2);
      EXPECT_EQ(cv::mean(mapped(grey, load_palette("bw"), dither, 0))[0], level < 128 ? 0 : 255);
    }
  }
}

TEST(Mapping, ColoursKeepTheirLightnessInGreys) {
  // The greys that have the luminance of sRGB's primaries.
  for (const auto& [color, level] :
       {std::pair(cv::Scalar(0, 0, 255), 127), {{0, 255, 0}, 220}, {{255, 0, 0}, 76}}) {
    const cv::Mat bar(100, 100, CV_8UC3, color);
    for (const char* palette : {"bw", "gray4", "gray16"}) {
      EXPECT_NEAR(cv::mean(mapped(bar, load_palette(palette), Dither::diffusion))[0], level, 3);
      EXPECT_NEAR(cv::mean(mapped(bar, load_palette(palette), Dither::ordered))[0], level, 9);
    }
  }
}

TEST(Mapping, APictureInThePalettesColoursStaysExact) {
  const IndexedImage art = quantize(noise(40, 40, 3), {.colors = 6}).image;
  EXPECT_TRUE(
      same_pixels(mapped(reconstruct(art), art.palette(), Dither::diffusion), reconstruct(art)));
}

TEST(Mapping, ThinPaleRulesKeepTheirTone) {
  cv::Mat page(200, 200, CV_8UC3, cv::Scalar::all(255));
  const std::array<cv::Rect, 4> rules{
      {{20, 7, 150, 1}, {9, 20, 1, 150}, {20, 127, 150, 2}, {20, 199, 150, 1}}};
  for (const cv::Rect rule : rules) page(rule).setTo(cv::Scalar::all(170));
  const cv::Mat result = mapped(page, load_palette("bw"), Dither::diffusion);
  for (const cv::Rect rule : rules) EXPECT_NEAR(cv::mean(result(rule))[0], 170, 6) << rule;
}

TEST(Mapping, OrderedPatternsRunFromDarkToLight) {
  for (std::uint8_t dark = 0; dark < 220; dark += 10) {
    const auto light = static_cast<std::uint8_t>(dark + 30);
    const cv::Mat grey(4, 4, CV_8UC3, cv::Scalar::all(dark + 15));
    const cv::Mat result =
        mapped(grey, Palette({{light, light, light}, {dark, dark, dark}}), Dither::ordered);
    // The first and last places of Bayer's matrix.
    EXPECT_EQ(result.at<cv::Vec3b>(0, 0)[0], dark);
    EXPECT_EQ(result.at<cv::Vec3b>(3, 0)[0], light);
  }
}

TEST(Mapping, AnUnreachableColourDoesNotFloodItsNeighbours) {
  cv::Mat image(120, 120, CV_8UC3, cv::Scalar::all(60));
  image.rowRange(0, 60).setTo(cv::Scalar::all(255));
  const cv::Mat result = mapped(image, Palette({{0, 0, 0}, {120, 120, 120}}), Dither::diffusion);
  EXPECT_NEAR(cv::mean(result.rowRange(62, 70))[0], 60, 4);
}

TEST(Mapping, FlatAreasBesideAPhotographStayExact) {
  cv::Mat page(200, 200, CV_8UC3, cv::Scalar(250, 245, 240));
  photo(100, 100).copyTo(page(cv::Rect(10, 10, 100, 100)));
  page(cv::Rect(130, 30, 40, 100)).setTo(cv::Scalar(30, 30, 200));
  const Options few = with(Options::for_quantize(), {{"colors", "12"}});
  for (const Options& options : {few, with(few, {{"dither", "ordered"}}),
                                 with(few, {{"effort", "max"}}), with(few, {{"quality", "20"}})}) {
    const cv::Mat result = reconstruct(quantize(page, options).image);
    EXPECT_TRUE(same_pixels(result.colRange(110, 200), page.colRange(110, 200)));
  }
}

}  // namespace palettize::testing
