#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "color/points.hpp"
#include "color/space.hpp"
#include "image/histogram.hpp"
#include "kernels/centre_grid.hpp"

namespace palettize {

/// A histogram's colours in a working space, indexed by bounding boxes: of each block of
/// kBlockPoints points, and of each group of blocks. A group is all opaque or all translucent.
/// Blocks are filled up with points of zero weight.
class PointSet {
 public:
  using Point = Vec4;
  using Bounds = Box;
  using Group = BlockGroup<Box>;

  /// To which a centre that is not a mean is found.
  static constexpr float kPrecision = 0.02F;

  /// Merges neighbouring colours into their means until at most `max_points` are left.
  PointSet(const Histogram& histogram, const Space& space, std::size_t max_points = SIZE_MAX);

  /// With the filling.
  [[nodiscard]] std::size_t size() const { return weights_.size(); }
  Vec4 operator[](std::size_t i) const {
    return Vec4{axes_[0][i], axes_[1][i], axes_[2][i], axes_[3][i]};
  }
  [[nodiscard]] std::span<const float> weights() const { return weights_; }
  [[nodiscard]] std::span<const Box> blocks() const { return blocks_; }
  [[nodiscard]] std::span<const Group> groups() const { return groups_; }

  [[nodiscard]] Vec4 mean() const;

  static constexpr int axes() { return kAxes; }
  /// Those before alpha.
  static constexpr int free_axes() { return kAlphaAxis; }
  [[nodiscard]] float value(std::size_t point, int axis) const { return axes_[axis][point]; }
  [[nodiscard]] bool is_opaque(std::size_t point) const { return value(point, kAlphaAxis) == 0; }
  static Vec4 zero() { return Vec4{}; }
  /// Where the values' own zero lies, if the space is sRGB.
  static Vec4 origin() { return Vec4{-127.5F, -127.5F, -127.5F, 0}; }
  /// In the order of a BGRA pixel's channels, for breaking ties.
  static std::array<float, kAxes> as_given(Vec4 point) {
    return {point[2], point[1], point[0], point[3]};
  }
  template <class T>
  using PerAxis = std::array<T, kAxes>;
  template <class T>
  static PerAxis<T> per_axis(T value) {
    return {value, value, value, value};
  }

  [[nodiscard]] std::array<float, kBlockPoints> squared_distances(std::size_t block,
                                                                  Vec4 point) const;
  [[nodiscard]] Pull<Vec4> pull(std::span<const std::uint32_t> blocks, Vec4 centre,
                                float radius) const;

  void count_inside(std::span<const std::uint32_t> blocks, Vec4 centre, float radius,
                    std::int32_t* counts) const {
    kernels().count_inside(planes(), blocks, centre, radius * radius, counts);
  }

  // Its own.
  [[nodiscard]] Planes planes(std::size_t first = 0) const {
    return {&axes_[0][first], &axes_[1][first], &axes_[2][first], &axes_[3][first]};
  }
  void scale_weight(std::size_t point, float factor) { weights_[point] *= factor; }

 private:
  void add_kind(std::span<const Histogram::Entry> entries, const Space& space, int merged_bits);
  void push(Vec4 point, float weight);

  std::array<std::vector<float>, kAxes> axes_;
  std::vector<float> weights_;
  std::vector<Box> blocks_;
  std::vector<Group> groups_;
};

void assign(const PointSet& points, std::span<const Vec4> centres, float power, Assignment& out);

}  // namespace palettize
