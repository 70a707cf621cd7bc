#include <gtest/gtest.h>

#include "support/images.hpp"

namespace palettize::testing {
namespace {

double quality_of(const cv::Mat& image, const Result& result) {
  return compare(image, reconstruct(result.image)).quality;
}

}  // namespace

TEST(Search, QualityIsReachedWithFewerBytesTheLowerItIs) {
  const cv::Mat image = photo(140, 100);
  for (const char* effort : {"fast", "normal", "max"}) {
    const Options options = with(Options::for_quantize(), {{"effort", effort}});
    std::size_t previous = convert({image}, options).encoded.size();
    for (const int target : {70, 40}) {
      const Result result = convert({image}, with(options, {{"quality", std::to_string(target)}}));
      EXPECT_GE(quality_of(image, result), target);
      EXPECT_LT(quality_of(image, result), target + 6);
      EXPECT_EQ(result.quality, quality_of(image, result));
      EXPECT_LT(result.encoded.size(), std::exchange(previous, result.encoded.size()));
    }
  }
}

TEST(Search, TheParseBeatsFewerColoursAtEqualQuality) {
  const Image image = {photo(200, 150)};
  for (const Format format : {Format::png, Format::gif, Format::webp}) {
    const Options options{.format = format, .colors = 256, .quality = 60};
    EXPECT_LT(convert(image, options).encoded.size(),
              convert(image, with(options, {{"dither", "none"}})).encoded.size());
  }
}

TEST(Search, AnUnreachableQualityIsNotedOrRefused) {
  const Options options = with(Options::for_quantize(), {{"colors", "3"}, {"quality", "95"}});
  EXPECT_EQ(quantize(photo(60, 60), options).notes.size(), 1U);
  EXPECT_THROW(quantize(photo(60, 60), with(options, {{"min-quality", "90"}})), Error);
}

TEST(Search, MaxBytesIsNeverExceededInAnyFormat) {
  const Image image{photo(140, 100), {.pixels_per_metre = {{9, 9}}}};
  for (const Format format : {Format::png, Format::gif, Format::webp, Format::pair}) {
    for (const std::uint64_t limit : {1200, 5000}) {
      const Result result = convert(image, {.format = format, .colors = 256, .max_bytes = limit});
      EXPECT_LE(result.encoded.size(), limit);
      EXPECT_GT(result.encoded.size(), limit * 7 / 10);
    }
    EXPECT_THROW(convert(image, {.format = format, .max_bytes = 20}), Error);
  }
}

TEST(Search, AmpleBytesGiveTheBestPicture) {
  const cv::Mat image = noise(4, 4, 3);
  EXPECT_TRUE(same_pixels(
      reconstruct(quantize(image, with(Options::for_quantize(), {{"max-bytes", "1M"}})).image),
      image));
}

TEST(Search, APatternThatPacksWellIsNotSpoilt) {
  cv::Mat ramp(400, 500, CV_8UC3);
  ramp.forEach<cv::Vec3b>([](cv::Vec3b& pixel, const int* at) {
    pixel = cv::Vec3b::all(static_cast<std::uint8_t>((at[0] + at[1]) / 4));
  });
  const Options options = Options::for_quantize();
  for (const cv::Mat& image : {ramp, cv::repeat(noise(17, 15, 3), 20, 20)}) {
    const std::size_t exact = convert({image}, options).encoded.size();
    EXPECT_LE(convert({image}, with(options, {{"quality", "70"}})).encoded.size(), exact);
    for (const std::size_t limit : {exact, 4 * exact})
      EXPECT_EQ(convert({image}, with(options, {{"max-bytes", std::to_string(limit)}})).mse, 0);
  }
}

TEST(Search, TilesOfManyColoursKeepTheirRepeats) {
  const cv::Mat tiles = cv::repeat(noise(23, 19, 3), 16, 16);
  const Options options = Options::for_quantize();
  const Result plain = convert({tiles}, with(options, {{"dither", "none"}}));
  const Result fitted =
      quantize(tiles, with(options, {{"max-bytes", std::to_string(2 * plain.encoded.size())}}));
  EXPECT_GE(fitted.quality, quality_of(tiles, plain) - 1);
}

TEST(Search, AllowingMoreEntriesThanAByteCostsNothing) {
  const Image image{photo(200, 150)};
  for (const Options& target : {Options{.quality = 60}, Options{.max_bytes = 9000}}) {
    const Result wide = convert(image, with(target, {{"colors", "1000"}}));
    const Result narrow = convert(image, with(target, {{"colors", "256"}}));
    EXPECT_LT(wide.encoded.size(), narrow.encoded.size() * 11 / 10);
    EXPECT_GT(wide.quality, narrow.quality.value_or(100) - 3);
  }
}

TEST(Search, APoorFitIsNotedAndABlankOneRefused) {
  const Image image{photo(200, 150)};
  const Options options = Options::for_quantize();
  EXPECT_EQ(convert(image, with(options, {{"max-bytes", "1k"}})).notes.size(), 1U);
  const std::size_t blank = convert(image, with(options, {{"colors", "1"}})).encoded.size();
  EXPECT_THROW(convert(image, with(options, {{"max-bytes", std::to_string(blank)}})), Error);
}

TEST(Search, MaxEffortLooksBetterWithAllItsColours) {
  const cv::Mat image = photo(140, 100);
  const Options options = with(Options::for_quantize(), {{"colors", "16"}});
  const Result best = quantize(image, with(options, {{"effort", "max"}}));
  EXPECT_GT(quality_of(image, best), quality_of(image, quantize(image, options)) + 1);
  EXPECT_EQ(count_distinct(colors_of(reconstruct(best.image))), 16U);
}

TEST(Convert, AppliesGammaBeforeMatchingAGivenPalette) {
  const Bytes file = encode_png(photo(40, 30), {.gamma = 100000});
  const Options options = with(Options::for_quantize(), {{"palette", "web"}});
  const Bytes made = convert(decode_image(file), options).encoded.image;
  EXPECT_EQ(made, convert(decode_image(file, {.force_srgb = true}), options).encoded.image);
  EXPECT_FALSE(decode_image(made).metadata.gamma);
}

TEST(Search, TakesImagesOfAnyShape) {
  for (const cv::Size size : {cv::Size(1, 1), {1, 70}, {70, 1}, {19, 3}, {131, 5}, {33000, 2}}) {
    for (const char* colors : {"2", "4", "16", "256"}) {
      const cv::Mat image = photo(size.width, size.height);
      const Result result =
          quantize(image, with(Options::for_quantize(),
                               {{"colors", colors}, {"quality", "10"}, {"effort", "fast"}}));
      EXPECT_EQ(result.quality, quality_of(image, result));
    }
  }
}

}  // namespace palettize::testing
