#include <gtest/gtest.h>

#include "color/vector_set.hpp"
#include "methods/passes.hpp"
#include "segment/smooth.hpp"
#include "support/images.hpp"

namespace palettize::testing {
namespace {

cv::Mat blobs(int count, int axes) {
  cv::Mat rows(count, axes, CV_32FC1);
  cv::RNG random(3);
  random.fill(rows, cv::RNG::NORMAL, 0, 1);
  for (int i = 0; i < count; ++i) rows.at<float>(i, i % axes) += static_cast<float>(i % 5 * 4);
  return rows;
}

}  // namespace

TEST(Vectors, PruningNeverChangesTheNearestCentre) {
  for (const int axes : {1, 2, 9, 40}) {
    const cv::Mat rows = blobs(3000, axes);
    const Scaling scaling(rows, {});
    const VectorSet points(rows, scaling, all_members(rows, {}));
    const std::vector<Vector> centres = scaling.to_points(rows.rowRange(0, 37));
    Assignment found;
    assign(points, centres, 2, found);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto distance = [&](const Vector& centre) {
        return squared_distance(points[i], centre);
      };
      ASSERT_EQ(found.labels[i], std::ranges::min_element(centres, {}, distance) - centres.begin());
    }
  }
}

TEST(Vectors, EveryTargetGivesTheSameBits) {
  const cv::Mat rows = blobs(1500, 5);
  std::vector<cv::Mat> first;
  for (const Kernels& target : supported_kernels()) {
    use_kernels(target);
    const std::vector results{
        cluster(rows, {.clusters = 9}).centres,
        cluster(rows, {.clusters = 3, .distance = 1}).centres,
        cluster(rows, {.clusters = 3, .effort = Effort::fast, .distance = 3}).centres,
        cluster(rows, {.method = Method::meanshift, .bandwidth = 3}).centres,
        smooth(PixelSource(soft_icon(40)), 9, 30)};
    if (first.empty()) first = results;
    for (std::size_t i = 0; i < results.size(); ++i)
      EXPECT_EQ(cv::norm(results[i], first[i], cv::NORM_INF), 0) << target.name << i;
  }
  use_kernels(supported_kernels()[0]);
}

}  // namespace palettize::testing
