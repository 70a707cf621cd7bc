#include "kernels/kernels.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <numeric>
#include <opencv2/core/utility.hpp>

#include "kernels/centre_grid.hpp"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Each of these uses the ones before it.
// clang-format off
#include "kernels/math-inl.hpp"
#include "kernels/pixels-inl.hpp"
#include "kernels/search-inl.hpp"
#include "kernels/sums-inl.hpp"
#include "kernels/vectors-inl.hpp"
#include "kernels/structure-inl.hpp"
#include "kernels/copies-inl.hpp"
// clang-format on

namespace palettize::HWY_NAMESPACE {

namespace {

Kernels table() {
  return {.name = hwy::TargetName(HWY_TARGET),
          .unpack = unpack,
          .swap_red_blue = swap_red_blue,
          .unfilter_paeth = unfilter_paeth,
          .summarise_blocks = summarise_blocks,
          .to_space = to_space,
          .prune = prune,
          .assign = assign,
          .look_up = look_up,
          .diffuse = diffuse,
          .best_copy = best_copy,
          .copies_above = copies_above,
          .find_similar = find_similar,
          .find_cheapest = find_cheapest,
          .power_slope = power_slope,
          .window_sum = window_sum,
          .count_inside = count_inside,
          .prune_vectors = prune_vectors,
          .assign_vectors = assign_vectors,
          .add_to_window = add_to_window,
          .sum_alike = sum_alike,
          .squared_difference = squared_difference,
          .to_light = to_light,
          .light_to_axes = light_to_axes,
          .structure_errors = structure_errors};
}

}  // namespace
}  // namespace palettize::HWY_NAMESPACE

#if HWY_ONCE
namespace palettize {
namespace {

// OpenCV says what the processor runs. Highway's own dispatch would link libhwy, which in
// version 1.0 calibrates a timer for 4 ms when it is loaded.
std::vector<Kernels> find_supported() {
  std::vector<Kernels> found;
  const auto add = [&](Kernels (*table)(), int feature) {
    if (table != nullptr && cv::checkHardwareSupport(feature)) found.push_back(table());
  };
  add(HWY_CHOOSE_AVX3(table), CV_CPU_AVX512_SKX);
  add(HWY_CHOOSE_AVX2(table), CV_CPU_AVX2);
  add(HWY_CHOOSE_SSE4(table), CV_CPU_SSE4_2);
  found.push_back(HWY_STATIC_DISPATCH(table)());
  return found;
}

const Kernels*& active() {
  static const Kernels* target = supported_kernels().data();
  return target;
}

}  // namespace

std::span<const Kernels> supported_kernels() {
  static const std::vector<Kernels> supported = find_supported();
  return supported;
}

const Kernels& kernels() { return *active(); }

void use_kernels(const Kernels& target) { active() = &target; }

}  // namespace palettize
#endif
