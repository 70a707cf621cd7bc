#include "kernels/centre_grid.hpp"

#include <algorithm>
#include <cmath>

namespace palettize {
namespace {

// A fine cell's list is cut from that of a coarse cell, this many fine cells wide.
constexpr int kCoarseSide = 4;
// No working space or diffused error reaches this far. The outermost cells do.
constexpr float kBeyondAnyColor = 4096;
// Covers the rounding in the choice of a cell.
constexpr float kCellSlack = 0.01F;

constexpr std::size_t kMaxCells = 1 << 18;
constexpr std::size_t kCellsPerCentre = 96;
// A list is worth making if it saves measuring about this many distances.
constexpr std::size_t kDistancesPerCell = 4096;

std::vector<float> lay_out(std::span<const Vec4> centres, std::size_t count, bool only_opaque) {
  const std::size_t stride = padded(count);
  std::vector<float> values(kCentreRows * stride, kFarAway);
  std::size_t place = 0;
  for (std::size_t index = 0; index < centres.size(); ++index) {
    if (only_opaque && !is_opaque(centres[index])) continue;
    for (int axis = 0; axis < kAxes; ++axis) values[axis * stride + place] = centres[index][axis];
    values[kAxes * stride + place++] = static_cast<float>(index);
  }
  return values;
}

}  // namespace

CentreSet::CentreSet(std::span<const Vec4> centres)
    : centres_(centres.begin(), centres.end()),
      all_(lay_out(centres, centres.size(), false)),
      opaque_count_(std::count_if(centres.begin(), centres.end(), is_opaque)) {
  if (!all_opaque()) opaque_ = lay_out(centres, opaque_count_, true);
}

CentreGrid::CentreGrid(const CentreSet& centres, std::size_t expected_points)
    : centres_(&centres), room_(prune_room(centres.size())) {
  const CentreView opaque = centres.for_opaque();
  Box box{opaque.at(0), opaque.at(0)};
  for (std::size_t i = 1; i < opaque.count; ++i) box.include(opaque.at(i));

  const std::size_t cells =
      opaque.count <= 2 * kListLanes
          ? 1
          : std::min({kCellsPerCentre * opaque.count,
                      expected_points * opaque.count / kDistancesPerCell + 1, kMaxCells});
  if (cells > 1) {
    // The margin keeps most points out of the unbounded outer cells, whose lists are long.
    const Vec4 span = box.high - box.low;
    const Vec4 extent = span + (std::max({span[0], span[1], span[2]}) / 8 + 1);
    scale_ = std::cbrt(static_cast<float>(cells) / (extent[0] * extent[1] * extent[2]));
    origin_ = (box.low + box.high - extent) / 2;
    for (int axis = 0; axis < 3; ++axis) {
      sides_[axis] = static_cast<int>(extent[axis] * scale_) + 1;
      last_[axis] = static_cast<float>(sides_[axis] - 1);
    }
  }
  fine_.resize(static_cast<std::size_t>(sides_[0]) * sides_[1] * sides_[2]);
  coarse_.resize(static_cast<std::size_t>(divide_up(sides_[0], kCoarseSide)) *
                 divide_up(sides_[1], kCoarseSide) * divide_up(sides_[2], kCoarseSide));
  pool_.reserve(fine_.size() * kCentreRows * kListLanes);
}

Box CentreGrid::bounds(Cell first, int side) const {
  Box box{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto edge = [&](int cell) { return origin_[axis] + static_cast<float>(cell) / scale_; };
    const int end = first[axis] + side;
    box.low[axis] = first[axis] == 0 ? -kBeyondAnyColor : edge(first[axis]) - kCellSlack;
    box.high[axis] = end >= sides_[axis] ? kBeyondAnyColor : edge(end) + kCellSlack;
  }
  return box;
}

CentreGrid::List CentreGrid::store(CentreView list, std::uint32_t multiple) {
  const List stored{static_cast<std::uint32_t>(pool_.size()),
                    static_cast<std::uint32_t>(round_up(list.count, multiple))};
  for (int row = 0; row <= kAxes; ++row) {
    pool_.insert(pool_.end(), list.axis(row), list.axis(row) + stored.stride);
  }
  return stored;
}

void CentreGrid::fill(Cell cell) {
  const Cell parent = cell / kCoarseSide;
  List& coarse = coarse_[(parent[0] * divide_up(sides_[1], kCoarseSide) + parent[1]) *
                             divide_up(sides_[2], kCoarseSide) +
                         parent[2]];
  if (coarse.stride == 0) {
    const Box box = bounds(parent * kCoarseSide, kCoarseSide);
    coarse = store(kernels().prune(centres_->for_opaque(), box, 2, room_.data()), kMaxLanes);
  }
  fine_[(cell[0] * sides_[1] + cell[1]) * sides_[2] + cell[2]] =
      store(kernels().prune(view(coarse), bounds(cell, 1), 2, room_.data()), kListLanes);
}

}  // namespace palettize
