#include <gtest/gtest.h>

#include "metrics/tally.hpp"
#include "support/images.hpp"

namespace palettize::testing {

TEST(Metrics, DunnMatchesBruteForce) {
  for (const cv::Mat& image : {photo(50, 40), noise(45, 45, 3)}) {
    const IndexedImage result = quantize(image, {.colors = 4}).image;
    const std::vector<Color> colors = colors_of(image);
    double separation = HUGE_VAL;
    double diameter = 0;
    for (std::size_t i = 0; i < colors.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const double squared = squared_error(colors[i], colors[j]);
        const bool together = result.labels().data[i] == result.labels().data[j];
        (together ? diameter : separation) =
            together ? std::max(diameter, squared) : std::min(separation, squared);
      }
    }
    EXPECT_NEAR(cluster_quality(image, result).dunn.value_or(-1), std::sqrt(separation / diameter),
                1e-6);
  }
}

TEST(Metrics, IndicesAreUndefinedForOneCluster) {
  const ClusterQuality quality =
      cluster_quality(photo(9, 9), quantize(photo(9, 9), {.colors = 1}).image);
  EXPECT_FALSE(quality.davies_bouldin || quality.dunn);
}

TEST(Metrics, HiddenColoursMakeNoDifference) {
  const cv::Mat icon = soft_icon(40);
  std::vector<Color> cleared = colors_of(icon);
  const Difference difference = compare(icon, cv::Mat(icon.size(), CV_8UC4, cleared.data()));
  EXPECT_EQ(difference.mse + difference.delta_e, 0);
  EXPECT_GT(difference.quality, 99);
}

}  // namespace palettize::testing
