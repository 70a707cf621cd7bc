#include "perception/tuning.hpp"

#include <cmath>

namespace palettize {

Tuning& tuning() {
  static Tuning values{
      .half_masking_variance = 54.0F,
      .step_share = 0.18F,
      .edge_discount = 0.47F,
      .own_share = 0.95F,
      .exposed_weight = 7.5F,
      .smooth_weight = 65.0F,
      .error_per_weight = 0.21F,
      .light_contrast = 0.16F,
      .color_weight = 0.85F,
      .grey_weight = 0.3F,
      .parse_blur = 0.58F,
      .along_row = 0.68F,
      .drift_decay = 0.59F,
      .light_drift = 0.062F,
      .color_drift = 0.058F,
      .literal_share_in_texture = 1.2F,
      .literal_share_if_exposed = 1.1F,
      .run_bits = 0.81F,
      .rate_memory = 0.38F,
      .rate_margin = 0.26F,
      .floor_share = 1.7F,
  };
  return values;
}

double get_typical_weight(double quality) {
  return std::pow((100 - quality) / fitted::kLossAtOne, 1 / fitted::kLossPower);
}

}  // namespace palettize
