#pragma once

#include <array>
#include <cmath>

namespace palettize {

// The pieces of the sRGB transfer function, from IEC 61966-2-1.
inline constexpr double kSrgbSlope = 12.92;
inline constexpr double kSrgbKnee = 0.04045;
inline constexpr double kSrgbOffset = 0.055;
inline constexpr double kSrgbGamma = 2.4;

/// The linear light, from 0 to 1, of each 8-bit level.
inline const std::array<float, 256>& srgb_to_linear() {
  static const std::array<float, 256> table = [] {
    std::array<float, 256> light{};
    for (std::size_t level = 0; level < light.size(); ++level) {
      const double v = static_cast<double>(level) / 255;
      light[level] = static_cast<float>(
          v <= kSrgbKnee ? v / kSrgbSlope
                         : std::pow((v + kSrgbOffset) / (1 + kSrgbOffset), kSrgbGamma));
    }
    return light;
  }();
  return table;
}

/// The unrounded 8-bit level of linear light.
inline double linear_to_srgb(double light) {
  return 255 * (light <= kSrgbKnee / kSrgbSlope
                    ? light * kSrgbSlope
                    : (1 + kSrgbOffset) * std::pow(light, 1 / kSrgbGamma) - kSrgbOffset);
}

}  // namespace palettize
