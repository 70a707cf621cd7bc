// Compiled once per target by kernels.cpp, so it has no include guard.
// Highway's own maths fuses multiplies where it can, and so differs between targets.

HWY_BEFORE_NAMESPACE();
namespace palettize::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, kMaxLanes>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;
constexpr FloatTag kFloats;
constexpr IntTag kInts;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Floats all(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Floats load(const float* from) { return hn::LoadU(kFloats, from); }
HWY_INLINE void store(Floats value, float* to) { hn::StoreU(value, kFloats, to); }

constexpr int kMantissaBits = 23;
constexpr int kExponentBias = 127;
constexpr float kTiny = 1e-20F;

// A step of Newton's method and one of the third order, on the inverse cube root, which needs no
// division. Dividing the bit pattern by
// three divides the exponent by three, and gives a start within 4%.
HWY_INLINE Floats cube_root(Floats x) {
  constexpr float kInverseRootBits = 0x54A2FA00;
  x = hn::Max(x, all(kTiny));
  const Floats bits = hn::ConvertTo(kFloats, hn::BitCast(kInts, x));
  Floats r =
      hn::BitCast(kFloats, hn::ConvertTo(kInts, all(kInverseRootBits) - bits * all(1.0F / 3)));
  r = r * (all(4.0F / 3) - x * r * (r * r) * all(1.0F / 3));
  const Floats miss = all(1) - x * r * (r * r);
  r = r + r * miss * (all(1.0F / 3) + miss * all(2.0F / 9));
  return x * r * r;
}

// x ^ exponent for positive x, to about five digits.
HWY_INLINE Floats power_of(Floats x, float exponent) {
  constexpr float kLn2 = std::numbers::ln2_v<float>;
  const Ints bits = hn::BitCast(kInts, hn::Max(x, all(kTiny)));
  const Ints octave = hn::ShiftRight<kMantissaBits>(bits) - hn::Set(kInts, kExponentBias);
  const Floats mantissa = hn::BitCast(kFloats, bits - hn::ShiftLeft<kMantissaBits>(octave));

  // ln m = 2 artanh((m - 1) / (m + 1)), by its series.
  const Floats t = (mantissa - all(1)) / (mantissa + all(1));
  Floats series = all(0);
  for (int n = 11; n > 0; n -= 2) series = series * (t * t) + all(1.0F / static_cast<float>(n));
  const Floats log2 = hn::ConvertTo(kFloats, octave) + t * series * all(2 / kLn2);

  const Floats scaled = hn::Max(log2 * all(exponent), all(1 - kExponentBias));
  const Floats whole = hn::Floor(scaled);
  const Floats rest = (scaled - whole) * all(kLn2);
  Floats exp = all(1);
  for (int n = 8; n > 0; --n) exp = all(1) + exp * rest * all(1.0F / static_cast<float>(n));
  const Ints shift = hn::ShiftLeft<kMantissaBits>(hn::ConvertTo(kInts, whole));
  return hn::BitCast(kFloats, hn::BitCast(kInts, exp) + shift);
}

// A sum kept in kMaxLanes parts on every target, so that it rounds the same way on all.
class LaneSum {
 public:
  HWY_INLINE void add(std::size_t position, Floats value) {
    float* part = &parts_[position % kMaxLanes];
    store(load(part) + value, part);
  }
  [[nodiscard]] HWY_INLINE float total() const {
    Vec4 quarters{};
    for (std::size_t i = 0; i < kMaxLanes; i += 4) {
      quarters += Vec4{parts_[i], parts_[i + 1], parts_[i + 2], parts_[i + 3]};
    }
    return sum(quarters);
  }

 private:
  alignas(64) std::array<float, kMaxLanes> parts_{};
};

}  // namespace palettize::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
