// Compiled once per target by kernels.cpp, so it has no include guard.

HWY_BEFORE_NAMESPACE();
namespace palettize::HWY_NAMESPACE {

// The copies of a group as they grow, one to a lane. Every target takes a whole group at once, so
// that all of them give up at the same length.
template <bool kAlpha, bool kLeaves>
class GrowingCopies {
 public:
  HWY_INLINE GrowingCopies(const CopyGroup& group, Vec4 left_error, float to_beat) {
    for (std::size_t v = 0; v < kVectors; ++v) {
      costs_[v] = load(&group.distance_bits[v * kLanes]);
      least_[v] = all(to_beat);
      for (int axis = 0; axis < kUsedAxes; ++axis) errors_[v][axis] = all(left_error[axis]);
    }
  }

  HWY_INLINE void add_pixel(const CopySearch& search, int pixel, const float* shown) {
    const PixelGoal& goal = search.goals[pixel];
    const std::size_t stride = search.shown.stride;
    for (std::size_t v = 0; v < kVectors; ++v, shown += kLanes) {
      std::array<Floats, kUsedAxes> squares;
      for (int axis = 0; axis < kUsedAxes; ++axis) {
        Floats& error = errors_[v][axis];
        Floats color = load(shown + axis * stride);
        if constexpr (kLeaves)
          color = hn::IfThenElse(load(shown + kAlphaAxis * stride) == all(search.leaving_alpha),
                                 all(search.kept[pixel][axis]), color);
        error = (all(goal.target[axis]) - color) + error * all(goal.carry[axis]);
        squares[axis] = error * error;
      }
      Floats cost =
          squares[0] * all(goal.weight[0]) + (squares[1] + squares[2]) * all(goal.weight[1]);
      if constexpr (kAlpha) cost = cost + squares[kAlphaAxis] * all(goal.weight[kAlphaAxis]);
      costs_[v] = costs_[v] + cost;
    }
  }

  // Each lane keeps its least excess, with the length in the lowest bits.
  HWY_INLINE void offer_length(int length, float extra) {
    for (std::size_t v = 0; v < kVectors; ++v)
      least_[v] = hn::Min(
          least_[v], tagged(costs_[v] + all(extra), hn::Set(kInts, length * CopyGroup::kSize)));
  }

  [[nodiscard]] HWY_INLINE bool any_within(float margin) const {
    Floats behind = costs_[0] - least_[0];
    for (std::size_t v = 1; v < kVectors; ++v) behind = hn::Min(behind, costs_[v] - least_[v]);
    return !hn::AllFalse(kFloats, behind < all(margin));
  }

  // Of length 0 if none beat the rival.
  [[nodiscard]] HWY_INLINE Step best(int farthest) const {
    Floats keys = all(kFarAway);
    for (std::size_t v = 0; v < kVectors; ++v) {
      const Ints lanes = hn::Iota(kInts, static_cast<std::int32_t>(v * kLanes));
      keys = hn::Min(keys, hn::Or(least_[v], hn::BitCast(kFloats, lanes)));
    }
    const auto key = std::bit_cast<std::int32_t>(hn::GetLane(hn::MinOfLanes(kFloats, keys)));
    return {std::bit_cast<float>(key & ~kTagMask), (key & kTagMask) / CopyGroup::kSize,
            farthest - (key & (CopyGroup::kSize - 1))};
  }

  static constexpr std::int32_t kTagMask = 512 * CopyGroup::kSize - 1;

 private:
  static constexpr std::size_t kVectors = CopyGroup::kSize / kLanes;
  static constexpr int kUsedAxes = kAlpha ? kAxes : 3;

  static HWY_INLINE Floats tagged(Floats value, Ints tag) {
    return hn::BitCast(
        kFloats, hn::Or(hn::AndNot(hn::Set(kInts, kTagMask), hn::BitCast(kInts, value)), tag));
  }

  std::array<Floats, kVectors> costs_;
  std::array<Floats, kVectors> least_;
  std::array<std::array<Floats, kUsedAxes>, kVectors> errors_;
};

template <bool kAlpha, bool kLeaves = false>
HWY_INLINE Step best_copy_with(const CopySearch& search, int pixels_per_byte, Step best) {
  const std::size_t stride = search.shown.stride;
  const int longest = static_cast<int>(search.length_bits.size()) - 1;
  best.excess = std::bit_cast<float>(std::bit_cast<std::int32_t>(best.excess) &
                                     ~GrowingCopies<kAlpha, kLeaves>::kTagMask);
  for (const CopyGroup& group : search.groups) {
    GrowingCopies<kAlpha, kLeaves> copies(group, search.left_error, best.excess);
    int taken = 0;
    const float* byte = search.shown.next - group.farthest;
    float expected = 0;
    for (int length = 1; length <= longest; ++length, ++byte) {
      for (int pixel = 0; pixel < pixels_per_byte; ++pixel)
        copies.add_pixel(search, taken++, byte + pixel * (kAxes * stride));
      expected += search.expected_costs[length - 1];
      if (length < search.shortest) continue;
      copies.offer_length(length, search.length_bits[length] - expected);
      if (!copies.any_within(expected + search.slack)) break;
    }
    const Step found = copies.best(group.farthest);
    best = found.excess < best.excess ? found : best;
  }
  return best;
}

inline Step best_copy(const CopySearch& search, Step rival) {
  const int pixels_per_byte = search.shown.pixels_per_byte;
  if (search.kept != nullptr) return best_copy_with<true, true>(search, pixels_per_byte, rival);
  if (search.shown.has_alpha) return best_copy_with<true>(search, pixels_per_byte, rival);
  // A constant lets the compiler drop the inner loop for the usual kind of image.
  return pixels_per_byte == 1 ? best_copy_with<false>(search, 1, rival)
                              : best_copy_with<false>(search, pixels_per_byte, rival);
}

// Going backwards, each place's lengths follow from those of the next.
inline void copies_above(const std::uint8_t* bytes, int count, int row_size, int rows,
                         CopyAbove* out) {
  constexpr hn::CappedTag<std::int16_t, CopyGroup::kSize> kWords;
  constexpr hn::Rebind<std::uint8_t, decltype(kWords)> kBytes;
  constexpr int kStep = hn::MaxLanes(kWords);
  constexpr int kPlaces = kCopyAboveRows * CopyGroup::kSize;
  // Below a length lies its place's number, the nearest highest.
  constexpr int kPlaceBits = 7;
  std::array<std::uint16_t, kPlaces> distances{};
  for (int place = 0; place < kPlaces; ++place) {
    const int up = std::min(kCopyAboveRows - place / CopyGroup::kSize, rows);
    distances[place] =
        static_cast<std::uint16_t>(up * row_size + kCopyAboveReach - place % CopyGroup::kSize);
  }
  std::array<hn::Vec<decltype(kWords)>, kPlaces / kStep> lengths;
  lengths.fill(hn::Zero(kWords));
  for (int i = count - 1; i >= 0; --i) {
    const auto own = hn::Set(kWords, bytes[i]);
    auto best = hn::Zero(kWords);
    for (int place = 0; place < kPlaces; place += kStep) {
      auto& length = lengths[place / kStep];
      const auto same =
          hn::PromoteTo(kWords, hn::LoadU(kBytes, bytes + i - distances[place])) == own;
      length = hn::IfThenElseZero(same, hn::SaturatedAdd(length, hn::Set(kWords, 1 << kPlaceBits)));
      best = hn::Max(best, hn::Or(hn::And(length, hn::Set(kWords, -(1 << kPlaceBits))),
                                  hn::Iota(kWords, static_cast<std::int16_t>(place))));
    }
    const int key = hn::GetLane(hn::MaxOfLanes(kWords, best));
    out[i] = {static_cast<std::uint16_t>(key >> kPlaceBits), distances[key % (1 << kPlaceBits)]};
  }
}

inline std::size_t find_similar(const SignatureSearch& search, std::int32_t* indices) {
  constexpr hn::CappedTag<std::uint8_t, kSignaturePadding> kTones;
  constexpr std::size_t kStep = hn::MaxLanes(kTones);
  constexpr std::size_t kLength = std::tuple_size_v<Signature>;
  std::array<hn::Vec<decltype(kTones)>, kLength> tones;
  std::array<const std::uint8_t*, kLength> planes{};
  for (std::size_t i = 0; i < kLength; ++i) {
    // In place of the first pixel, the second counts twice.
    const std::size_t pixel = i == 0 && search.ignores_first ? 1 : i;
    tones[i] = hn::Set(kTones, search.signature[pixel]);
    planes[i] = search.planes + pixel * search.stride;
  }
  std::array<std::uint8_t, kSimilarCount> best{};
  best.fill(UINT8_MAX);
  std::size_t found = 0;
  for (std::size_t first = round_up(search.count, kStep); first > 0 && best.back() > 0;) {
    first -= kStep;
    const auto measure_gap = [&](std::size_t i) {
      const auto other = hn::LoadU(kTones, planes[i] + first);
      return hn::Or(hn::SaturatedSub(other, tones[i]), hn::SaturatedSub(tones[i], other));
    };
    auto sums = measure_gap(0);
    for (std::size_t i = 1; i < kLength; ++i) sums = hn::SaturatedAdd(sums, measure_gap(i));
    const auto is_out = hn::SaturatedSub(hn::Set(kTones, best.back()), sums) == hn::Zero(kTones);
    if (hn::AllTrue(kTones, is_out)) continue;
    std::array<std::uint8_t, kStep> lanes{};
    hn::StoreU(sums, kTones, lanes.data());
    std::uint64_t bits = 0;
    hn::StoreMaskBits(kTones, hn::Not(is_out), reinterpret_cast<std::uint8_t*>(&bits));
    while (bits != 0) {
      const auto lane = static_cast<std::size_t>(std::bit_width(bits) - 1);
      bits ^= std::uint64_t{1} << lane;
      if (lanes[lane] >= best.back() || first + lane >= search.count) continue;
      std::size_t rank = std::min(found, best.size() - 1);
      found = rank + 1;
      for (; rank > 0 && best[rank - 1] > lanes[lane]; --rank) {
        best[rank] = best[rank - 1];
        indices[rank] = indices[rank - 1];
      }
      best[rank] = lanes[lane];
      indices[rank] = static_cast<std::int32_t>(first + lane);
    }
  }
  return found;
}

inline std::int32_t find_cheapest(CentreView centres, Vec4 point, Vec4 weight, const float* bits,
                                  float rate_weight) {
  Floats least = all(HUGE_VALF);
  Floats indices = all(0);
  for (std::size_t i = 0; i < centres.count; i += kLanes) {
    Floats cost = load(bits + i) * all(rate_weight);
    for (int axis = 0; axis < kAxes; ++axis) {
      const Floats gap = load(centres.axis(axis) + i) - all(point[axis]);
      cost = cost + gap * gap * all(weight[axis]);
    }
    indices = hn::IfThenElse(cost < least, load(centres.indices() + i), indices);
    least = hn::Min(least, cost);
  }
  indices = hn::IfThenElse(least == hn::MinOfLanes(kFloats, least), indices, all(kFarAway));
  return static_cast<std::int32_t>(hn::GetLane(hn::MinOfLanes(kFloats, indices)));
}

}  // namespace palettize::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
