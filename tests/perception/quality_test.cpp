#include <gtest/gtest.h>

#include "support/images.hpp"

namespace palettize::testing {

TEST(Quality, ASmallPictureScoresAsASheetOfItDoes) {
  for (const int side : {16, 22, 32, 50}) {
    const cv::Mat icon = soft_icon(side);
    const cv::Mat result = reconstruct(quantize(icon, {.colors = 24}).image);
    const int tiles = 400 / side;
    EXPECT_NEAR(compare(icon, result).quality,
                compare(cv::repeat(icon, tiles, tiles), cv::repeat(result, tiles, tiles)).quality,
                2.5)
        << side;
  }
}

}  // namespace palettize::testing
