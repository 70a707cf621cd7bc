#include "color/hull.hpp"

#include <gtest/gtest.h>

#include "color/space.hpp"
#include "support/images.hpp"

namespace palettize::testing {

// A mixture is the nearest if no point lies beyond it, seen from the target.
TEST(Hull, NoPointLeadsNearerThanTheNearestMixture) {
  const Space space(ColorSpace::srgb);
  const std::vector<Vec4> targets = space.to_points(colors_of(noise(300, 1, 3, 9)));
  for (const Palette& palette :
       {load_palette("gray16"), load_palette("web"), Palette(colors_of(noise(1, 1, 3))),
        Palette(colors_of(noise(3, 1, 3))), Palette(colors_of(photo(90, 1)))}) {
    const std::vector<Vec4> points = space.to_points(palette.colors());
    const Hull hull(points);
    Mixture mixture;
    for (const Vec4 target : targets) {
      mixture = hull.nearest(target, mixture);
      double total = 0;
      for (const double share : std::span(mixture.shares).first(mixture.count))
        total += std::abs(share);
      ASSERT_NEAR(total, 1, 1e-6);
      const Vec4 found = mixture.of(points);
      for (const Vec4 point : points) ASSERT_LT(sum((point - found) * (target - found)), 0.5);
    }
  }
}

}  // namespace palettize::testing
