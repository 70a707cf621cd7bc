// Compiled once per target by kernels.cpp, so it has no include guard.

HWY_BEFORE_NAMESPACE();
namespace palettize::HWY_NAMESPACE {

inline float power_slope(const float* values, const float* weights, std::size_t count, float at,
                         float reach, float power) {
  LaneSum slope;
  for (std::size_t i = 0; i < count; i += kLanes) {
    const Floats offset = all(at) - load(values + i);
    Floats pull = load(weights + i);
    if (power != 1) {
      pull = pull * power_of(hn::Min(hn::Abs(offset) * all(1 / reach), all(1)), power - 1);
    }
    slope.add(i, hn::CopySign(pull, offset));
  }
  return slope.total();
}

inline WindowSum window_sum(const Planes& points, const float* weights,
                            std::span<const std::uint32_t> blocks, Vec4 centre,
                            float squared_radius) {
  std::array<LaneSum, kAxes> offsets;
  LaneSum weight;
  for (const std::uint32_t block : blocks) {
    for (std::size_t part = 0; part < kBlockPoints; part += kLanes) {
      const std::size_t i = block * kBlockPoints + part;
      const auto inside = squared_distances(kFloats, points, i, centre) <= all(squared_radius);
      const Floats w = hn::IfThenElseZero(inside, load(weights + i));
      weight.add(part, w);
      for (int axis = 0; axis < kAxes; ++axis) {
        offsets[axis].add(part, w * (load(points[axis] + i) - all(centre[axis])));
      }
    }
  }
  return {{offsets[0].total(), offsets[1].total(), offsets[2].total(), offsets[3].total()},
          weight.total()};
}

inline void count_inside(const Planes& points, std::span<const std::uint32_t> blocks, Vec4 centre,
                         float squared_radius, std::int32_t* counts) {
  for (const std::size_t block : blocks) {
    for (std::size_t i = block * kBlockPoints; i < (block + 1) * kBlockPoints; i += kLanes) {
      const auto inside = squared_distances(kFloats, points, i, centre) <= all(squared_radius);
      const Ints minus_one = hn::VecFromMask(kInts, hn::RebindMask(kInts, inside));
      hn::StoreU(hn::LoadU(kInts, counts + i) - minus_one, kInts, counts + i);
    }
  }
}

// A column of vectors at a time, whose sums fit 16 bits.
template <bool kHoles>
std::array<std::uint32_t, 6> sum_alike_with(const ShiftPlanes& image, cv::Rect area,
                                            std::array<int, 3> color, int squared_radius) {
  constexpr hn::CappedTag<std::uint16_t, ShiftPlanes::kLanes> kWords;
  constexpr int kStep = hn::MaxLanes(kWords);
  using Words = hn::Vec<decltype(kWords)>;
  std::array<std::uint32_t, 6> totals{};
  const Words limit = hn::Set(kWords, static_cast<std::uint16_t>(squared_radius));
  for (int x = 0; x < area.width; x += kStep) {
    Words count = hn::Zero(kWords);
    Words counts_so_far = count;
    std::array sums{count, count, count};
    std::size_t at = area.y * image.stride + area.x + x;
    for (int y = 0; y < area.height; ++y, at += image.stride) {
      std::array<Words, 3> levels;
      Words distance = kHoles ? hn::LoadU(kWords, image.planes[3] + at) : hn::Zero(kWords);
      for (int c = 0; c < 3; ++c) {
        levels[c] = hn::LoadU(kWords, image.planes[c] + at);
        const Words gap = levels[c] - hn::Set(kWords, static_cast<std::uint16_t>(color[c]));
        distance = c == 0 && !kHoles ? gap * gap : hn::SaturatedAdd(distance, gap * gap);
      }
      const auto is_far = distance > limit;
      count = count + hn::IfThenZeroElse(is_far, hn::Set(kWords, 1));
      counts_so_far = counts_so_far + count;
      for (int c = 0; c < 3; ++c) sums[c] = sums[c] + hn::IfThenZeroElse(is_far, levels[c]);
    }
    const Words columns = hn::Iota(kWords, static_cast<std::uint16_t>(x));
    const auto is_inside = columns < hn::Set(kWords, static_cast<std::uint16_t>(area.width));
    const Words rows =
        count * hn::Set(kWords, static_cast<std::uint16_t>(area.height)) - counts_so_far;
    const std::array parts{count, count * columns, rows, sums[0], sums[1], sums[2]};
    for (std::size_t i = 0; i < parts.size(); ++i) {
      std::array<std::uint16_t, kStep> words;
      hn::StoreU(hn::IfThenElseZero(is_inside, parts[i]), kWords, words.data());
      totals[i] += std::accumulate(words.begin(), words.end(), 0U);
    }
  }
  return totals;
}

inline std::array<std::uint32_t, 6> sum_alike(const ShiftPlanes& image, cv::Rect area,
                                              std::array<int, 3> color, int squared_radius) {
  return (image.has_holes ? sum_alike_with<true> : sum_alike_with<false>)(image, area, color,
                                                                          squared_radius);
}

// Left to the compiler, which finds each target's multiply-and-add of words.
inline std::uint64_t squared_difference(const Color* first, const Color* second,
                                        std::size_t count) {
  constexpr std::size_t kBytesBeforeOverflow = 1 << 15;
  const auto* a = reinterpret_cast<const std::uint8_t*>(first);
  const auto* b = reinterpret_cast<const std::uint8_t*>(second);
  const std::size_t size = count * sizeof(Color);
  std::uint64_t total = 0;
  for (std::size_t start = 0; start < size; start += kBytesBeforeOverflow) {
    const std::size_t end = std::min(start + kBytesBeforeOverflow, size);
    std::int32_t part = 0;
    for (std::size_t i = start; i < end; ++i) part += (a[i] - b[i]) * (a[i] - b[i]);
    total += part;
  }
  return total;
}

}  // namespace palettize::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
