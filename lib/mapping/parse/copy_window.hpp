#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "image/token_costs.hpp"
#include "kernels/centre_grid.hpp"

namespace palettize {

/// A cost, or a coordinate of a colour, that no cheapest step has.
inline constexpr float kForbidden = 1e6F;

/// The latest bytes of an image's packed rows, the colours that they show, and the places among
/// them that are worth copying from.
class CopyWindow {
 public:
  /// `groups` limits the places to the nearest so many CopyGroups. With `keeps_all`, it holds
  /// all the bytes that the format can copy from.
  CopyWindow(const CentreSet& centres, const TokenCosts& costs, int depth, int row_bytes,
             int groups, bool keeps_all);

  void start_row();

  void push(std::uint8_t byte) {
    float* shown = &planes_[next_];
    for (int pixel = 0; pixel < pixels_per_byte_; ++pixel) {
      const Vec4 color = centres_[label_in(byte, pixel)];
      for (int axis = 0; axis < kAxes; ++axis, shown += capacity_) *shown = color[axis];
    }
    bytes_[next_++] = byte;
  }

  void push(std::uint8_t byte, int count);

  [[nodiscard]] std::uint8_t byte_at(int distance) const { return bytes_[next_ - distance]; }
  [[nodiscard]] const std::uint8_t* bytes_at(int distance) const {
    return &bytes_[next_ - distance];
  }
  /// How many bytes have been pushed.
  [[nodiscard]] std::int64_t position() const {
    return static_cast<std::int64_t>(discarded_ + next_ - reach_);
  }
  [[nodiscard]] int label_in(std::uint8_t byte, int pixel) const {
    return byte >> (8 - depth_ * (pixel + 1)) & ((1 << depth_) - 1);
  }
  [[nodiscard]] std::span<const CopyGroup> groups() const { return groups_; }
  [[nodiscard]] ShownPlanes shown() const {
    return {&planes_[next_], capacity_, pixels_per_byte_, !centres_.all_opaque()};
  }

 private:
  const CentreSet& centres_;
  int depth_;
  int row_prefix_;
  int pixels_per_byte_;
  std::vector<CopyGroup> groups_;
  std::size_t reach_;     // Back from the next byte.
  std::size_t row_room_;  // What parsing a row writes and reads ahead.
  std::size_t capacity_;
  std::size_t next_;
  std::size_t discarded_ = 0;
  std::vector<std::uint8_t> bytes_;
  std::vector<float> planes_;  // kForbidden where there is no byte yet.
};

}  // namespace palettize
