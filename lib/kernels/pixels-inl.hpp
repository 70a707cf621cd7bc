// Compiled once per target by kernels.cpp, so it has no include guard.

HWY_BEFORE_NAMESPACE();
namespace palettize::HWY_NAMESPACE {

template <class Tag>
HWY_INLINE void unpack_vector(Tag tag, const std::uint8_t* in, int channels, bool rgb, Color* out) {
  auto first = hn::Zero(tag);
  auto green = first;
  auto third = first;
  auto alpha = hn::Set(tag, 255);
  if (channels == 3) {
    hn::LoadInterleaved3(tag, in, first, green, third);
  } else if (channels == 4) {
    hn::LoadInterleaved4(tag, in, first, green, third, alpha);
    const auto invisible = hn::Eq(alpha, hn::Zero(tag));
    first = hn::IfThenZeroElse(invisible, first);
    green = hn::IfThenZeroElse(invisible, green);
    third = hn::IfThenZeroElse(invisible, third);
  } else {
    first = green = third = hn::LoadU(tag, in);
  }
  hn::StoreInterleaved4(rgb ? third : first, green, rgb ? first : third, alpha, tag, &out->b);
}

inline void unpack(const std::uint8_t* pixels, int channels, bool rgb, std::size_t count,
                   Color* out) {
  constexpr hn::CappedTag<std::uint8_t, 32> kWide;
  constexpr std::size_t kStep = hn::MaxLanes(kWide);
  if (count < kStep) {
    for (std::size_t i = 0; i < count; ++i) {
      unpack_vector(hn::CappedTag<std::uint8_t, 1>(), pixels + i * channels, channels, rgb,
                    out + i);
    }
    return;
  }
  for (std::size_t i = 0; i < count; i += kStep) {
    const std::size_t at = std::min(i, count - kStep);  // The last vector overlaps the one before.
    unpack_vector(kWide, pixels + at * channels, channels, rgb, out + at);
  }
}

inline void swap_red_blue(std::uint8_t* pixels, int channels, std::size_t count) {
  constexpr hn::CappedTag<std::uint8_t, 32> kWide;
  constexpr std::size_t kStep = hn::MaxLanes(kWide);
  for (; count >= kStep; count -= kStep, pixels += kStep * channels) {
    std::array<hn::Vec<decltype(kWide)>, 4> v;
    if (channels == 3) {
      hn::LoadInterleaved3(kWide, pixels, v[0], v[1], v[2]);
      hn::StoreInterleaved3(v[2], v[1], v[0], kWide, pixels);
    } else {
      hn::LoadInterleaved4(kWide, pixels, v[0], v[1], v[2], v[3]);
      hn::StoreInterleaved4(v[2], v[1], v[0], v[3], kWide, pixels);
    }
  }
  for (; count > 0; --count, pixels += channels) std::swap(pixels[0], pixels[2]);
}

template <class V>
HWY_INLINE V paeth_of(V left, V above, V corner) {
  const V low = hn::Min(left, above);
  const V high = hn::Max(left, above);
  const V pivot = (corner + corner + corner - above) - left;
  return hn::IfThenElse(pivot > low, hn::IfThenElse(pivot < high, corner, low), high);
}

// Each pixel depends on the last, so the vector holds one pixel's channels.
inline std::size_t unfilter_paeth(std::uint8_t* row, const std::uint8_t* above, std::size_t begin,
                                  std::size_t end, std::size_t step) {
  constexpr hn::CappedTag<std::int16_t, 4> kWords;
  constexpr hn::Rebind<std::uint8_t, decltype(kWords)> kBytes;
  if (end - begin < 2 * step) return begin;
  // Four bytes are loaded and stored at a time, which must not reach past the end.
  const std::size_t last = end - step;
  const std::uint8_t kept = row[last];
  for (std::size_t first = begin; first < begin + step; first += hn::MaxLanes(kWords)) {
    auto left = hn::Zero(kWords);
    auto corner = left;
    if (begin > 0) {
      left = hn::PromoteTo(kWords, hn::LoadU(kBytes, row + first - step));
      corner = hn::PromoteTo(kWords, hn::LoadU(kBytes, above + first - step));
    }
    auto next = hn::LoadU(kBytes, row + first);
    for (std::size_t x = first; x < last; x += step) {
      const auto up = hn::PromoteTo(kWords, hn::LoadU(kBytes, above + x));
      const auto residual = hn::PromoteTo(kWords, next);
      // Loaded before the store below, whose fourth byte may overlap it.
      if (x + step < last) next = hn::LoadU(kBytes, row + x + step);
      left = hn::And(residual + paeth_of(left, up, corner), hn::Set(kWords, 0xFF));
      corner = up;
      hn::StoreU(hn::DemoteTo(kBytes, left), kBytes, row + x);
    }
  }
  row[last] = kept;
  return last;
}

HWY_INLINE Ints load_colors(const Color* colors) {
  return hn::LoadU(kInts, reinterpret_cast<const std::int32_t*>(colors));
}

template <int kByte>
HWY_INLINE Ints channel(Ints colors) {
  return hn::And(hn::ShiftRight<8 * kByte>(colors), hn::Set(kInts, 0xFF));
}

// Whether the next kMaxLanes columns are all `color`.
HWY_INLINE bool are_all(Color color, const Color* rows, std::size_t stride) {
  const Ints wanted = hn::Set(kInts, std::bit_cast<std::int32_t>(color));
  for (std::size_t y = 0; y < kSummaryBlock; ++y) {
    for (std::size_t x = 0; x < kMaxLanes; x += kLanes) {
      if (!hn::AllTrue(kInts, load_colors(rows + y * stride + x) == wanted)) return false;
    }
  }
  return true;
}

inline void summarise_blocks(const Color* rows, std::size_t stride, std::size_t count,
                             BlockSummary* out) {
  constexpr std::size_t kBlocksPerStep = kMaxLanes / kSummaryBlock;
  std::array<std::int32_t, kMaxLanes> sums{};
  std::array<std::int32_t, kMaxLanes> squares{};
  std::array<std::int32_t, kMaxLanes> downs{};
  std::array<std::int32_t, kMaxLanes> changes{};
  constexpr std::array kSlope{-3, -1, 1, 3};
  const Ints grey = hn::Set(kInts, 128);
  for (std::size_t block = 0; block < count; block += kBlocksPerStep, rows += kMaxLanes) {
    if (block > 0 && out[block - 1].flat && are_all(out[block - 1].first, rows, stride)) {
      std::fill_n(out + block, std::min(kBlocksPerStep, count - block), out[block - 1]);
      continue;
    }
    for (std::size_t x = 0; x < kMaxLanes; x += kLanes) {
      const Ints top = load_colors(rows + x);
      Ints total = hn::Zero(kInts);
      Ints total_squares = total;
      Ints down = total;
      Ints changed = total;
      for (std::size_t y = 0; y < kSummaryBlock; ++y) {
        const Ints colors = load_colors(rows + y * stride + x);
        // (2R + 5G + B) / 8 is near enough to luma.
        const Ints luma =
            hn::ShiftRight<3>(hn::ShiftLeft<1>(channel<2>(colors)) +
                              channel<1>(colors) * hn::Set(kInts, 5) + channel<0>(colors));
        const Ints alpha = channel<3>(colors);
        const Ints level =
            grey + hn::ShiftRight<8>((luma - grey) * (alpha + hn::ShiftRight<7>(alpha)));
        down = down + level * hn::Set(kInts, kSlope[y]);
        total = total + level;
        total_squares = total_squares + level * level;
        changed = hn::Or(changed, hn::Xor(colors, top));
      }
      hn::StoreU(total, kInts, &sums[x]);
      hn::StoreU(total_squares, kInts, &squares[x]);
      hn::StoreU(down, kInts, &downs[x]);
      hn::StoreU(changed, kInts, &changes[x]);
    }
    for (std::size_t i = 0; i < std::min(kBlocksPerStep, count - block); ++i) {
      const Color first = rows[i * kSummaryBlock];
      std::int32_t total = 0;
      std::int32_t total_squares = 0;
      std::int32_t across = 0;
      std::int32_t down = 0;
      std::uint32_t changed = 0;
      for (std::size_t x = i * kSummaryBlock; x < (i + 1) * kSummaryBlock; ++x) {
        total += sums[x];
        across += sums[x] * kSlope[x % kSummaryBlock];
        down += downs[x];
        total_squares += squares[x];
        changed |= changes[x] |
                   (std::bit_cast<std::uint32_t>(rows[x]) ^ std::bit_cast<std::uint32_t>(first));
      }
      out[block + i] = {first,
                        total_squares,
                        static_cast<std::int16_t>(total),
                        static_cast<std::int16_t>(across),
                        static_cast<std::int16_t>(down),
                        changed == 0};
    }
  }
}

struct Triple {
  Floats x;
  Floats y;
  Floats z;
};

HWY_INLINE Floats dot(const float* row, const Triple& v) {
  return all(row[0]) * v.x + all(row[1]) * v.y + all(row[2]) * v.z;
}

HWY_INLINE Floats cone_response(const SpaceTransform& transform, const float* row,
                                const Triple& linear) {
  const Floats light = dot(row, linear) + all(transform.bias);
  const Floats root = cube_root(light);
  if (transform.toe == 0) return root;
  // The tangent at the toe.
  const Floats knee = cube_root(all(transform.toe));
  const Floats line = knee * (light * all(1 / (3 * transform.toe)) + all(2.0F / 3));
  return hn::IfThenElse(light < all(transform.toe), line, root);
}

HWY_INLINE Triple cone_responses(const SpaceTransform& transform, const Triple& linear) {
  const float* rows = transform.to_cones.data();
  return {cone_response(transform, rows, linear), cone_response(transform, rows + 3, linear),
          cone_response(transform, rows + 6, linear)};
}

HWY_INLINE Triple to_axes(const SpaceTransform& transform, const Triple& v) {
  const float* rows = transform.to_axes.data();
  return {dot(rows, v) + all(transform.offset[0]), dot(rows + 3, v) + all(transform.offset[1]),
          dot(rows + 6, v) + all(transform.offset[2])};
}

HWY_INLINE Triple linear_light(Ints colors, const std::array<const float*, 3>& light) {
  return {hn::GatherIndex(kFloats, light[0], channel<2>(colors)),
          hn::GatherIndex(kFloats, light[1], channel<1>(colors)),
          hn::GatherIndex(kFloats, light[2], channel<0>(colors))};
}

inline void to_space(const SpaceTransform& shared, const Color* colors, std::size_t count,
                     Vec4* out) {
  const SpaceTransform transform = shared;  // A copy cannot alias the output.
  for (std::size_t i = 0; i < count; i += kLanes) {
    const Ints c = load_colors(colors + i);
    // Screenshots are mostly runs.
    if (i > 0 && hn::AllTrue(kInts, c == load_colors(colors + i - kLanes))) {
      auto* floats = reinterpret_cast<float*>(out + i);
      for (std::size_t at = 0; at < kAxes * kLanes; at += kLanes)
        store(load(floats + at - kAxes * kLanes), floats + at);
      continue;
    }
    const Triple axes = to_axes(
        transform, transform.curved ? cone_responses(transform, linear_light(c, transform.light))
                                    : Triple{hn::ConvertTo(kFloats, channel<2>(c)),
                                             hn::ConvertTo(kFloats, channel<1>(c)),
                                             hn::ConvertTo(kFloats, channel<0>(c))});
    const Floats alpha = hn::ConvertTo(kFloats, channel<3>(c)) / all(255);
    hn::StoreInterleaved4(axes.x * alpha, axes.y * alpha, axes.z * alpha,
                          (alpha - all(1)) * all(transform.alpha_scale), kFloats,
                          reinterpret_cast<float*>(out + i));
  }
}

}  // namespace palettize::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
