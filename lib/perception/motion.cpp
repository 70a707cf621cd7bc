#include "perception/motion.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/parallel.hpp"

namespace palettize {
namespace {

constexpr int kBlock = Importance::kBlock;
constexpr int kRowBytes = kBlock * sizeof(Color);
constexpr int kBlockBytes = kBlock * kRowBytes;

// An error that lasts n frames counts n to this power times.
constexpr float kLastingPower = 0.6F;

// Past the picture's edges it holds zeros.
using Block = std::array<std::uint8_t, kBlockBytes>;

// Calls `copy` with the offset, the start and the size of each of a block's rows.
template <class Mat, class Copy>
inline void for_rows(Mat& pixels, int left, int top, Copy copy) {
  if (left + kBlock <= pixels.cols && top + kBlock <= pixels.rows) {
    for (int i = 0; i < kBlock; ++i) copy(i * kRowBytes, pixels.ptr(top + i, left), kRowBytes);
    return;
  }
  for (int i = 0; i < std::min(kBlock, pixels.rows - top); ++i)
    copy(i * kRowBytes, pixels.ptr(top + i, left),
         std::min(kBlock, pixels.cols - left) * sizeof(Color));
}

Block load(const cv::Mat& pixels, int left, int top) {
  Block block{};
  for_rows(pixels, left, top, [&](int at, const std::uint8_t* row, std::size_t size) {
    std::memcpy(&block[at], row, size);
  });
  return block;
}

void store(const Block& block, cv::Mat& pixels, int left, int top) {
  for_rows(pixels, left, top, [&](int at, std::uint8_t* row, std::size_t size) {
    std::memcpy(row, &block[at], size);
  });
}

// How much the change between two blocks shows, in the units of the rate weight per pixel.
float change_between(const Block& a, const Block& b, const Importance& importance, int left,
                     int top) {
  constexpr float kBandWeight = 3;
  const auto first = std::bit_cast<std::array<std::uint32_t, kBlockBytes / 4>>(a);
  const auto second = std::bit_cast<std::array<std::uint32_t, kBlockBytes / 4>>(b);
  std::uint32_t changed_bits = 0;
  for (std::size_t i = 0; i < first.size(); ++i) changed_bits |= first[i] ^ second[i];
  if (changed_bits == 0) return 0;
  constexpr float kTextWeight = 20;
  // Flat areas stay exact, and so does alpha.
  const Importance::BlockClass block_class = importance.block_classes(top)[left / kBlock];
  if (std::bit_cast<Color>(changed_bits).a != 0 || block_class == Importance::BlockClass::solid)
    return HUGE_VALF;
  int squares = 0;
  for (int i = 0; i < kBlockBytes; ++i) {
    const auto gap = static_cast<std::int16_t>(a[i] - b[i]);
    squares += gap * gap;
  }
  const auto [exposure, smoothness] = importance.blocks(top)[left / kBlock];
  const float weight = block_class == Importance::BlockClass::near_solid
                           ? kTextWeight
                           : std::sqrt(exposure) + kBandWeight * smoothness;
  return static_cast<float>(squares) * weight / (3 * kBlock * kBlock);
}

// A block's mean over the frames that it will last for, taken from the last frame backwards.
class Lasting {
 public:
  void add_earlier(const Block& own, float change, float repeats, float rate_weight) {
    constexpr float kTolerance =
        1.3F;  // In rate weights: the change that half of the frames survive.
    constexpr float kMostFrames = 16;
    const float ratio = change / (kTolerance * rate_weight);
    const float later = frames_ / (1 + ratio * ratio);
    const auto share = static_cast<std::int16_t>(INT16_MAX * later / (later + repeats));
    frames_ = std::min(later + repeats, kMostFrames);
    for (int i = 0; i < kBlockBytes; ++i) {
      const auto level = static_cast<std::int16_t>(own[i] << kFractionBits);
      const auto twice_gap = static_cast<std::int16_t>(2 * (mean_[i] - level));
      mean_[i] =
          static_cast<std::int16_t>(level + static_cast<std::int16_t>(twice_gap * share >> 16));
      aim_[i] = static_cast<std::uint8_t>((mean_[i] + (1 << (kFractionBits - 1))) >> kFractionBits);
    }
  }

  [[nodiscard]] const Block& aim() const { return aim_; }
  [[nodiscard]] float frames() const { return frames_; }

 private:
  static constexpr int kFractionBits = 6;

  std::array<std::int16_t, kBlockBytes> mean_{};
  Block aim_{};
  float frames_ = 0;
};

}  // namespace

void Motion::settle(const Frame& frame, const cv::Mat& before, int top, float rate_weight,
                    Advice& advice) {
  constexpr float kLeastChange = 1;  // In rate weights.
  for (int left = 0; left < frame.pixels.cols; left += kBlock) {
    auto& emphasis = advice.emphasis.at<float>(top / kBlock, left / kBlock);
    if (!before.empty() && load(frame.pixels, left, top) == load(before, left, top)) {
      emphasis = 0;
      continue;
    }
    const Block aim = load(advice.aim, left, top);
    if (!before.empty() &&
        emphasis * change_between(aim, load(drawn_aim_, left, top), *frame.importance, left, top) <
            kLeastChange * rate_weight) {
      emphasis = 0;
    } else {
      store(aim, drawn_aim_, left, top);
    }
  }
}

std::vector<Motion::Advice> Motion::advise(std::span<const Frame> window, std::size_t count,
                                           float rate_weight) {
  const cv::Size size = window[0].pixels.size();
  const cv::Size blocks(divide_up(size.width, kBlock), divide_up(size.height, kBlock));
  std::vector<Advice> advice(count);
  for (Advice& each : advice) each = {cv::Mat(size, CV_8UC4), cv::Mat(blocks, CV_32FC1)};
  drawn_aim_.create(size, CV_8UC4);
  parallel_for(blocks.height, [&](std::size_t row) {
    const int top = static_cast<int>(row) * kBlock;
    std::vector<Lasting> blocks_ahead(blocks.width);
    for (std::size_t t = window.size(); t-- > 0;) {
      const Frame& frame = window[t];
      for (int left = 0; left < size.width; left += kBlock) {
        Lasting& lasting = blocks_ahead[left / kBlock];
        const Block own = load(frame.pixels, left, top);
        lasting.add_earlier(own, change_between(own, lasting.aim(), *frame.importance, left, top),
                            static_cast<float>(frame.repeats), rate_weight);
        if (t >= count) continue;
        store(lasting.aim(), advice[t].aim, left, top);
        advice[t].emphasis.at<float>(top / kBlock, left / kBlock) =
            std::pow(lasting.frames(), kLastingPower);
      }
    }
    for (std::size_t t = 0; t < count; ++t)
      settle(window[t], t == 0 ? previous_ : window[t - 1].pixels, top, rate_weight, advice[t]);
  });
  previous_ = window[count - 1].pixels;
  return advice;
}

}  // namespace palettize
