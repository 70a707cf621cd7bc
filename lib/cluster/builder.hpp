#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "color/space.hpp"
#include "image/histogram.hpp"
#include "palettize/quantize.hpp"

namespace palettize {

struct BuildRequest {
  const Histogram& histogram;  ///< Not empty.
  const Space& space;
  Bits bits;
  /// Entries that are settled already, and that the new ones are to complement.
  const std::vector<Color>& pinned;
  std::size_t wanted;    ///< New entries, at least 1.
  std::size_t capacity;  ///< The most new entries that the output can hold.
};

struct Built {
  std::vector<Color> colors;  ///< The new entries.
  Clustering clustering;
  /// If not empty, the index in `colors` for each histogram entry, in place of the nearest.
  std::vector<std::int32_t> labels;
};

/// A way to find a palette's entries, with its settings.
class Builder {
 public:
  /// All that the pipeline needs to know of a method.
  struct Abilities {
    bool any_space;       ///< If not, it has to be given sRGB.
    bool any_weights;     ///< If not, a histogram's weights have to count pixels.
    bool any_size;        ///< It follows `wanted`, and does not settle the size itself.
    bool fills_size;      ///< It promises all that were wanted, if there are that many colours.
    bool least_squares;   ///< Its entries are means, so a refit that moves them is in its spirit.
    bool decides_labels;  ///< It gives `Built::labels`, which rule out dithering.
  };

  virtual ~Builder() = default;

  [[nodiscard]] virtual Abilities abilities() const = 0;
  /// How many histogram bins it needs for this many entries.
  [[nodiscard]] virtual std::size_t bins(std::size_t entries) const = 0;
  [[nodiscard]] virtual Built build(const BuildRequest& request) const = 0;
};

struct KMeansSettings {
  Goal goal;
  Effort effort;
  std::uint64_t seed;
  Init init;
  double power;     ///< Of the Minkowski distance.
  double evenness;  ///< For favour_rare_colors(), if the goal is visible.
  int restarts;
  int max_steps;           ///< Of the last run of Lloyd's algorithm.
  int max_starting_steps;  ///< Of the first.
  int max_total_steps;     ///< Of one start, from its seeds to its last run.
  double tolerance;
  int breaths;  ///< These three are those of a BreathingPlan.
  int breath_steps;
  int max_idle_breaths = INT32_MAX;
};

/// With the limits that suit the rest, for the caller to change.
KMeansSettings kmeans_settings(Goal goal, Effort effort, Init init, int entries);
std::shared_ptr<const Builder> make_kmeans(const KMeansSettings& settings);

struct MeanShiftSettings {
  enum class Width { searched, bandwidth, quantile };

  Width width;
  double value;  ///< The bandwidth or the quantile.
  Assign assign;
  Effort effort;
  std::uint64_t seed;
};

std::shared_ptr<const Builder> make_mean_shift(const MeanShiftSettings& settings);

/// The histogram's own colours, less the pinned ones.
std::vector<Color> distinct_colors(const BuildRequest& request);

}  // namespace palettize
