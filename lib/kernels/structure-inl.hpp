// Compiled once per target by kernels.cpp, so it has no include guard.

HWY_BEFORE_NAMESPACE();
namespace palettize::HWY_NAMESPACE {

inline void to_light(const SpaceTransform& transform, const Color* colors, std::size_t count,
                     const std::array<float*, 3>& rgb) {
  const std::array<const float*, 3> tables = transform.light;
  Triple light{all(0), all(0), all(0)};
  for (std::size_t i = 0; i < count; i += kLanes) {
    if (i == 0 || !hn::AllTrue(kInts, load_colors(colors + i) == load_colors(colors + i - kLanes)))
      light = linear_light(load_colors(colors + i), tables);
    store(light.x, rgb[0] + i);
    store(light.y, rgb[1] + i);
    store(light.z, rgb[2] + i);
  }
}

inline void light_to_axes(const SpaceTransform& shared, const std::array<float*, 3>& rgb,
                          std::size_t count, const std::array<float*, 3>& axes) {
  const SpaceTransform transform = shared;  // A copy cannot alias the output.
  Triple last{all(-1), all(-1), all(-1)};
  Triple value = last;
  for (std::size_t i = 0; i < count; i += kLanes) {
    const Triple light{load(rgb[0] + i), load(rgb[1] + i), load(rgb[2] + i)};
    if (!hn::AllTrue(kFloats,
                     hn::And(hn::And(light.x == last.x, light.y == last.y), light.z == last.z)))
      value = to_axes(transform, cone_responses(transform, light));
    last = light;
    store(value.x, axes[0] + i);
    store(value.y, axes[1] + i);
    store(value.z, axes[2] + i);
  }
  for (float* axis : axes) std::fill(axis + count, axis + padded(count), 0.0F);
}

// A Gaussian of sigma 1.5, from the middle outwards.
constexpr std::array<float, kBlurRadius + 1> kGaussian{0.26656F, 0.21344F, 0.10959F, 0.03607F,
                                                       0.00762F};

HWY_INLINE Floats blur_across(const float* middle) {
  Floats total = load(middle) * all(kGaussian[0]);
  for (int tap = 1; tap <= kBlurRadius; ++tap)
    total = total + (load(middle - tap) + load(middle + tap)) * all(kGaussian[tap]);
  return total;
}

// Whether the planes agree over all the rows that the blur reads, for kMaxLanes columns.
HWY_INLINE bool columns_agree(const float* first, const float* second, std::size_t stride) {
  for (int tap = -kBlurRadius; tap <= kBlurRadius; ++tap) {
    const std::ptrdiff_t row = tap * static_cast<std::ptrdiff_t>(stride);
    for (std::size_t i = 0; i < kMaxLanes; i += kLanes) {
      if (!hn::AllTrue(kFloats, load(first + row + i) == load(second + row + i))) return false;
    }
  }
  return true;
}

inline std::array<float, kErrorSums> structure_errors(const float* first, const float* second,
                                                      std::size_t stride, std::size_t count,
                                                      bool wraps, float* scratch) {
  // Solid areas come out exact, and have no errors to sum. Chunks are counted from 2.
  const std::size_t chunks = stride / kMaxLanes;
  float* differs = scratch + structure_room(count) - (chunks + 4);
  for (std::size_t i = 0; i < chunks; ++i)
    differs[i + 2] =
        !wraps && columns_agree(first + i * kMaxLanes, second + i * kMaxLanes, stride) ? 0 : 1;
  const auto is_within = [&](std::size_t reach, std::size_t i) {
    const float* chunk = differs + i / kMaxLanes + 2;
    return *chunk != 0 ||
           std::any_of(chunk - reach, chunk + reach + 1, [](float flag) { return flag != 0; });
  };

  // Blurred down the columns: a, b, a * a + b * b, and (a - b) squared.
  std::array<float*, 4> blurred{};
  for (std::size_t i = 0; i < blurred.size(); ++i)
    blurred[i] = scratch + kMaxLanes + i * (stride + kMaxLanes);
  for (std::size_t i = 0; i < stride; i += kLanes) {
    if (!is_within(2, i)) continue;
    std::array<Floats, 4> totals{all(0), all(0), all(0), all(0)};
    for (int tap = -kBlurRadius; tap <= kBlurRadius; ++tap) {
      const std::ptrdiff_t at =
          tap * static_cast<std::ptrdiff_t>(stride) + static_cast<std::ptrdiff_t>(i);
      const Floats a = load(first + at);
      const Floats b = load(second + at);
      const std::array values{a, b, a * a + b * b, (a - b) * (a - b)};
      for (std::size_t v = 0; v < values.size(); ++v)
        totals[v] = totals[v] + values[v] * all(kGaussian[std::abs(tap)]);
    }
    for (std::size_t v = 0; v < totals.size(); ++v) store(totals[v], blurred[v] + i);
  }
  for (std::size_t i = 0; wraps && i < kBlurRadius; ++i) {
    for (float* row : blurred) {
      row[count + i] = row[i];
      *(row - 1 - i) = *(row + count - 1 - i);
    }
  }

  std::array<LaneSum, kErrorSums> sums;
  for (std::size_t i = 0; i < count; i += kLanes) {
    if (!is_within(1, i)) continue;
    const Floats a = blur_across(blurred[0] + i);
    const Floats b = blur_across(blurred[1] + i);
    const Floats shift = (a - b) * (a - b);
    const Floats contrast = blur_across(blurred[2] + i) - (a * a + b * b) + all(kMaskingFloor);
    const Floats structure =
        all(1) - (all(1) - shift) * (all(1) - (blur_across(blurred[3] + i) - shift) / contrast);
    const Floats edges =
        (all(1) + hn::Abs(load(second + i) - b)) / (all(1) + hn::Abs(load(first + i) - a)) - all(1);
    const std::array maps{structure, edges, hn::Neg(edges)};
    for (std::size_t m = 0; m < maps.size(); ++m) {
      const Floats error =
          hn::IfThenElseZero(hn::FirstN(kFloats, count - i), hn::Max(maps[m], all(0)));
      sums[m].add(i, error);
      sums[m + maps.size()].add(i, (error * error) * (error * error));
    }
  }
  std::array<float, kErrorSums> totals{};
  for (std::size_t i = 0; i < kErrorSums; ++i) totals[i] = sums[i].total();
  return totals;
}

}  // namespace palettize::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
