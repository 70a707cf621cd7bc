#include <gtest/gtest.h>

#include "base/root_finder.hpp"
#include "perception/importance.hpp"
#include "support/images.hpp"

namespace palettize::testing {

TEST(Values, CannotBeBuiltInvalid) {
  EXPECT_THROW(Palette({}), UsageError);
  EXPECT_THROW(Palette(std::vector<Color>(Palette::kMaxSize + 1)), UsageError);
  const Palette two({{0, 0, 0}, {9, 9, 9}});
  EXPECT_THROW(IndexedImage(two, cv::Mat(1, 1, CV_8UC1, cv::Scalar(2))), Error);
  EXPECT_THROW(IndexedImage(two, cv::Mat(1, 1, CV_32SC1, cv::Scalar(-1))), Error);
  EXPECT_THROW(IndexedImage(two, cv::Mat(1, 1, CV_32FC1, cv::Scalar(0))), UsageError);
  EXPECT_THROW(quantize(cv::Mat()), UsageError);
  EXPECT_THROW(quantize(cv::Mat(2, 2, CV_16UC3)), UsageError);
}

TEST(Values, CannotBeMadeInvalidLater) {
  cv::Mat labels(2, 2, CV_8UC1, cv::Scalar(1));
  const IndexedImage image(Palette({{0, 0, 0}, {9, 9, 9}}), labels);
  labels.setTo(200);
  cv::Mat(image.labels()).setTo(201);
  IndexedImage(image).take_labels().setTo(202);
  EXPECT_TRUE(same_pixels(reconstruct(image), cv::Mat(2, 2, CV_8UC3, cv::Scalar::all(9))));
}

TEST(Errors, CarryACodeAndTheOptionsField) {
  try {
    naming("`seed`.png",
           [] { return decode_image(encode_png(noise(3, 3, 3)), {.max_pixels = 8}); });
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::pixel_limit);
    EXPECT_EQ(error.option(), "max_pixels");
  }
  try {
    validate({.dither_strength = 2});
    FAIL();
  } catch (const UsageError& error) {
    EXPECT_EQ(error.option(), "dither_strength");
  }
}

TEST(Values, ColoursAreReadAsPeopleWriteThem) {
  for (const char* text :
       {"#ff8800", "FF8800", "#f80", "0xFF8800", "255,136,0", " 255, 136, 0 ", "ff8800ff"}) {
    EXPECT_EQ(to_hex(parse_color(text)), "#ff8800") << text;
  }
  for (const char* text : {"", "#", "ff880", "gg8800", "256,0,0", "1,2", "1122"})
    EXPECT_THROW(parse_color(text), UsageError) << text;
}

TEST(Values, SnappedColoursSurviveADisplaysTruncation) {
  for (int level = 0; level < 256; ++level) {
    const auto v = static_cast<std::uint8_t>(level);
    const Color snapped = snap({v, v, v}, Bits::rgb565);
    EXPECT_EQ(snapped.r, (snapped.r & 0xF8) | snapped.r >> 5);
    EXPECT_EQ(snapped.g, (snapped.g & 0xFC) | snapped.g >> 6);
    EXPECT_LE(std::abs(snapped.r - level), 4);
    EXPECT_EQ(snap(snapped, Bits::rgb565), snapped);
  }
}

TEST(Importance, TellsAChartFromAGradient) {
  cv::Mat chart(96, 256, CV_8UC3, cv::Scalar::all(255));
  chart(cv::Rect(21, 21, 50, 50)).setTo(cv::Scalar(200, 0, 0));
  const Importance flat{PixelSource(chart)};
  EXPECT_TRUE(flat.is_solid({255, 255, 255}));
  EXPECT_TRUE(flat.is_solid({200, 0, 0}));

  for (int x = 0; x < chart.cols; ++x) chart.col(x).setTo(cv::Scalar::all(x >> 4));
  EXPECT_TRUE(Importance(PixelSource(chart)).solids().empty());
}

TEST(RootFinder, ConvergesFromAPoorGuessAndStopsAtItsBounds) {
  RootFinder finder(1, 0.01, 1e4, 1);
  for (int i = 0; i < 20 && finder.next(std::sqrt(finder.value()) / 10 - 1);) ++i;
  EXPECT_NEAR(finder.value(), 100, 1);

  RootFinder hopeless(1, 0.01, 1e4, 1);
  int steps = 0;
  while (steps < 20 && hopeless.next(-1)) ++steps;
  EXPECT_LT(steps, 20);
  EXPECT_NEAR(hopeless.value(), 1e4, 1);
}

}  // namespace palettize::testing
