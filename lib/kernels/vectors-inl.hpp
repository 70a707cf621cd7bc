// Compiled once per target by kernels.cpp, so it has no include guard.
// Distances are sums of differences. Dot products would save a third of the work, and lose tight
// clusters that lie far apart.

HWY_BEFORE_NAMESPACE();
namespace palettize::HWY_NAMESPACE {

// A block is taken as four vectors at a time, which lie kMaxLanes points apart on every target.
constexpr std::size_t kQuarters = kBlockPoints / kMaxLanes;
using Quarters = std::array<Floats, kQuarters>;

template <class Step>
HWY_INLINE Quarters fold_axes(const float* block, const float* centre, std::size_t axes,
                              Step step) {
  Quarters totals;
  totals.fill(all(0));
  for (std::size_t axis = 0; axis < axes; ++axis, block += kBlockPoints) {
    for (std::size_t q = 0; q < kQuarters; ++q)
      totals[q] = step(totals[q], load(block + q * kMaxLanes) - all(centre[axis]), q);
  }
  return totals;
}

struct AddSquare {
  HWY_INLINE Floats operator()(Floats total, Floats gap, std::size_t /*quarter*/) const {
    return total + gap * gap;
  }
};
struct AddLength {
  HWY_INLINE Floats operator()(Floats total, Floats gap, std::size_t /*quarter*/) const {
    return total + hn::Abs(gap);
  }
};
struct KeepLongest {
  HWY_INLINE Floats operator()(Floats total, Floats gap, std::size_t /*quarter*/) const {
    return hn::Max(total, hn::Abs(gap));
  }
};
struct AddPower {
  const Quarters& longest;
  float power;
  HWY_INLINE Floats operator()(Floats total, Floats gap, std::size_t quarter) const {
    return total + power_of(hn::Abs(gap) / hn::Max(longest[quarter], all(kTiny)), power);
  }
};

template <int kPower>
HWY_INLINE Quarters distances_to(const float* block, const float* centre, std::size_t axes,
                                 float power) {
  if constexpr (kPower == 2) return fold_axes(block, centre, axes, AddSquare());
  if constexpr (kPower == 1) return fold_axes(block, centre, axes, AddLength());
  const Quarters longest = fold_axes(block, centre, axes, KeepLongest());
  Quarters totals = fold_axes(block, centre, axes, AddPower{longest, power});
  for (std::size_t q = 0; q < kQuarters; ++q)
    totals[q] = longest[q] * power_of(totals[q], 1 / power);
  return totals;
}

template <int kPower>
void assign_vectors_with(const CentreTable& centres, std::span<const std::int32_t> listed,
                         const float* block, float power, std::int32_t* labels, float* distances) {
  for (std::size_t i = 0; i < kMaxLanes; i += kLanes) {
    Quarters best;
    Quarters best_index;
    best.fill(all(HUGE_VALF));
    best_index.fill(all(0));
    for (const std::int32_t c : listed) {
      const Quarters found = distances_to<kPower>(block + i, centres.by_centre + c * centres.axes,
                                                  centres.axes, power);
      for (std::size_t q = 0; q < kQuarters; ++q) {
        const auto is_nearer = found[q] < best[q];
        best_index[q] =
            hn::IfThenElse(is_nearer, hn::BitCast(kFloats, hn::Set(kInts, c)), best_index[q]);
        best[q] = hn::IfThenElse(is_nearer, found[q], best[q]);
      }
    }
    for (std::size_t q = 0; q < kQuarters; ++q) {
      hn::StoreU(hn::BitCast(kInts, best_index[q]), kInts, labels + i + q * kMaxLanes);
      store(best[q], distances + i + q * kMaxLanes);
    }
  }
}

inline void assign_vectors(const CentreTable& centres, std::span<const std::int32_t> listed,
                           const float* block, float power, std::int32_t* labels,
                           float* distances) {
  (power == 2   ? assign_vectors_with<2>
   : power == 1 ? assign_vectors_with<1>
                : assign_vectors_with<0>)(centres, listed, block, power, labels, distances);
}

inline std::size_t prune_vectors(const CentreTable& centres, const float* low, const float* high,
                                 float* room, std::int32_t* kept) {
  constexpr float kRoundingSlack = 1.0001F;
  const std::size_t stride = padded(centres.count);
  for (std::size_t i = 0; i < centres.count; i += kLanes) {
    Floats total = all(0);
    for (std::size_t axis = 0; axis < centres.axes; ++axis)
      total = AddSquare()(
          total, load(centres.by_axis + axis * stride + i) - all((low[axis] + high[axis]) / 2), 0);
    store(total, room + i);
  }
  const float* rival =
      centres.by_centre + (std::min_element(room, room + centres.count) - room) * centres.axes;
  for (std::size_t i = 0; i < centres.count; i += kLanes) {
    Floats own = all(0);
    Floats other = all(0);
    for (std::size_t axis = 0; axis < centres.axes; ++axis) {
      const Floats value = load(centres.by_axis + axis * stride + i);
      const Floats corner =
          hn::IfThenElse(value > all(rival[axis]), all(high[axis]), all(low[axis]));
      own = AddSquare()(own, value - corner, 0);
      other = AddSquare()(other, all(rival[axis]) - corner, 0);
    }
    store(own - other * all(kRoundingSlack), room + i);
  }
  std::size_t count = 0;
  for (std::size_t i = 0; i < centres.count; ++i) {
    kept[count] = static_cast<std::int32_t>(i);
    count += room[i] > 0 ? 0 : 1;
  }
  return count;
}

inline void add_to_window(const float* block, const float* weights, std::span<const float> centre,
                          float squared_radius, float* sums) {
  for (std::size_t i = 0; i < kMaxLanes; i += kLanes) {
    Quarters inside = fold_axes(block + i, centre.data(), centre.size(), AddSquare());
    for (std::size_t q = 0; q < kQuarters; ++q)
      inside[q] =
          hn::IfThenElseZero(inside[q] <= all(squared_radius), load(weights + i + q * kMaxLanes));
    const Floats weight = (inside[0] + inside[1]) + (inside[2] + inside[3]);
    if (hn::AllTrue(kFloats, weight == all(0))) continue;
    float* sum = sums + i;
    store(load(sum) + weight, sum);
    for (std::size_t axis = 0; axis < centre.size(); ++axis) {
      Quarters pull;
      for (std::size_t q = 0; q < kQuarters; ++q)
        pull[q] =
            inside[q] * (load(block + axis * kBlockPoints + i + q * kMaxLanes) - all(centre[axis]));
      sum += kMaxLanes;
      store(load(sum) + ((pull[0] + pull[1]) + (pull[2] + pull[3])), sum);
    }
  }
}

}  // namespace palettize::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
