#include "animation/residue.hpp"

#include <algorithm>
#include <cmath>

#include "perception/tuning.hpp"

namespace palettize {
namespace {

// The table may lack the colour, however often the block is drawn.
constexpr int kMaxAttempts = 4;

// The greatest mean error of any channel, in levels. Translucent pixels are left out.
float measure_residue(const cv::Mat& aim, const cv::Mat& shown, cv::Rect block) {
  std::array<int, 3> sums{};

  for (int y = block.y; y < block.br().y; ++y) {
    const auto* expected = aim.ptr<Color>(y, block.x);
    const auto* actual = shown.ptr<Color>(y, block.x);
    for (int x = 0; x < block.width; ++x) {
      if (expected[x].a != kOpaque) continue;
      sums[0] += expected[x].b - actual[x].b;
      sums[1] += expected[x].g - actual[x].g;
      sums[2] += expected[x].r - actual[x].r;
    }
  }
  const int greatest = std::max({std::abs(sums[0]), std::abs(sums[1]), std::abs(sums[2])});
  return static_cast<float>(greatest) / static_cast<float>(block.area());
}

// In levels. A tighter target accepts more.
float get_tolerance(float rate_weight) {
  constexpr float kAtDefaultWeight = 5;
  constexpr float kPower = 0.3F;
  // Above this weight the picture is poor all over, and redrawing would starve the other frames.
  constexpr float kPoorWeight = 30;
  return kAtDefaultWeight * std::max(rate_weight / kPoorWeight, 1.0F) *
         std::max(std::pow(rate_weight / static_cast<float>(fitted::kClipWeight), kPower), 1.0F);
}

}  // namespace

std::size_t ResidueTracker::emphasise_settled(PreparedFrame& prepared, const cv::Mat& canvas) {
  const cv::Mat& emphasis = prepared.advice.emphasis;
  if (attempts_.empty()) attempts_ = cv::Mat(emphasis.size(), CV_8UC1, cv::Scalar(0));
  for (std::size_t i = 0; i < emphasis.total(); ++i) {
    if (emphasis.ptr<float>()[i] > 0) attempts_.data[i] = 0;
  }
  return prepared.keeps_settled ? emphasise(prepared, canvas, Blocks::settled) : 0;
}

std::size_t ResidueTracker::emphasise_drawn(PreparedFrame& prepared, const cv::Mat& shown,
                                            bool is_held) {
  return emphasise(prepared, shown, is_held ? Blocks::all : Blocks::lasting);
}

void ResidueTracker::accept_canvas() { attempts_.setTo(kMaxAttempts); }

std::size_t ResidueTracker::emphasise(PreparedFrame& prepared, const cv::Mat& shown,
                                      Blocks blocks) {
  constexpr float kLastingEmphasis = 3;  // That of a block that stays for about six frames.
  const bool is_drawn = blocks != Blocks::settled;
  constexpr int kBlockSide = Importance::kBlock;

  constexpr float kEmphasisPerAttempt = 16;
  constexpr float kMaxEmphasis = 500;
  constexpr float kWhileMoving = 1.5F;  // More is accepted then, as redrawing flickers.
  const float tolerance = get_tolerance(prepared.planning_weight) * (is_drawn ? 1 : kWhileMoving);
  // With alpha, the area has been checked for what has to be cleared or replaced, so it stays.
  const cv::Rect whole({}, shown.size());
  const cv::Rect bounds =
      prepared.keeps_settled && !prepared.place.is_cleared && !prepared.decoded.has_alpha
          ? whole
          : prepared.place.area;
  const cv::Mat& aim = blocks == Blocks::all ? prepared.decoded.pixels : prepared.advice.aim;
  cv::Rect area;
  std::size_t count = 0;
  for (int y = bounds.y; y < bounds.br().y; y += kBlockSide) {
    auto* emphasis = prepared.advice.emphasis.ptr<float>(y / kBlockSide);
    std::uint8_t* attempts = attempts_.ptr(y / kBlockSide);
    for (int x = bounds.x; x < bounds.br().x; x += kBlockSide) {
      const int column = x / kBlockSide;
      if ((blocks == Blocks::settled && emphasis[column] > 0) ||
          (blocks == Blocks::lasting && emphasis[column] < kLastingEmphasis) ||
          attempts[column] == kMaxAttempts)
        continue;
      const cv::Rect block = cv::Rect(x, y, kBlockSide, kBlockSide) & whole;

      const float excess = measure_residue(aim, shown, block) / tolerance;
      if (excess <= 1) continue;
      ++attempts[column];
      emphasis[column] = std::min(std::max(emphasis[column], static_cast<float>(attempts[column])) *
                                      kEmphasisPerAttempt * excess,
                                  kMaxEmphasis);
      if (blocks == Blocks::all) aim(block).copyTo(prepared.advice.aim(block));
      area |= block;
      ++count;
    }
  }
  prepared.place.area |= area;
  return count;
}

}  // namespace palettize
