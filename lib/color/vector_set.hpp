#pragma once

#include <array>

#include "color/points.hpp"
#include "color/rows.hpp"
#include "kernels/kernels.hpp"

namespace palettize {

inline float squared_distance(const Vector& a, const Vector& b) {
  float total = 0;
  for (std::size_t axis = 0; axis < a.size(); ++axis)
    total += (a[axis] - b[axis]) * (a[axis] - b[axis]);
  return total;
}
/// A Vector has no alpha.
inline bool is_opaque(const Vector& /*point*/) { return true; }
inline void take_alpha(Vector& /*to*/, const Vector& /*from*/) {}

/// As Box.
struct VectorBox {
  Vector low;
  Vector high;

  [[nodiscard]] float squared_gap(const Vector& point) const { return squared_gap(point, point); }
  [[nodiscard]] float squared_gap(const VectorBox& other) const {
    return squared_gap(other.low, other.high);
  }
  [[nodiscard]] float squared_gap(const Vector& from, const Vector& to) const;
  [[nodiscard]] float squared_span(const VectorBox& other) const;
};

/// Centres laid out for the kernels.
class VectorCentres {
 public:
  explicit VectorCentres(std::span<const Vector> centres);

  [[nodiscard]] CentreTable table() const {
    return {by_centre_.data(), by_axis_.data(), all_.size(), by_centre_.size() / all_.size()};
  }
  [[nodiscard]] std::span<const std::int32_t> all() const { return all_; }

 private:
  std::vector<float> by_centre_;
  std::vector<float> by_axis_;
  std::vector<std::int32_t> all_;
};

/// Some rows of a matrix as weighted points, in the order of a k-d tree whose leaves are the
/// blocks. See points.hpp.
class VectorSet {
 public:
  using Point = Vector;
  using Bounds = VectorBox;
  using Group = BlockGroup<VectorBox>;
  static constexpr float kPrecision = 1e-4F;

  struct Member {
    std::uint32_t row;
    float weight;  ///< Positive.
  };

  /// Throws UsageError for a value that is not finite.
  VectorSet(const cv::Mat& rows, const Scaling& scaling, std::span<const Member> members);

  [[nodiscard]] std::size_t size() const { return weights_.size(); }
  Vector operator[](std::size_t point) const;
  [[nodiscard]] std::span<const float> weights() const { return weights_; }
  [[nodiscard]] std::span<const VectorBox> blocks() const { return blocks_; }
  [[nodiscard]] std::span<const Group> groups() const { return groups_; }
  [[nodiscard]] Vector mean() const;

  [[nodiscard]] int axes() const { return static_cast<int>(origin_.size()); }
  [[nodiscard]] int free_axes() const { return axes(); }
  [[nodiscard]] float value(std::size_t point, int axis) const {
    return block(point / kBlockPoints)[axis * kBlockPoints + point % kBlockPoints];
  }
  static bool is_opaque(std::size_t /*point*/) { return true; }
  [[nodiscard]] Vector zero() const { return Vector(origin_.size()); }
  [[nodiscard]] const Vector& origin() const { return origin_; }
  static std::vector<float> as_given(const Vector& point) {
    return {std::begin(point), std::end(point)};
  }
  template <class T>
  using PerAxis = std::vector<T>;
  template <class T>
  [[nodiscard]] PerAxis<T> per_axis(const T& value) const {
    return PerAxis<T>(origin_.size(), value);
  }

  [[nodiscard]] std::array<float, kBlockPoints> squared_distances(std::size_t index,
                                                                  const Vector& point) const;
  [[nodiscard]] Pull<Vector> pull(std::span<const std::uint32_t> blocks, const Vector& centre,
                                  float radius) const;
  void count_inside(std::span<const std::uint32_t> blocks, const Vector& centre, float radius,
                    std::int32_t* counts) const;

  // Its own.
  [[nodiscard]] const float* block(std::size_t index) const {
    return &values_[index * kBlockPoints * origin_.size()];
  }
  /// Of the points that have weight, which come first.
  [[nodiscard]] std::span<const std::uint32_t> rows() const { return rows_; }

 private:
  Vector origin_;
  std::vector<float> values_;
  std::vector<float> weights_;
  std::vector<std::uint32_t> rows_;
  std::vector<VectorBox> blocks_;
  std::vector<Group> groups_;
};

void assign(const VectorSet& points, std::span<const Vector> centres, float power, Assignment& out);

}  // namespace palettize
