#include <gtest/gtest.h>

#include "support/images.hpp"

namespace palettize::testing {

TEST(KMeans, EveryStartFindsWellSeparatedClusters) {
  cv::Mat image(40, 60, CV_8UC3);
  for (int i = 0; i < 6; ++i) {
    cv::RNG(i + 1).fill(image.colRange(10 * i, 10 * i + 10), cv::RNG::NORMAL,
                        cv::Scalar(30 + 38 * i, 30 + 190 * (i % 2), 30 + 95 * (i % 3)),
                        cv::Scalar::all(3));
  }
  for (const char* init : {"split", "kmeans++", "random", "mean"}) {
    EXPECT_LT(quantize(image, with({}, {{"colors", "6"}, {"init", init}})).mse, 10) << init;
  }
}

TEST(KMeans, MoreWorkGivesLessError) {
  const cv::Mat image = photo(120, 90);
  const Options poor = with({}, {{"init", "random"}, {"effort", "fast"}, {"max-iter", "1"}});
  const double once = quantize(image, poor).mse;
  EXPECT_NE(quantize(image, with(poor, {{"seed", "1"}})).mse, once);
  EXPECT_LT(quantize(image, with(poor, {{"restarts", "30"}})).mse, once);
  const Result settled = quantize(image, with(poor, {{"max-iter", "200"}, {"tolerance", "0"}}));
  EXPECT_LT(settled.mse, once);
  EXPECT_LT(
      quantize(image, with(poor, {{"max-iter", "200"}, {"tolerance", "1"}})).clustering.iterations,
      settled.clustering.iterations);
  EXPECT_LT(quantize(image, with({}, {{"effort", "max"}})).mse,
            quantize(image, with({}, {{"effort", "fast"}})).mse);
}

TEST(KMeans, MaxIterCapsEveryIteration) {
  for (const int most : {1, 2, 7, 30}) {
    const int taken =
        quantize(photo(120, 90), {.max_iter = most, .tolerance = 0}).clustering.iterations;
    EXPECT_TRUE(taken >= 1 && taken <= most) << taken;
  }
}

TEST(KMeans, ACentreMinimisesItsDistance) {
  cv::Mat image(1, 101, CV_8UC1);
  for (int x = 0; x < image.cols; ++x) image.data[x] = static_cast<std::uint8_t>(x * x * x / 4000);
  for (const double power : {1.0, 1.5, 2.0, 4.0, 64.0}) {
    std::pair best{HUGE_VAL, 0};
    for (int centre = 0; centre < 256; ++centre) {
      double cost = 0;
      for (int x = 0; x < image.cols; ++x)
        cost += std::pow(std::abs(image.data[x] - centre), power);
      best = std::min(best, {cost, centre});
    }
    EXPECT_EQ(quantize(image, {.colors = 1, .distance = power}).image.palette()[0].g, best.second)
        << power;
  }
}

TEST(KMeans, WeightsChooseWhichChannelIsServed) {
  const cv::Mat image = noise(60, 60, 3);
  const Palette palette =
      quantize(image, with({}, {{"colors", "2"}, {"weights", "100,1,1"}})).image.palette();
  EXPECT_GT(std::abs(palette[0].r - palette[1].r), 100);
  EXPECT_LT(std::abs(palette[0].b - palette[1].b), 20);
}

TEST(KMeans, LargePalettesHaveSixteenBitLabelsAndEveryEntry) {
  const Result result = quantize(noise(100, 100, 3), {.colors = 3000});
  EXPECT_EQ(result.image.labels().type(), CV_16UC1);
  EXPECT_EQ(count_distinct(colors_of(reconstruct(result.image))), 3000U);
}

TEST(KMeans, AFewOpaquePixelsGetTheirShareOfEntries) {
  cv::Mat image;
  cv::merge(std::vector{photo(120, 60), cv::Mat(60, 120, CV_8UC1, cv::Scalar(250))}, image);
  cv::bitwise_or(image.row(0), cv::Scalar(0, 0, 0, 255), image.row(0));
  const cv::Mat result =
      reconstruct(quantize(image, {.colors = 256, .effort = Effort::fast}).image);
  EXPECT_LT(cv::norm(result.row(0), image.row(0), cv::NORM_INF), 30);
}

TEST(KMeans, ASmallPatchOfARareColourSurvives) {
  cv::Mat image = photo(400, 300);
  image(cv::Rect(300, 100, 10, 10)).setTo(cv::Scalar(20, 20, 225));
  const cv::Mat result =
      reconstruct(quantize(image, with(Options::for_quantize(), {{"colors", "16"}})).image);
  EXPECT_LE(
      cv::norm(result(cv::Rect(300, 100, 10, 10)), image(cv::Rect(300, 100, 10, 10)), cv::NORM_INF),
      10);
}

}  // namespace palettize::testing
