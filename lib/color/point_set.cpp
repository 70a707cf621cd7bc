#include "color/point_set.hpp"

#include <algorithm>
#include <bit>

#include "base/parallel.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

// Fewer groups than this are done before a second thread could join in.
constexpr std::size_t kGroupsPerTask = 4;

using Entries = std::span<const Histogram::Entry>;

// How many low bits of the curve position to ignore so that few enough runs of entries remain.
int bits_to_merge(Entries entries, std::size_t max_points) {
  if (entries.size() <= max_points) return -1;
  std::array<std::size_t, 33> gaps{};
  for (std::size_t i = 1; i < entries.size(); ++i) {
    ++gaps[std::bit_width(entries[i].curve_position ^ entries[i - 1].curve_position)];
  }
  int bits = 0;
  for (std::size_t runs = entries.size() - gaps[0]; runs > max_points;) runs -= gaps[++bits];
  return bits;
}

}  // namespace

PointSet::PointSet(const Histogram& histogram, const Space& space, std::size_t max_points) {
  const Entries entries = histogram.entries();
  const int merged_bits = bits_to_merge(entries, max_points);
  const std::size_t room = std::min(entries.size(), max_points) + 2 * kBlockPoints;
  for (auto& axis : axes_) axis.reserve(room);
  weights_.reserve(room);
  const auto translucent = std::partition_point(
      entries.begin(), entries.end(), [](const auto& entry) { return entry.color.a == kOpaque; });
  add_kind({entries.begin(), translucent}, space, merged_bits);
  add_kind({translucent, entries.end()}, space, merged_bits);
}

void PointSet::push(Vec4 point, float weight) {
  if (size() % kBlockPoints == 0) blocks_.push_back({point, point});
  blocks_.back().include(point);
  for (int axis = 0; axis < kAxes; ++axis) axes_[axis].push_back(point[axis]);
  weights_.push_back(weight);
}

void PointSet::add_kind(Entries entries, const Space& space, int merged_bits) {
  const std::size_t first_block = blocks_.size();
  std::array<Color, kBlockPoints> colors{};
  std::array<Vec4, kBlockPoints> points{};
  Vec4 mean{};
  double weight = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (i % kBlockPoints == 0) {
      const std::size_t count = std::min(kBlockPoints, entries.size() - i);
      for (std::size_t j = 0; j < count; ++j) colors[j] = entries[i + j].color;
      space.to_points(colors.data(), count, points.data());
    }
    weight += entries[i].weight;
    mean += (points[i % kBlockPoints] - mean) * static_cast<float>(entries[i].weight / weight);
    if (i + 1 == entries.size() ||
        static_cast<int>(std::bit_width(entries[i].curve_position ^
                                        entries[i + 1].curve_position)) > merged_bits) {
      push(mean, static_cast<float>(weight));
      mean = Vec4{};
      weight = 0;
    }
  }
  while (size() % kBlockPoints != 0) push((*this)[size() - 1], 0);

  for (std::size_t block = first_block; block < blocks_.size(); ++block) {
    if ((block - first_block) % kGroupBlocks == 0)
      groups_.push_back({blocks_[block], block, block});
    groups_.back().box.include(blocks_[block].low);
    groups_.back().box.include(blocks_[block].high);
    ++groups_.back().end_block;
  }
}

Vec4 PointSet::mean() const {
  Vec4 mean{};
  double total = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    total += weights_[i];
    mean += ((*this)[i] - mean) * static_cast<float>(weights_[i] / total);
  }
  return mean;
}

std::array<float, kBlockPoints> PointSet::squared_distances(std::size_t block, Vec4 point) const {
  std::array<float, kBlockPoints> squares{};
  const Planes own = planes(block * kBlockPoints);
  for (std::size_t i = 0; i < kBlockPoints; ++i) {
    const auto square = [&](int axis) {
      return (own[axis][i] - point[axis]) * (own[axis][i] - point[axis]);
    };
    squares[i] = (square(0) + square(1)) + (square(2) + square(3));
  }
  return squares;
}

Pull<Vec4> PointSet::pull(std::span<const std::uint32_t> blocks, Vec4 centre, float radius) const {
  const WindowSum inside =
      kernels().window_sum(planes(), weights_.data(), blocks, centre, radius * radius);
  Pull<Vec4> found{{}, inside.weight};
  for (int axis = 0; axis < kAxes && inside.weight > 0; ++axis)
    found.shift[axis] = static_cast<float>(inside.offset[axis] / inside.weight);
  return found;
}

void assign(const PointSet& points, std::span<const Vec4> centres, float power, Assignment& out) {
  out.labels.resize(points.size());
  out.distances.resize(points.size());
  const CentreSet set(centres);
  const Kernels& kernel = kernels();
  const auto groups = points.groups();
  parallel_workers(divide_up(groups.size(), kGroupsPerTask), [&](WorkQueue& queue) {
    const std::size_t room = prune_room(centres.size());
    std::vector<float> scratch(2 * room);
    while (const auto task = queue.next()) {
      const std::size_t first = *task * kGroupsPerTask;
      for (const auto& group :
           groups.subspan(first, std::min(kGroupsPerTask, groups.size() - first))) {
        const CentreView allowed = is_opaque(group.box.low) ? set.for_opaque() : set.all();
        const CentreView near_group = kernel.prune(allowed, group.box, power, scratch.data());
        for (std::size_t block = group.first_block; block < group.end_block; ++block) {
          const std::size_t at = block * kBlockPoints;
          kernel.assign(kernel.prune(near_group, points.blocks()[block], power, &scratch[room]),
                        points.planes(at), kBlockPoints, power, &out.labels[at],
                        &out.distances[at]);
        }
      }
    }
  });
}

}  // namespace palettize
