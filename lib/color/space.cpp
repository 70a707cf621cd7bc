#include "color/space.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "color/srgb.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

struct Definition {
  bool curved;
  cv::Matx33d to_cones;
  double bias;
  double toe;
  cv::Matx33d to_axes;
};

Definition define(ColorSpace space) {
  switch (space) {
    case ColorSpace::oklab:  // Bjorn Ottosson, "A perceptual color space for image processing".
      return {true,
              {0.4122214708, 0.5363325363, 0.0514459929, 0.2119034982, 0.6806995451, 0.1073969566,
               0.0883024619, 0.2817188376, 0.6299787005},
              0,
              0,
              {0.2104542553, 0.7936177850, -0.0040720468, 1.9779984951, -2.4285922050, 0.4505937099,
               0.0259040371, 0.7827717662, -0.8086757660}};
    case ColorSpace::lab:  // CIE 1976, with XYZ relative to the D65 white.
      return {true,
              cv::Matx33d::diag({1 / 0.95047, 1, 1 / 1.08883}) *
                  cv::Matx33d(0.412453, 0.357580, 0.180423, 0.212671, 0.715160, 0.072169, 0.019334,
                              0.119193, 0.950227),
              0,
              216.0 / 24389,
              {0, 116, 0, 500, -500, 0, 0, 200, -200}};
    case ColorSpace::xyb: {  // JPEG XL's cone model, as Y, X and B - Y.
      // How much an error in each colour axis shows beside one in lightness, fitted to SSIMULACRA2.
      constexpr double kRedGreen = 8;
      constexpr double kBlueYellow = 1.1;
      return {true,
              {0.30, 0.622, 0.078, 0.23, 0.692, 0.078, 0.24342269, 0.20476744, 0.55180987},
              0.00379307,
              0,
              cv::Matx33d::diag({1, kRedGreen, kBlueYellow}) *
                  cv::Matx33d(0.5, 0.5, 0, 0.5, -0.5, 0, -0.5, -0.5, 1)};
    }
    case ColorSpace::srgb:
      break;
  }
  return {false, cv::Matx33d::eye(), 0, 0, cv::Matx33d::eye()};
}

SharedEncoding raised_levels(double gamma) {
  ColorEncoding raised{.light = {}, .to_srgb = cv::Matx33d::eye()};
  for (auto& light : raised.light) {
    for (std::size_t level = 0; level < light.size(); ++level)
      light[level] = static_cast<float>(std::pow(static_cast<double>(level) / 255, gamma));
  }
  return std::make_shared<const ColorEncoding>(raised);
}

double curve(double light, double toe) {
  return light >= toe ? std::cbrt(light) : std::cbrt(toe) * (light / (3 * toe) + 2.0 / 3);
}

double uncurve(double response, double toe) {
  const double knee = std::cbrt(toe);
  return toe == 0 || response >= knee ? response * response * response
                                      : (response / knee - 2.0 / 3) * 3 * toe;
}

double nearest_level(const std::array<float, 256>& light, double wanted) {
  const auto* above = std::lower_bound(light.begin() + 1, light.end() - 1, wanted);
  return static_cast<double>(above - light.begin()) -
         (wanted - above[-1] < *above - wanted ? 1 : 0);
}

Matrix3 to_floats(const cv::Matx33d& matrix) {
  Matrix3 result{};
  std::transform(matrix.val, matrix.val + result.size(), result.begin(),
                 [](double value) { return static_cast<float>(value); });
  return result;
}

}  // namespace

Space::Space(ColorSpace space, std::array<double, 3> weights, double power, SharedEncoding encoding,
             double dot_gamma)
    : power_(static_cast<float>(power)),
      dot_gamma_(dot_gamma),
      encoding_(std::move(encoding)),
      levels_(dot_gamma == 1 ? encoding_ : raised_levels(dot_gamma)) {
  Definition definition = define(space);
  if (dot_gamma != 1) {
    definition.curved = true;
    definition.toe = 2;  // Above white, so the curve is straight throughout.
  }
  if (levels_) definition.to_cones = definition.to_cones * levels_->to_srgb;
  const auto grey = [&](double level) {
    return cv::Vec3d::all(definition.curved ? curve(level + definition.bias, definition.toe)
                                            : 255 * level);
  };
  cv::Matx33d to_axes = definition.to_axes;
  to_axes *= 255 / (to_axes * (grey(1) - grey(0)))[0];

  // A weight multiplies its axis's term in the sum of powers.
  const double heaviest = *std::max_element(weights.begin(), weights.end());
  for (double& weight : weights) weight = std::pow(weight / heaviest, 1 / power);
  to_axes = cv::Matx33d::diag({weights[0], weights[1], weights[2]}) * to_axes;

  const cv::Vec3d middle = to_axes * (grey(0) + grey(1)) / 2;
  const cv::Vec3d half_range = to_axes * (grey(1) - grey(0)) / 2;
  const auto light = [&](int c) { return (levels_ ? levels_->light[c] : srgb_to_linear()).data(); };
  transform_ = {definition.curved,
                {light(0), light(1), light(2)},
                to_floats(definition.to_cones),
                static_cast<float>(definition.bias),
                static_cast<float>(definition.toe),
                to_floats(to_axes),
                {static_cast<float>(-middle[0]), static_cast<float>(-middle[1]),
                 static_cast<float>(-middle[2])},
                static_cast<float>(std::sqrt(half_range.dot(half_range)))};
  from_axes_ = to_axes.inv();
  from_cones_ = definition.to_cones.inv();
}

std::vector<Vec4> Space::to_points(std::span<const Color> colors) const {
  std::vector<Color> input(colors.begin(), colors.end());
  input.resize(padded(colors.size()));
  std::vector<Vec4> points(input.size());
  to_points(input.data(), colors.size(), points.data());
  points.resize(colors.size());
  return points;
}

Color Space::to_color(Vec4 point) const {
  const double exact_alpha = 1 + point[kAlphaAxis] / transform_.alpha_scale;
  const std::uint8_t alpha =
      is_opaque(point) ? kOpaque
                       : cv::saturate_cast<std::uint8_t>(std::clamp(exact_alpha * 255, 1.0, 254.0));
  cv::Vec3d axes;
  for (int axis = 0; axis < 3; ++axis) {
    axes[axis] = point[axis] * 255.0 / alpha - transform_.offset[axis];
  }
  cv::Vec3d rgb = from_axes_ * axes;
  if (transform_.curved) {
    for (double& value : rgb.val) value = uncurve(value, transform_.toe) - transform_.bias;
    rgb = from_cones_ * rgb;
    for (int c = 0; c < 3; ++c)
      rgb[c] = levels_ ? nearest_level(levels_->light[c], rgb[c])
                       : linear_to_srgb(std::min(rgb[c], 1.0));
  }
  const auto level = [](double v) { return cv::saturate_cast<std::uint8_t>(v); };
  return {level(rgb[2]), level(rgb[1]), level(rgb[0]), alpha};
}

}  // namespace palettize
