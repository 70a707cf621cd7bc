#include <gtest/gtest.h>

#include "support/images.hpp"

namespace palettize::testing {
namespace {

constexpr std::uint8_t kPageLevel = 250;
constexpr int kGlyphWidth = 7;
constexpr int kLineHeight = 16;

// Lines of random glyphs. Every fourth line is blue, and the others are grey.
cv::Mat make_page(int seed) {
  cv::RNG random(seed);
  std::vector<cv::Mat> glyphs(20);
  for (cv::Mat& glyph : glyphs) {
    glyph = cv::Mat(9, kGlyphWidth - 2, CV_8UC1);
    random.fill(glyph, cv::RNG::UNIFORM, -150, 400, true);
  }
  cv::Mat page(10 * kLineHeight, 260, CV_8UC3, cv::Scalar::all(kPageLevel));
  for (int line = 0; line < 10; ++line) {
    const cv::Vec3b ink = line % 4 == 1 ? cv::Vec3b(220, 60, 10) : cv::Vec3b(20, 20, 20);
    for (int left = 16; left < 230; left += kGlyphWidth) {
      const cv::Mat& glyph = glyphs[random.uniform(0, 20)];
      for (int y = 0; y < glyph.rows; ++y) {
        for (int x = 0; x < glyph.cols; ++x) {
          const double coverage = glyph.at<std::uint8_t>(y, x) / 255.0;
          for (int c = 0; c < 3; ++c)
            page.at<cv::Vec3b>(line * kLineHeight + 5 + y, left + x)[c] =
                cv::saturate_cast<std::uint8_t>(std::lerp(kPageLevel, ink[c], coverage));
        }
      }
    }
  }
  return page;
}

Result convert_with(const cv::Mat& image, Format format, Options options) {
  options.format = format;
  options.defaults = Command::quantize;
  return convert({image}, options);
}

double measure_quality(const cv::Mat& image, const Result& result) {
  return compare(image, reconstruct(result.image)).quality;
}

}  // namespace

TEST(Graphics, TextKeepsItsHuesAndItsPageUnderATightLimit) {
  const cv::Mat page = make_page(1);
  for (const Format format : {Format::png, Format::gif, Format::webp}) {
    const std::size_t full_size = convert_with(page, format, {}).encoded.size();
    const Result result = convert_with(page, format, {.max_bytes = full_size * 7 / 10});
    EXPECT_GT(result.quality, 65);
    const cv::Mat shown = reconstruct(result.image);
    for (int y = 0; y < page.rows; ++y) {
      EXPECT_EQ(shown.at<cv::Vec3b>(y, 2), cv::Vec3b::all(kPageLevel));
      for (int x = 0; x < page.cols; ++x) {
        const auto& expected = page.at<cv::Vec3b>(y, x);
        const auto& actual = shown.at<cv::Vec3b>(y, x);
        ASSERT_NEAR(actual[0] - actual[2], expected[0] - expected[2],
                    expected[0] == expected[2] ? 16 : 90);
      }
    }
  }
}

TEST(Graphics, ALimitIsNoWorseThanAnyPaletteWithoutDither) {
  for (const cv::Mat& image : {make_page(2), photo(120, 90)}) {
    for (const int colors : {3, 4, 8, 16, 40, 128}) {
      const Result plain =
          convert_with(image, Format::png, {.colors = colors, .dither = Dither::none});
      const Result fitted = convert_with(image, Format::png, {.max_bytes = plain.encoded.size()});
      EXPECT_GE(measure_quality(image, fitted), measure_quality(image, plain) - 1) << colors;
    }
  }
}

TEST(Graphics, ALooserTargetIsNeverWorse) {
  for (const cv::Mat& image : {make_page(3), make_page(4), photo(120, 90)}) {
    const std::size_t full_size = convert_with(image, Format::png, {}).encoded.size();
    double previous_quality = -HUGE_VAL;
    std::size_t previous_size = 0;
    for (int step = 0; step < 12; ++step) {
      const double quality = measure_quality(
          image,
          convert_with(image, Format::png, {.max_bytes = full_size * (45 + 5 * step) / 100}));
      EXPECT_GE(quality, std::exchange(previous_quality, quality)) << step;
      const std::size_t size =
          convert_with(image, Format::png, {.quality = 55 + 3 * step}).encoded.size();
      EXPECT_GE(size, std::exchange(previous_size, size)) << step;
    }
  }
}

TEST(Graphics, TheBytesDoNotDependOnTheThreadCount) {
  const cv::Mat page = cv::repeat(make_page(5), 3, 2);
  EXPECT_EQ(convert_with(page, Format::png, {.threads = 1, .quality = 75}).encoded.image,
            convert_with(page, Format::png, {.threads = 2, .quality = 75}).encoded.image);
}

TEST(Graphics, AnIconIsHeldAboveItsTargetWithoutANote) {
  const Result result = convert_with(photo(64, 64), Format::png, {.quality = 70});
  EXPECT_GE(result.quality, 79);
  EXPECT_TRUE(result.notes.empty());
}

}  // namespace palettize::testing
