// Compiled once per target by kernels.cpp, so it has no include guard.

HWY_BEFORE_NAMESPACE();
namespace palettize::HWY_NAMESPACE {

// Each norm turns the differences along the four axes into a value that grows with distance.
struct SquaredEuclidean {
  template <class V>
  HWY_INLINE V operator()(V x, V y, V z, V a) const {
    return (x * x + y * y) + (z * z + a * a);
  }
};

struct Manhattan {
  HWY_INLINE Floats operator()(Floats x, Floats y, Floats z, Floats a) const {
    return (hn::Abs(x) + hn::Abs(y)) + (hn::Abs(z) + hn::Abs(a));
  }
};

struct Minkowski {
  float power;

  // Dividing by the largest difference keeps high powers from overflowing.
  HWY_NOINLINE Floats operator()(Floats x, Floats y, Floats z, Floats a) const {
    const Floats largest =
        hn::Max(hn::Max(hn::Abs(x), hn::Abs(y)), hn::Max(hn::Abs(z), hn::Abs(a)));
    const Floats scale = all(1) / hn::Max(largest, all(kTiny));
    const Floats total =
        (power_of(hn::Abs(x) * scale, power) + power_of(hn::Abs(y) * scale, power)) +
        (power_of(hn::Abs(z) * scale, power) + power_of(hn::Abs(a) * scale, power));
    return largest * power_of(total, 1 / power);
  }
};

// Without `kAlpha`, the point and the planes are all opaque.
template <bool kAlpha = true, class Tag>
HWY_INLINE hn::Vec<Tag> squared_distances(Tag tag, const Planes& planes, std::size_t i,
                                          Vec4 point) {
  const auto x = hn::LoadU(tag, planes[0] + i) - hn::Set(tag, point[0]);
  const auto y = hn::LoadU(tag, planes[1] + i) - hn::Set(tag, point[1]);
  const auto z = hn::LoadU(tag, planes[2] + i) - hn::Set(tag, point[2]);
  if constexpr (kAlpha)
    return SquaredEuclidean()(x, y, z, hn::LoadU(tag, planes[3] + i) - hn::Set(tag, point[3]));
  return (x * x + y * y) + z * z;
}

// The place in the list of the first of the centres nearest to one point.
template <bool kAlpha = true, class Tag>
HWY_INLINE std::size_t nearest_place(Tag tag, CentreView centres, Vec4 point) {
  constexpr std::size_t kStep = hn::MaxLanes(Tag());
  const Planes planes{centres.axis(0), centres.axis(1), centres.axis(2), centres.axis(3)};
  auto best = squared_distances<kAlpha>(tag, planes, 0, point);
  if (centres.count <= kStep) {
    return hn::FindKnownFirstTrue(tag, hn::Eq(best, hn::MinOfLanes(tag, best)));
  }
  auto places = hn::Iota(tag, 0);
  auto best_places = places;
  for (std::size_t i = kStep; i < centres.count; i += kStep) {
    const auto distances = squared_distances<kAlpha>(tag, planes, i, point);
    places = places + hn::Set(tag, kStep);
    best_places = hn::IfThenElse(distances < best, places, best_places);
    best = hn::Min(best, distances);
  }
  const auto tied = hn::Eq(best, hn::MinOfLanes(tag, best));
  const auto first = hn::MinOfLanes(tag, hn::IfThenElse(tied, best_places, hn::Set(tag, kFarAway)));
  return static_cast<std::uint32_t>(hn::GetLane(first));
}

HWY_INLINE std::int32_t nearest_index(const CentreGrid& grid, CentreGrid::List list, Vec4 point) {
  if (!is_opaque(point) || !grid.centres().has_opaque()) [[unlikely]] {
    return static_cast<std::int32_t>(nearest_place(kFloats, grid.centres().all(), point));
  }
  const CentreView near = grid.view(list);
  const std::size_t place =
      nearest_place<false>(hn::CappedTag<float, CentreGrid::kListLanes>(), near, point);
  return static_cast<std::int32_t>(near.indices()[place]);
}

HWY_INLINE std::int32_t nearest_index(CentreGrid& grid, Vec4 point) {
  return nearest_index(grid, grid.list_for(point), point);
}

inline void look_up(CentreGrid& grid, const Vec4* points, std::size_t count, std::int32_t* labels) {
  for (std::size_t i = 0; i < count; ++i) labels[i] = nearest_index(grid, points[i]);
}

// The filter of Kanungo et al., "An Efficient k-Means Clustering Algorithm" (2002): drop a centre
// if a rival is nearer even at the corner of the box that favours it most.
template <class Norm>
CentreView prune_with(Norm norm, CentreView centres, const Box& box, float* room) {
  constexpr float kRoundingSlack = 1.0001F;
  // The unbounded sides of a box would drag its middle away from where the points are.
  constexpr float kGamutReach = 256;
  const Vec4 middle = (upper(box.low, lower(box.high, splat(-kGamutReach))) +
                       lower(box.high, upper(box.low, splat(kGamutReach)))) /
                      2;
  const Vec4 rival = centres.at(nearest_place(kFloats, centres, middle));
  const std::size_t stride = padded(centres.count) + kMaxLanes;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < centres.count; i += kLanes) {
    std::array<Floats, kAxes> own;
    std::array<Floats, kAxes> other;
    for (int axis = 0; axis < kAxes; ++axis) {
      const Floats value = load(centres.axis(axis) + i);
      const Floats corner =
          hn::IfThenElse(value > all(rival[axis]), all(box.high[axis]), all(box.low[axis]));
      own[axis] = value - corner;
      other[axis] = all(rival[axis]) - corner;
    }
    const auto keep = norm(own[0], own[1], own[2], own[3]) <=
                      norm(other[0], other[1], other[2], other[3]) * all(kRoundingSlack);
    if (hn::AllFalse(kFloats, keep)) continue;
    for (int row = 0; row <= kAxes; ++row) {
      store(hn::Compress(load(centres.axis(row) + i), keep), room + row * stride + kept);
    }
    kept += hn::CountTrue(kFloats, keep);
  }
  for (int row = 0; row <= kAxes; ++row) {
    std::fill_n(room + row * stride + kept, kMaxLanes, kFarAway);
  }
  return {room, static_cast<std::uint32_t>(kept), static_cast<std::uint32_t>(stride)};
}

inline CentreView prune(CentreView centres, const Box& box, float power, float* room) {
  if (power == 2) return prune_with(SquaredEuclidean(), centres, box, room);
  if (power == 1) return prune_with(Manhattan(), centres, box, room);
  return prune_with(Minkowski{power}, centres, box, room);
}

template <class Norm>
void assign_with(Norm norm, CentreView centres, const Planes& points, std::size_t count,
                 std::int32_t* labels, float* distances) {
  for (std::size_t i = 0; i < count; i += kLanes) {
    const Floats x = load(points[0] + i);
    const Floats y = load(points[1] + i);
    const Floats z = load(points[2] + i);
    const Floats a = load(points[3] + i);
    Floats best = all(std::numeric_limits<float>::max());
    Floats best_index = all(0);
    for (std::size_t c = 0; c < centres.count; ++c) {
      const Floats distance = norm(x - all(centres.axis(0)[c]), y - all(centres.axis(1)[c]),
                                   z - all(centres.axis(2)[c]), a - all(centres.axis(3)[c]));
      best_index = hn::IfThenElse(distance < best, all(centres.indices()[c]), best_index);
      best = hn::Min(best, distance);
    }
    hn::StoreU(hn::ConvertTo(kInts, best_index), kInts, labels + i);
    store(best, distances + i);
  }
}

inline void assign(CentreView centres, const Planes& points, std::size_t count, float power,
                   std::int32_t* labels, float* distances) {
  if (power == 2) return assign_with(SquaredEuclidean(), centres, points, count, labels, distances);
  if (power == 1) return assign_with(Manhattan(), centres, points, count, labels, distances);
  assign_with(Minkowski{power}, centres, points, count, labels, distances);
}

// Each pixel waits for the one before it. Taking the rows together, each two pixels behind the
// one above, gives independent searches, and doing them stage by stage lets them overlap.
inline void diffuse(CentreGrid& grid, const DiffusionRows& shared) {
  constexpr int kLag = 2;
  const DiffusionRows rows = shared;  // A copy cannot alias the output.
  const CentreSet& centres = grid.centres();
  std::array<std::size_t, kMaxDiffusionRows> places{};
  std::array<CentreGrid::List, kMaxDiffusionRows> lists{};
  std::array<Vec4, kMaxDiffusionRows> targets{};
  Vec4 plain_point = splat(kFarAway);
  std::int32_t plain_label = 0;
  for (int step = 0; step < rows.width + kLag * (rows.count - 1); ++step) {
    std::size_t count = 0;
    const int last = std::min(rows.count - 1, step / kLag);
    for (int row = std::max(0, (step - rows.width + kLag) / kLag); row <= last; ++row) {
      const std::size_t at = row * rows.stride + (step - kLag * row);
      Vec4* point = rows.points + at;
      if (rows.gains[at][0] == 0) {
        if (!same_bits(*point, plain_point))
          plain_label = nearest_index(grid, plain_point = *point);
        rows.labels[at] = plain_label;
        *point = Vec4{};
        continue;
      }
      const Vec4 incoming = error_from_above(point - rows.stride) + point[-1] * kFromLeft;
      targets[count] = *point + incoming * rows.gains[at];
      places[count++] = at;
    }
    for (std::size_t i = 0; i < count; ++i) lists[i] = grid.list_for(targets[i]);
    for (std::size_t i = 0; i < count; ++i)
      rows.labels[places[i]] = nearest_index(grid, lists[i], targets[i]);
    for (std::size_t i = 0; i < count; ++i) {
      const Vec4 error = targets[i] - centres[rows.labels[places[i]]];
      rows.points[places[i]] = lower(upper(error, -rows.error_limit), rows.error_limit);
      if (rows.boosts != nullptr) rows.points[places[i]] *= rows.boosts[places[i]];
    }
  }
}

}  // namespace palettize::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
