#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/centre_grid.hpp"
#include "perception/tuning.hpp"

namespace palettize {

/// A row to be parsed, filled up to whole bytes.
struct RowGoals {
  std::vector<PixelGoal> pixels;
  std::vector<std::int32_t> nearest;  ///< To each target.
  std::vector<std::uint8_t> bound;    ///< Non-zero where the label must be that one.
  std::vector<float> literal_bits;    ///< For a byte that starts with the pixel.

  /// For a graphic: what each label costs as a literal, and the bits that each pixel of text is
  /// expected to cost. Those are 0 for other pixels.
  std::span<const float> label_bits = {};
  std::vector<float> text_bits = {};

  /// In an animation, the label that leaves a pixel as it is, and what each then shows.
  int leave = -1;
  std::vector<Vec4> kept = {};
  std::vector<std::int32_t> drawn = {};  ///< `nearest`, were there no such label.

  [[nodiscard]] bool is_text(int x) const { return !text_bits.empty() && text_bits[x] > 0; }

  [[nodiscard]] int nearest_entry(int x) const { return leave >= 0 ? drawn[x] : nearest[x]; }

  [[nodiscard]] Vec4 shown(int x, int label, const CentreSet& centres) const {
    return label == leave ? kept[x] : centres[label];
  }

  [[nodiscard]] bool is_bound(int byte, int per_byte) const {
    if (per_byte == 1) return bound[byte] != 0;
    return std::ranges::count(
               std::span(bound).subspan(static_cast<std::size_t>(byte) * per_byte, per_byte), 0) ==
           0;
  }
};

/// What each byte of a row is expected to cost: the error that no label avoids, and what else the
/// bytes above cost. A parse takes the step that saves most against these. A shortest-path search
/// is several times slower and gives no smaller files.
class ByteCostEstimator {
 public:
  ByteCostEstimator(int bytes, int per_byte)
      : per_byte_(per_byte), unavoidable_(bytes), usual_(bytes, kFirstRate), rates_(bytes) {}

  /// For the bytes from `begin` up to `end`.
  void set(const RowGoals& goals, const CentreSet& centres, int begin, int end) {
    const float rate_if_bound = goals.text_bits.empty() ? 0.3F : fitted::graphic::kRunBits;
    constexpr int kSpread = 2;
    const int last = static_cast<int>(usual_.size()) - 1;
    for (int at = begin; at < end; ++at) {
      if (goals.is_bound(at, per_byte_)) {
        rates_[at] = rate_if_bound;
        unavoidable_[at] = 0;
        continue;
      }
      float least = 0;
      for (int x = at * per_byte_; x < (at + 1) * per_byte_; ++x)
        least += goals.pixels[x].cost(goals.pixels[x].target -
                                      goals.shown(x, goals.nearest[x], centres));
      if (goals.is_text(at)) {
        unavoidable_[at] = least;
        rates_[at] = least + goals.text_bits[at];
        continue;
      }
      unavoidable_[at] = tuned_.floor_share * least;
      const float usual =
          usual_[std::max(at - kSpread, 0)] + usual_[at] + usual_[std::min(at + kSpread, last)];
      rates_[at] = unavoidable_[at] + usual * (1.0F / 3) + tuned_.rate_margin;
    }
  }

  const float& operator[](int byte) const { return rates_[byte]; }

  /// From the step that was taken at a byte.
  void learn(int at, Step step) {
    constexpr float kDearestByte = 20;
    float cost = step.excess;
    for (int i = at; i < at + step.length; ++i) cost += rates_[i] - unavoidable_[i];
    const float rate = std::clamp(cost / static_cast<float>(step.length), 0.0F, kDearestByte);
    for (int i = at; i < at + step.length; ++i)
      usual_[i] = rate + tuned_.rate_memory * (usual_[i] - rate);
  }

 private:
  static constexpr float kFirstRate = 4;

  Tuning tuned_ = tuning();
  int per_byte_;
  std::vector<float> unavoidable_;
  std::vector<float> usual_;
  std::vector<float> rates_;
};

}  // namespace palettize
