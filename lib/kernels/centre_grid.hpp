#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/kernels.hpp"

namespace palettize {

/// Centres laid out for the kernels. Opaque points may take only opaque centres, which keeps
/// alpha 255 exact, unless there are none.
class CentreSet {
 public:
  explicit CentreSet(std::span<const Vec4> centres);

  [[nodiscard]] CentreView all() const { return view(all_, size()); }
  [[nodiscard]] CentreView for_opaque() const {
    return opaque_.empty() ? all() : view(opaque_, opaque_count_);
  }
  [[nodiscard]] std::size_t size() const { return centres_.size(); }
  [[nodiscard]] bool all_opaque() const { return opaque_count_ == size(); }
  [[nodiscard]] bool has_opaque() const { return opaque_count_ > 0; }
  Vec4 operator[](std::size_t index) const { return centres_[index]; }

 private:
  static CentreView view(const std::vector<float>& values, std::size_t count) {
    return {values.data(), static_cast<std::uint32_t>(count),
            static_cast<std::uint32_t>(padded(count))};
  }

  std::vector<Vec4> centres_;
  std::vector<float> all_;
  std::vector<float> opaque_;
  std::size_t opaque_count_ = 0;
};

/// Cuts the space of opaque colours into cells, and lists for each the few centres that can be
/// nearest in it. Lists are made on first use, so each thread needs its own grid. Searches are
/// exact: the cell size changes only their speed.
class CentreGrid {
 public:
  /// Lists are padded to a multiple of this.
  static constexpr std::uint32_t kListLanes = 8;

  /// `expected_points` keeps the grid from costing more than it saves.
  CentreGrid(const CentreSet& centres, std::size_t expected_points);

  [[nodiscard]] const CentreSet& centres() const { return *centres_; }

  struct List {
    std::uint32_t offset = 0;
    std::uint32_t stride = 0;
  };

  /// The candidates for an opaque point.
  List list_for(Vec4 point) {
    const Cell cell =
        __builtin_convertvector(lower(upper((point - origin_) * scale_, Vec4{}), last_), Cell);
    const List& list = fine_[(cell[0] * sides_[1] + cell[1]) * sides_[2] + cell[2]];
    if (list.stride == 0) [[unlikely]] {
      fill(cell);
    }
    return list;
  }

  /// Valid until the next list_for().
  [[nodiscard]] CentreView view(List list) const {
    return {&pool_[list.offset], list.stride, list.stride};
  }

 private:
  using Cell = std::int32_t __attribute__((vector_size(16)));

  void fill(Cell cell);
  [[nodiscard]] Box bounds(Cell first, int side) const;
  List store(CentreView list, std::uint32_t multiple);

  const CentreSet* centres_;
  Vec4 origin_{};
  float scale_ = 0;
  Vec4 last_{};
  std::array<int, 3> sides_{1, 1, 1};
  std::vector<List> fine_;
  std::vector<List> coarse_;
  std::vector<float> pool_;
  std::vector<float> room_;
};

}  // namespace palettize
