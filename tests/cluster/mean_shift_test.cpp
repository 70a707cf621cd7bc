#include <gtest/gtest.h>

#include <map>
#include <numeric>

#include "base/random.hpp"
#include "cluster/modes.hpp"
#include "histogram/count.hpp"
#include "support/images.hpp"

namespace palettize::testing {
namespace {

// The voting form as the manual states it, with no index. Only the order of starts is shared.
class VotingOracle {
 public:
  VotingOracle(const PointSet& set, float bandwidth, std::uint64_t seed) : bandwidth_(bandwidth) {
    Random random(seed);
    std::map<double, std::size_t> order;
    for (std::size_t i = 0; i < set.size() && set.weights()[i] > 0; ++i) {
      points_.push_back(set[i]);
      weights_.push_back(set.weights()[i]);
      order[-std::log1p(-random.uniform()) / weights_[i]] = i;
    }
    votes_.resize(points_.size());
    for (const auto& start : order) {
      if (votes_[start.second].empty()) climb(points_[start.second]);
    }
  }

  [[nodiscard]] std::vector<std::int32_t> labels() const {
    std::vector<std::int32_t> labels;
    labels.reserve(votes_.size());
    for (const auto& votes : votes_)
      labels.push_back(
          std::ranges::max_element(votes, {}, [](const auto& v) { return v.second; })->first);
    return labels;
  }
  [[nodiscard]] std::size_t clusters() const { return centres_.size(); }

 private:
  void climb(Vec4 centre) {
    std::map<std::size_t, int> votes;
    for (Vec4 shift = splat(1); std::sqrt(squared_length(shift)) >= 1e-3F * bandwidth_;
         centre += shift) {
      shift = Vec4{};
      float weight = 0;
      for (std::size_t i = 0; i < points_.size(); ++i) {
        if (squared_length(points_[i] - centre) > bandwidth_ * bandwidth_) continue;
        ++votes[i];
        shift += (points_[i] - centre) * weights_[i];
        weight += weights_[i];
      }
      shift /= weight;
    }
    const auto gap = [&](Vec4 other) { return std::sqrt(squared_length(other - centre)); };
    auto cluster = std::ranges::min_element(centres_, {}, gap);
    if (cluster == centres_.end() || gap(*cluster) > bandwidth_)
      cluster = centres_.insert(centres_.end(), centre);
    for (const auto& [i, count] : votes)
      votes_[i][static_cast<std::int32_t>(cluster - centres_.begin())] += count;
  }

  float bandwidth_;
  std::vector<Vec4> points_;
  std::vector<float> weights_;
  std::vector<Vec4> centres_;
  std::vector<std::map<std::int32_t, int>> votes_;
};

Options mean_shift() { return {.method = Method::meanshift}; }

}  // namespace

TEST(MeanShift, VotesMatchAPlainOracle) {
  const PointSet points(count_colors(PixelSource(photo(70, 40)), {1 << 16}).histogram(),
                        Space(ColorSpace::srgb));
  for (const std::uint64_t seed : {0, 1, 2}) {
    const VotingOracle oracle(points, 14.5F, seed);
    const auto modes = vote_for_modes(points, 14.5F, seed);
    EXPECT_GT(oracle.clusters(), 3U);
    EXPECT_EQ(modes.centres.size(), oracle.clusters());
    EXPECT_EQ(modes.labels, oracle.labels());
  }
}

TEST(MeanShift, VotesLeaveOpaquePixelsOpaque) {
  cv::Mat image(20, 20, CV_8UC4, cv::Scalar(90, 90, 90, 225));
  image.row(0).setTo(cv::Scalar(90, 90, 90, 255));
  image.row(1).setTo(cv::Scalar(250, 0, 0, 255));
  const Result result =
      quantize(image, with(mean_shift(), {{"assign", "votes"}, {"bandwidth", "28"}}));
  EXPECT_EQ(colors_of(reconstruct(result.image))[0].a, kOpaque);
}

TEST(MeanShift, TheSearchNearlyFillsThePalette) {
  const Result result = quantize(photo(150, 120), with(mean_shift(), {{"colors", "24"}}));
  EXPECT_GE(result.clustering.modes, 21);
  EXPECT_LE(result.clustering.modes, 24);
  EXPECT_GT(result.clustering.bandwidth, 1);
}

TEST(MeanShift, AZeroEstimateGivesTheDistinctColours) {
  cv::Mat image(10, 30, CV_8UC3, cv::Scalar::all(10));
  image.colRange(0, 10).setTo(cv::Scalar::all(11));
  const Result result = quantize(image, with(mean_shift(), {{"quantile", "0.1"}}));
  EXPECT_EQ(result.clustering.bandwidth, 0);
  EXPECT_TRUE(same_pixels(reconstruct(result.image), image));
}

TEST(MeanShift, MoreModesThanTheOutputHoldsIsAnError) {
  const Options narrow = with(mean_shift(), {{"bandwidth", "2"}});
  EXPECT_GT(quantize(noise(30, 30, 3), narrow).image.palette().size(), 800U);
  Options indexed = narrow;
  indexed.format = Format::png;
  EXPECT_THROW(quantize(noise(30, 30, 3), indexed), Error);
}

}  // namespace palettize::testing
