#include <gtest/gtest.h>

#include "support/images.hpp"

namespace palettize::testing {
namespace {

std::vector<Bytes> sample_files() {
  cv::Mat grey;
  cv::extractChannel(photo(70, 50), grey, 1);
  cv::merge(std::vector{grey, grey, grey}, grey);
  return {
      encode_png(photo(90, 60)),
      encode_png(soft_icon(60)),
      encode_png(noise(40, 40, 3)),
      encode_png(grey),
      encode_png(cv::repeat(noise(3, 3, 3), 20, 20)),
      convert({photo(90, 60)}, with(Options::for_quantize(), {{"effort", "fast"}})).encoded.image};
}

}  // namespace

TEST(Rewrite, ASecondRunChangesNothing) {
  const Options usual = Options::for_quantize();
  for (const Options& options :
       {usual, with(usual, {{"quality", "80"}}),
        with(usual, {{"quality", "40"}, {"effort", "max"}}), with(usual, {{"max-bytes", "2k"}}),
        with(usual, {{"colors", "5"}, {"dither", "ordered"}}), with(usual, {{"palette", "gray4"}}),
        with(usual, {{"palette", "web"}, {"quality", "30"}}),
        with(usual, {{"bits", "444"}, {"alpha", "flatten"}}),
        with(usual, {{"method", "meanshift"}, {"colors", "9"}})}) {
    const RewriteOptions request{options};
    int rewritten = 0;
    for (const Bytes& original : sample_files()) {
      const Bytes first = rewrite_png(original, request).file;
      if (first.empty()) continue;
      ++rewritten;
      EXPECT_LT(first.size(), original.size());
      EXPECT_TRUE(rewrite_png(first, request).file.empty());
    }
    EXPECT_GE(rewritten, 3);
  }
}

TEST(Rewrite, APoorResultNeedsALimitOfTheUsersOwn) {
  const Bytes file = encode_png(photo(90, 60));
  RewriteOptions request{with(Options::for_quantize(), {{"bits", "222"}})};
  for (const std::optional<int> colors : {std::optional<int>(), std::optional(256)}) {
    request.options.colors = colors;
    const Rewrite refused = rewrite_png(file, request);
    EXPECT_TRUE(refused.file.empty());
    EXPECT_TRUE(refused.reason.ends_with("under 70")) << refused.reason;
  }
  request.options.quality = 90;
  EXPECT_TRUE(rewrite_png(file, request).file.empty());
  request.options.colors = 3;
  EXPECT_FALSE(rewrite_png(file, request).file.empty());
}

}  // namespace palettize::testing
