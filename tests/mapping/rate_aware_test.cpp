#include "mapping/parse/rate_aware.hpp"

#include <gtest/gtest.h>

#include "codec/lz/deflate_costs.hpp"
#include "mapping/parse/copy_window.hpp"
#include "support/images.hpp"

namespace palettize::testing {
namespace {

constexpr int kRowBytes = 50;
constexpr int kLongest = 12;
constexpr float kGoingRate = 8;

struct LabelStream {
  const CentreSet& centres;
  CopyWindow window;
  std::vector<std::uint8_t> bytes;

  void push(int byte) {
    bytes.push_back(static_cast<std::uint8_t>(byte));
    window.push(bytes.back());
  }
  void start_row() {
    bytes.push_back(0);
    window.start_row();
  }
  [[nodiscard]] int per_byte() const { return window.shown().pixels_per_byte; }

  // What a copy shows at its `pixel`th pixel.
  [[nodiscard]] Vec4 shown(int distance, int pixel) const {
    const std::uint8_t byte = bytes.at(bytes.size() - distance + pixel / per_byte());
    return centres[window.label_in(byte, pixel % per_byte())];
  }

  [[nodiscard]] float cost(std::span<const PixelGoal> goals, Step step) const {
    float cost = distance_bits(step.distance, kRowBytes + 1) + kLengthBits[step.length];
    Vec4 error{};
    for (int pixel = 0; pixel < step.length * per_byte(); ++pixel) {
      error = goals[pixel].error(error, shown(step.distance, pixel));
      cost += goals[pixel].cost(error);
    }
    return cost;
  }
};

// Plants a noisy copy of each row's start somewhere above it, and has the kernel find it.
void expect_planted_copies_are_found(int depth, int channels) {
  const std::vector<Color> colors = colors_of(noise(1 << depth, 1, channels));
  const CentreSet centres(Space(ColorSpace::srgb).to_points(colors));
  LabelStream stream{centres, CopyWindow(centres, kDeflateCosts, depth, kRowBytes, 20, false), {}};
  cv::RNG random(5);
  // Enough rows for the window to slide several times.
  for (int y = 0; y < 100; ++y) {
    stream.start_row();
    const auto groups = stream.window.groups();
    const int distance = groups[y % groups.size()].farthest - random.uniform(0, CopyGroup::kSize);
    if (distance >= kLongest && distance < std::ssize(stream.bytes)) {
      std::vector<PixelGoal> goals;
      for (int pixel = 0; pixel < kLongest * stream.per_byte(); ++pixel) {
        const float off = random.uniform(-2.0F, 2.0F);
        goals.push_back(
            {stream.shown(distance, pixel) + Vec4{off, 1, -off, channels == 4 ? off : 0},
             Vec4{0.3F, 0.4F, 0.4F, 0.2F}, splat(0.01F)});
      }
      const std::vector<float> rates(kLongest, kGoingRate);
      const Step found =
          kernels().best_copy({goals.data(), rates.data(), 30, Vec4{}, stream.window.shown(),
                               groups, kMinMatch, std::span(kLengthBits).first(kLongest + 1)},
                              {0});
      ASSERT_EQ(found.distance, distance);
      EXPECT_EQ(found.length, kLongest);
      EXPECT_NEAR(found.excess, stream.cost(goals, found) - kGoingRate * kLongest, 0.2);
    }
    for (int x = 0; x < kRowBytes; ++x) stream.push(random.uniform(0, 256));
  }
}

struct Parsed {
  std::vector<Color> pixels;
  std::size_t bytes;
  double mse;
};

Parsed parse(const cv::Mat& image, const RateSettings& settings) {
  const Palette palette =
      quantize(image, with(Options::for_quantize(), {{"colors", "64"}})).image.palette();
  const PixelSource source(image);
  const Space space(ColorSpace::xyb);
  const Importance importance(source);
  const DitherRules rules(space, palette.colors(), importance,
                          {.blur = 0.5F, .blur_in_texture = 0.5F});
  const IndexedImage result(palette,
                            map_rate_aware({source, space, palette.colors()}, rules, settings));
  return {colors_of(reconstruct(result)),
          encode(result, {.format = Format::png, .effort = Effort::max}).image.size(),
          compare(image, reconstruct(result)).mse};
}

}  // namespace

TEST(RateAware, EveryTargetFindsAPlantedCopyAtItsTrueCost) {
  for (const Kernels& target : supported_kernels()) {
    use_kernels(target);
    for (const int depth : {2, 4, 8}) {
      for (const int channels : {3, 4}) expect_planted_copies_are_found(depth, channels);
    }
  }
  use_kernels(supported_kernels()[0]);
}

TEST(RateAware, CopiesStayWithinDeflatesWindow) {
  const CentreSet centres(std::vector<Vec4>(1));
  for (const int row_bytes : {1, 15, 768, 32767, 40000}) {
    const CopyWindow window(centres, kDeflateCosts, 8, row_bytes, 5000, false);
    EXPECT_FALSE(window.groups().empty());
    for (const CopyGroup& group : window.groups()) EXPECT_LE(group.farthest, kDeflateWindow);
  }
}

TEST(RateAware, AHigherWeightTradesErrorForBytes) {
  const cv::Mat image = photo(200, 150);
  const Parsed fine = parse(image, {.costs = kDeflateCosts, .rate_weight = 1, .match_limits = {8}});
  const Parsed coarse =
      parse(image, {.costs = kDeflateCosts, .rate_weight = 20, .match_limits = {8}});
  EXPECT_LT(coarse.bytes, fine.bytes * 2 / 3);
  EXPECT_GT(coarse.mse, fine.mse);
}

TEST(RateAware, AWideSearchFindsTextureThatOnlyNearlyRepeats) {
  cv::Mat grain = noise(200, 60, 3, 2);
  grain.convertTo(grain, -1, 1.0 / 16);
  cv::Mat image;
  cv::add(cv::repeat(noise(200, 10, 3), 6, 1), grain, image);
  EXPECT_LT(
      parse(image, {.costs = kDeflateCosts, .rate_weight = 20, .match_limits = {100}}).bytes,
      parse(image, {.costs = kDeflateCosts, .rate_weight = 20, .match_limits = {2}}).bytes / 2);
}

TEST(RateAware, NoWeightMakesOpaquePixelsClearOrHiddenOnesShow) {
  const cv::Mat icon = soft_icon(90);
  const std::vector<Color> original = colors_of(icon);
  const Parsed parsed =
      parse(icon, {.costs = kDeflateCosts, .rate_weight = 1e5F, .match_limits = {50}});
  for (std::size_t i = 0; i < original.size(); ++i) {
    if (is_translucent(original[i])) continue;
    ASSERT_EQ(parsed.pixels[i].a, original[i].a) << i;
  }
}

}  // namespace palettize::testing
