#include "color/vector_set.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"

namespace palettize {
namespace {

struct Keyed {
  float key;
  VectorSet::Member member;
};

// Halves the points across the axis on which a few of them spread most, down to blocks.
template <class T>
void sort_as_tree(const cv::Mat& rows, std::span<Keyed> points) {
  constexpr std::size_t kProbes = 16;
  constexpr std::size_t kWorthAThread = 1 << 12;
  if (points.size() <= kBlockPoints) return;
  const auto row_of = [&](const Keyed& point) {
    return rows.ptr<T>(static_cast<int>(point.member.row));
  };
  const T* first = row_of(points[0]);
  std::vector<double> spreads(rows.cols);
  for (std::size_t probe = 1; probe < kProbes; ++probe) {
    const T* a = row_of(points[points.size() * probe / kProbes]);
    const T* b = row_of(points[points.size() * (probe - 1) / kProbes]);
    for (int axis = 0; axis < rows.cols; ++axis)
      spreads[axis] += std::abs(static_cast<double>(a[axis]) - b[axis]);
  }
  const auto axis = std::ranges::max_element(spreads) - spreads.begin();
  for (Keyed& point : points)
    point.key = static_cast<float>(static_cast<double>(row_of(point)[axis]) - first[axis]);
  const std::size_t half = std::bit_floor(points.size() - 1);
  std::nth_element(points.begin(), points.begin() + static_cast<std::ptrdiff_t>(half), points.end(),
                   [](const Keyed& a, const Keyed& b) { return a.key < b.key; });
  const std::array parts{points.first(half), points.subspan(half)};
  if (points.size() >= kWorthAThread)
    return parallel_for(2, [&](std::size_t i) { sort_as_tree<T>(rows, parts[i]); });
  for (const std::span<Keyed> part : parts) sort_as_tree<T>(rows, part);
}

template <class T>
void check_all_finite(const cv::Mat& rows, std::span<const VectorSet::Member> members) {
  for (const VectorSet::Member& member : members) {
    const auto row = static_cast<int>(member.row);
    if (!std::all_of(rows.ptr<T>(row), rows.ptr<T>(row) + rows.cols,
                     [](T value) { return std::isfinite(value); }))
      check_finite(rows, row);
  }
}

VectorBox bounds_of(const float* block, int axes) {
  VectorBox box{Vector(axes), Vector(axes)};
  for (int axis = 0; axis < axes; ++axis, block += kBlockPoints) {
    Vec4 low = splat(HUGE_VALF);
    Vec4 high = -low;
    for (std::size_t i = 0; i < kBlockPoints; i += 4) {
      const Vec4 four{block[i], block[i + 1], block[i + 2], block[i + 3]};
      low = lower(low, four);
      high = upper(high, four);
    }
    box.low[axis] = std::min({low[0], low[1], low[2], low[3]});
    box.high[axis] = std::max({high[0], high[1], high[2], high[3]});
  }
  return box;
}

}  // namespace

float VectorBox::squared_gap(const Vector& from, const Vector& to) const {
  float total = 0;
  for (std::size_t axis = 0; axis < low.size(); ++axis) {
    const float gap = std::max(std::max(low[axis] - to[axis], from[axis] - high[axis]), 0.0F);
    total += gap * gap;
  }
  return total;
}

float VectorBox::squared_span(const VectorBox& other) const {
  float total = 0;
  for (std::size_t axis = 0; axis < low.size(); ++axis) {
    const float span = std::max(high[axis] - other.low[axis], other.high[axis] - low[axis]);
    total += span * span;
  }
  return total;
}

VectorCentres::VectorCentres(std::span<const Vector> centres)
    : by_axis_(padded(centres.size()) * centres[0].size()), all_(centres.size()) {
  std::iota(all_.begin(), all_.end(), 0);
  for (std::size_t c = 0; c < centres.size(); ++c) {
    for (std::size_t axis = 0; axis < centres[c].size(); ++axis)
      by_axis_[axis * padded(centres.size()) + c] = by_centre_.emplace_back(centres[c][axis]);
  }
}

// NOLINTBEGIN(*.NewDeleteLeaks): the analyser does not follow std::valarray's destructor.
VectorSet::VectorSet(const cv::Mat& rows, const Scaling& scaling, std::span<const Member> members)
    : origin_(scaling.to_points(cv::Mat(1, rows.cols, CV_64FC1, cv::Scalar(0)))[0]),
      values_(round_up(members.size(), kBlockPoints) * rows.cols),
      blocks_(divide_up(members.size(), kBlockPoints)) {
  std::vector<Keyed> order(members.size());
  std::ranges::transform(members, order.begin(), [](Member member) { return Keyed{0, member}; });
  with_element_type(rows, [&]<class T>(T) {
    check_all_finite<T>(rows, members);
    sort_as_tree<T>(rows, order);
  });
  for (const Keyed& point : order) {
    rows_.push_back(point.member.row);
    weights_.push_back(point.member.weight);
  }
  weights_.resize(blocks_.size() * kBlockPoints);
  groups_.resize(divide_up(blocks_.size(), kGroupBlocks));
  parallel_for(groups_.size(), [&](std::size_t g) {
    Group& group = groups_[g];
    group = {{Vector(HUGE_VALF, axes()), Vector(-HUGE_VALF, axes())},
             g * kGroupBlocks,
             std::min((g + 1) * kGroupBlocks, blocks_.size())};
    for (std::size_t b = group.first_block; b < group.end_block; ++b) {
      float* values = &values_[b * kBlockPoints * axes()];
      scaling.to_block(rows, std::span(rows_).subspan(b * kBlockPoints), values);
      blocks_[b] = bounds_of(values, axes());
      for (int axis = 0; axis < axes(); ++axis) {
        group.box.low[axis] = std::min(group.box.low[axis], blocks_[b].low[axis]);
        group.box.high[axis] = std::max(group.box.high[axis], blocks_[b].high[axis]);
      }
    }
    if (!std::isfinite(group.box.squared_span(group.box)))
      throw UsageError("some values are too far from the others to be measured");
  });
}

Vector VectorSet::operator[](std::size_t point) const {
  Vector values = zero();
  for (int axis = 0; axis < axes(); ++axis) values[axis] = value(point, axis);
  return values;
}

Vector VectorSet::mean() const {
  const double weight = std::accumulate(weights_.begin(), weights_.end(), 0.0);
  std::vector<double> moments(axes());
  for (std::size_t i = 0; i < size(); ++i) {
    for (int axis = 0; axis < axes(); ++axis)
      moments[axis] += static_cast<double>(weights_[i]) * value(i, axis);
  }
  Vector middle = zero();
  for (int axis = 0; axis < axes(); ++axis)
    middle[axis] = static_cast<float>(moments[axis] / weight);
  return middle;
}

std::array<float, kBlockPoints> VectorSet::squared_distances(std::size_t index,
                                                             const Vector& point) const {
  std::array<float, kBlockPoints> squares{};
  std::array<std::int32_t, kBlockPoints> labels{};
  kernels().assign_vectors({&point[0], nullptr, 1, point.size()}, std::array{0}, block(index), 2,
                           labels.data(), squares.data());
  return squares;
}

Pull<Vector> VectorSet::pull(std::span<const std::uint32_t> blocks, const Vector& centre,
                             float radius) const {
  std::vector<float> sums((axes() + 1) * kMaxLanes);
  const Kernels& kernel = kernels();
  for (const std::size_t index : blocks)
    kernel.add_to_window(block(index), &weights_[index * kBlockPoints], {&centre[0], centre.size()},
                         radius * radius, sums.data());
  const auto total = [&](std::size_t row) {
    return std::accumulate(&sums[row * kMaxLanes], &sums[row * kMaxLanes] + kMaxLanes, 0.0);
  };
  Pull<Vector> found{zero(), total(0)};
  for (int axis = 0; axis < axes() && found.weight > 0; ++axis)
    found.shift[axis] = static_cast<float>(total(axis + 1) / found.weight);
  return found;
}
// NOLINTEND(*.NewDeleteLeaks)

void VectorSet::count_inside(std::span<const std::uint32_t> blocks, const Vector& centre,
                             float radius, std::int32_t* counts) const {
  for (const std::size_t index : blocks) {
    std::int32_t* count = counts + index * kBlockPoints;
    for (const float square : squared_distances(index, centre))
      *count++ += square <= radius * radius ? 1 : 0;
  }
}

void assign(const VectorSet& points, std::span<const Vector> centres, float power,
            Assignment& out) {
  out.labels.resize(points.size());
  out.distances.resize(points.size());
  const VectorCentres laid_out(centres);
  const CentreTable table = laid_out.table();
  const Kernels& kernel = kernels();
  parallel_workers(points.groups().size(), [&](WorkQueue& queue) {
    std::vector<float> room(padded(centres.size()));
    std::vector<std::int32_t> kept(laid_out.all().begin(), laid_out.all().end());
    while (const auto task = queue.next()) {
      const VectorSet::Group& group = points.groups()[*task];
      for (std::size_t b = group.first_block; b < group.end_block; ++b) {
        const VectorBox& box = points.blocks()[b];
        const std::size_t count =
            power == 2
                ? kernel.prune_vectors(table, &box.low[0], &box.high[0], room.data(), kept.data())
                : kept.size();
        kernel.assign_vectors(table, std::span(kept).first(count), points.block(b), power,
                              &out.labels[b * kBlockPoints], &out.distances[b * kBlockPoints]);
      }
    }
  });
}

}  // namespace palettize
