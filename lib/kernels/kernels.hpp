#pragma once

// The vector code's interface, free of Highway. Every kernel gives the same bits on every target:
// lanes are independent or summed in a fixed order, and nothing is fused or approximated by the
// processor. Arrays that a kernel calls "padded" have room for padded(count) elements.

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "kernels/copies.hpp"
#include "kernels/vec4.hpp"
#include "palettize/palette.hpp"

namespace palettize {

inline constexpr std::size_t kMaxLanes = 16;
constexpr std::size_t padded(std::size_t count) { return round_up(count, kMaxLanes); }

/// Points with one padded array per axis.
using Planes = std::array<const float*, kAxes>;

using Matrix3 = std::array<float, 9>;

/// Takes 8-bit colours to a working space: axes = to_axes * curve(to_cones * linear RGB + bias) +
/// offset. The curve is a cube root that turns straight below `toe`.
struct SpaceTransform {
  bool curved = false;                  ///< If not, axes = to_axes * RGB + offset.
  std::array<const float*, 3> light{};  ///< Linear R, G and B, for each of 256 levels.
  Matrix3 to_cones{};
  float bias = 0;
  float toe = 0;
  Matrix3 to_axes{};
  std::array<float, 3> offset{};
  float alpha_scale = 0;
};

/// Cluster centres laid out for searching: `stride` values per axis, then as many indices.
/// The places after `count` hold a point that is far from everything.
struct CentreView {
  const float* values = nullptr;
  std::uint32_t count = 0;
  std::uint32_t stride = 0;

  [[nodiscard]] const float* axis(int a) const {
    return values + static_cast<std::size_t>(a) * stride;
  }
  [[nodiscard]] const float* indices() const { return axis(kAxes); }
  [[nodiscard]] Vec4 at(std::size_t i) const {
    return Vec4{axis(0)[i], axis(1)[i], axis(2)[i], axis(3)[i]};
  }
};
inline constexpr std::size_t kCentreRows = kAxes + 1;
inline constexpr float kFarAway = 1e9F;

/// The floats that Kernels::prune needs for its output.
constexpr std::size_t prune_room(std::size_t count) {
  return kCentreRows * (padded(count) + kMaxLanes);
}

inline constexpr int kSummaryBlock = 4;
struct BlockSummary {
  Color first;
  std::int32_t squares;  ///< Of luma over mid-grey, like the other sums.
  std::int16_t sum;
  /// Sums with the columns, or the rows, counted -3, -1, 1 and 3 times.
  std::int16_t across;
  std::int16_t down;
  bool flat;  ///< Every pixel equals `first`.
};

class CentreGrid;

inline constexpr int kMaxDiffusionRows = 8;

/// Consecutive rows for error diffusion. `points` has a zero before and after each row, and is
/// preceded by the errors of the row above. Each point is replaced with its error.
struct DiffusionRows {
  Vec4* points;
  /// The share of the error around it that each pixel takes in. With 0 on the first axis it takes
  /// none and passes none on.
  const Vec4* gains;
  const float* boosts;  ///< If not null, factors for the error that each pixel passes on.
  std::int32_t* labels;
  std::size_t stride;  ///< Of all the arrays.
  int width;
  int count;
  Vec4 error_limit;
};

/// Floyd and Steinberg's weights, as what a pixel takes from those before it.
inline constexpr float kFromLeft = 7.0F / 16;
inline constexpr float kFromAboveRight = 3.0F / 16;
inline constexpr float kFromAbove = 5.0F / 16;
inline constexpr float kFromAboveLeft = 1.0F / 16;

inline Vec4 error_from_above(const Vec4* above) {
  return above[-1] * kFromAboveLeft + above[0] * kFromAbove + above[1] * kFromAboveRight;
}

/// Points are indexed in blocks of this many.
inline constexpr std::size_t kBlockPoints = 64;

/// The weight of the points in a window, and their weighted offsets from its centre.
struct WindowSum {
  std::array<double, kAxes> offset{};
  double weight = 0;
};

/// Centres with any number of axes.
struct CentreTable {
  const float* by_centre;  ///< A row of `axes` values for each.
  const float* by_axis;    ///< A padded row for each axis.
  std::size_t count;
  std::size_t axes;
};

/// Three padded planes of 8-bit levels, and one that is 0 where a pixel counts and all ones where
/// not.
struct ShiftPlanes {
  static constexpr int kLanes = 32;  ///< The padding, and the most columns that are taken at once.

  std::array<const std::uint16_t*, 4> planes;
  std::size_t stride;
  bool has_holes;  ///< If not, the fourth plane is not read.
};

inline constexpr int kBlurRadius = 4;
/// SSIM's constant: the contrast, on a scale of 0 to 1, below which nothing is masked.
inline constexpr float kMaskingFloor = 0.03F * 0.03F;
inline constexpr std::size_t kErrorSums = 6;
/// The floats, at first all zero, that Kernels::structure_errors needs as scratch.
constexpr std::size_t structure_room(std::size_t count) {
  return 5 * (padded(count) + kMaxLanes) + kMaxLanes;
}

struct Kernels {
  std::string_view name;

  /// Widens `count` grey, BGR(A) or RGB(A) pixels, and clears the colour of invisible ones.
  void (*unpack)(const std::uint8_t* pixels, int channels, bool rgb, std::size_t count, Color* out);

  void (*swap_red_blue)(std::uint8_t* pixels, int channels, std::size_t count);

  /// Undoes PNG's Paeth filter on pixels of 3 or 4 bytes, from byte `begin` up to the last pixel
  /// before `end`, whose place it returns.
  std::size_t (*unfilter_paeth)(std::uint8_t* row, const std::uint8_t* above, std::size_t begin,
                                std::size_t end, std::size_t step);

  /// Summarises `count` blocks from kSummaryBlock padded rows.
  void (*summarise_blocks)(const Color* rows, std::size_t stride, std::size_t count,
                           BlockSummary* out);

  /// Both arrays are padded.
  void (*to_space)(const SpaceTransform& transform, const Color* colors, std::size_t count,
                   Vec4* out);

  /// The centres that can be nearest to some point of the box, in order, stored in `room`.
  /// `power` is that of the Minkowski distance.
  CentreView (*prune)(CentreView centres, const Box& box, float power, float* room);

  /// Each point's nearest centre, the first if several tie, and its distance: squared if `power`
  /// is 2. The outputs are padded.
  void (*assign)(CentreView centres, const Planes& points, std::size_t count, float power,
                 std::int32_t* labels, float* distances);

  /// Like `assign` in Euclidean distance, for points in no useful order.
  void (*look_up)(CentreGrid& grid, const Vec4* points, std::size_t count, std::int32_t* labels);

  void (*diffuse)(CentreGrid& grid, const DiffusionRows& rows);

  /// The copy with the least excess, or `rival` if none is found that beats it.
  Step (*best_copy)(const CopySearch& search, Step rival);

  /// For each of `count` bytes, among the first `rows` rows above; at least one.
  void (*copies_above)(const std::uint8_t* bytes, int count, int row_size, int rows,
                       CopyAbove* out);

  /// The indices of up to kSimilarCount signatures with the least sum of absolute differences, the
  /// latest of any that tie. Sums of 255 or more are left out. Returns how many.
  std::size_t (*find_similar)(const SignatureSearch& search, std::int32_t* indices);

  /// The first centre with the least weighted squared distance + `rate_weight` * its `bits`, which
  /// are padded.
  std::int32_t (*find_cheapest)(CentreView centres, Vec4 point, Vec4 weight, const float* bits,
                                float rate_weight);

  /// The slope at `at` of the sum of weight * |value - at| ^ power, up to a positive factor.
  /// No value is farther than `reach` from `at`. Padded with zero weights.
  float (*power_slope)(const float* values, const float* weights, std::size_t count, float at,
                       float reach, float power);

  /// Sums the points within a radius, among the listed blocks.
  WindowSum (*window_sum)(const Planes& points, const float* weights,
                          std::span<const std::uint32_t> blocks, Vec4 centre, float squared_radius);

  /// Adds 1 to the count of each point that window_sum would sum.
  void (*count_inside)(const Planes& points, std::span<const std::uint32_t> blocks, Vec4 centre,
                       float squared_radius, std::int32_t* counts);

  /// Like `prune` in Euclidean distance, for any number of axes. It lists the centres' indices, and
  /// returns how many. `room` is a padded row.
  std::size_t (*prune_vectors)(const CentreTable& centres, const float* low, const float* high,
                               float* room, std::int32_t* kept);

  /// Like `assign`, among the listed centres, for a block: a row of kBlockPoints for each axis.
  void (*assign_vectors)(const CentreTable& centres, std::span<const std::int32_t> listed,
                         const float* block, float power, std::int32_t* labels, float* distances);

  /// Adds such a block's part to `sums`, which has kMaxLanes parts for the weight inside a window,
  /// and as many for each axis of the weighted offsets from its centre.
  void (*add_to_window)(const float* block, const float* weights, std::span<const float> centre,
                        float squared_radius, float* sums);

  /// Of the pixels in an area, of at most 255 a side, whose colours lie within a radius of one: the
  /// count, then the sums of their columns and rows within the area, then those of each plane.
  std::array<std::uint32_t, 6> (*sum_alike)(const ShiftPlanes& image, cv::Rect area,
                                            std::array<int, 3> color, int squared_radius);

  std::uint64_t (*squared_difference)(const Color* first, const Color* second, std::size_t count);

  /// to_space in two halves, on padded planes. The second fills the padding with zeros.
  void (*to_light)(const SpaceTransform& transform, const Color* colors, std::size_t count,
                   const std::array<float*, 3>& rgb);
  void (*light_to_axes)(const SpaceTransform& transform, const std::array<float*, 3>& rgb,
                        std::size_t count, const std::array<float*, 3>& axes);

  /// Along one row of two padded planes: the sums of SSIM's error, of added edges and of lost
  /// edges, then the sums of their fourth powers. Reads kBlurRadius rows above and below.
  /// Past the row's ends the blur finds its other end if it `wraps`, and otherwise zeros.
  std::array<float, kErrorSums> (*structure_errors)(const float* first, const float* second,
                                                    std::size_t stride, std::size_t count,
                                                    bool wraps, float* scratch);
};

/// The widest target that this processor runs, or the one that use_kernels() chose.
const Kernels& kernels();

/// Every target that this processor runs, the widest first.
std::span<const Kernels> supported_kernels();

/// For tests; not while other threads use kernels().
void use_kernels(const Kernels& target);

}  // namespace palettize
