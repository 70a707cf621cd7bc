#include "methods/passes.hpp"

#include <algorithm>
#include <numeric>

#include "base/format_text.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"

namespace palettize {
namespace {

double weight_of(std::size_t row, const ClusterOptions& options) {
  return options.row_weights.empty() ? 1 : options.row_weights[row];
}

double total_weight(const cv::Mat& rows, const ClusterOptions& options) {
  const std::vector<double>& weights = options.row_weights;
  return weights.empty() ? rows.rows : std::accumulate(weights.begin(), weights.end(), 0.0);
}

// What one stretch of rows adds up to.
struct Sums {
  double inertia = 0;
  std::vector<double> moments;  // For each centre: its weight, then each axis's offset from it.
  std::optional<int> bad_row;
};

class Labeller {
 public:
  // The scaling goes by the centres alone, so that a row's label does not depend on the others.
  Labeller(const cv::Mat& rows, const cv::Mat& centres, const ClusterOptions& options,
           Wanted wanted)
      : rows_(rows),
        centres_(centres),
        options_(options),
        wanted_(wanted),
        scaling_(centres, axis_factors(options)),
        laid_out_(scaling_.to_points(centres)),
        axis_weights_(options.weights) {
    axis_weights_.resize(rows.cols, 1);
  }

  template <class T>
  Sums label(std::size_t begin, std::size_t end, Pass& pass) const {
    Sums sums;
    if (wanted_ == Wanted::means) sums.moments.resize(centres_.total() + centres_.rows);
    std::vector<float> block(kBlockPoints * rows_.cols);
    std::array<std::uint32_t, kBlockPoints> indices{};
    std::array<std::int32_t, kBlockPoints> labels{};
    std::array<float, kBlockPoints> distances{};
    for (std::size_t first = begin; first < end; first += kBlockPoints) {
      const std::size_t count = std::min(kBlockPoints, end - first);
      std::iota(indices.begin(), indices.end(), static_cast<std::uint32_t>(first));
      scaling_.to_block(rows_, std::span(indices).first(count), block.data());
      kernels().assign_vectors(laid_out_.table(), laid_out_.all(), block.data(),
                               static_cast<float>(options_.distance), labels.data(),
                               distances.data());
      for (std::size_t i = 0; i < count; ++i)
        pass.labels[first + i] = add<T>(static_cast<int>(first + i), labels[i], sums, pass);
    }
    return sums;
  }

 private:
  // Returns the label that stands.
  template <class T>
  std::int32_t add(int row, std::int32_t label, Sums& sums, Pass& pass) const {
    const T* values = rows_.ptr<T>(row);
    const auto* centre = centres_.ptr<double>(label);
    const int axes = rows_.cols;
    const double weight = weight_of(row, options_);
    double cost = 0;
    for (int axis = 0; axis < axes && options_.distance == 2; ++axis)
      cost += axis_weights_[axis] * (values[axis] - centre[axis]) * (values[axis] - centre[axis]);
    for (int axis = 0; axis < axes && options_.distance != 2; ++axis)
      cost +=
          axis_weights_[axis] * std::pow(std::abs(values[axis] - centre[axis]), options_.distance);
    if (!std::isfinite(cost)) [[unlikely]] {
      if (weight > 0 && !sums.bad_row) sums.bad_row = row;
      return -1;
    }
    sums.inertia += weight * cost;
    if (wanted_ == Wanted::costs) pass.costs[row] = static_cast<float>(cost);
    if (wanted_ != Wanted::means) return label;
    double* moment = &sums.moments[static_cast<std::size_t>(label) * (axes + 1)];
    *moment++ += weight;
    for (int axis = 0; axis < axes; ++axis) moment[axis] += weight * (values[axis] - centre[axis]);
    return label;
  }

  const cv::Mat& rows_;
  const cv::Mat& centres_;
  const ClusterOptions& options_;
  Wanted wanted_;
  Scaling scaling_;
  VectorCentres laid_out_;
  std::vector<double> axis_weights_;
};

cv::Mat means_of(const cv::Mat& centres, std::span<const Sums> stretches) {
  std::vector<double> moments(stretches[0].moments.size());
  for (const Sums& sums : stretches)
    std::ranges::transform(moments, sums.moments, moments.begin(), std::plus());
  cv::Mat means = centres.clone();
  for (int c = 0; c < means.rows; ++c) {
    const double* moment = &moments[static_cast<std::size_t>(c) * (means.cols + 1)];
    for (int axis = 0; axis < means.cols && moment[0] > 0; ++axis)
      means.at<double>(c, axis) += moment[axis + 1] / moment[0];
  }
  return means;
}

}  // namespace

std::vector<double> axis_factors(const ClusterOptions& options) {
  std::vector<double> factors = options.weights;
  for (double& factor : factors) factor = std::pow(factor, 1 / options.distance);
  return factors;
}

Pass pass_over(const cv::Mat& rows, const cv::Mat& centres, const ClusterOptions& options,
               Wanted wanted) {
  constexpr std::size_t kMostStretches = 64;
  constexpr std::size_t kLeastStretch = 1 << 12;
  const auto count = static_cast<std::size_t>(rows.rows);
  const std::size_t stretch = std::max({round_up(divide_up(count, kMostStretches), kBlockPoints),
                                        kLeastStretch, round_up(centres.rows, kBlockPoints)});
  Pass pass{std::vector<std::int32_t>(count),
            std::vector<float>(wanted == Wanted::costs ? count : 0)};
  const Labeller labeller(rows, centres, options, wanted);
  std::vector<Sums> stretches(divide_up(count, stretch));
  with_element_type(rows, [&]<class T>(T) {
    parallel_for(stretches.size(), [&](std::size_t i) {
      stretches[i] = labeller.label<T>(i * stretch, std::min((i + 1) * stretch, count), pass);
    });
  });
  for (const Sums& sums : stretches) {
    if (sums.bad_row) {
      check_finite(rows, *sums.bad_row);
      throw UsageError(
          format_text("row {} is too far from the centres to be measured", *sums.bad_row));
    }
    pass.inertia += sums.inertia;
  }
  if (wanted == Wanted::means) pass.means = means_of(centres, stretches);
  return pass;
}

std::vector<VectorSet::Member> all_members(const cv::Mat& rows, const ClusterOptions& options) {
  const std::vector<double>& weights = options.row_weights;
  const double heaviest = weights.empty() ? 1 : std::ranges::max(weights);
  std::vector<VectorSet::Member> members;
  for (std::uint32_t row = 0; row < static_cast<std::uint32_t>(rows.rows); ++row) {
    if (const auto weight = static_cast<float>(weight_of(row, options) / heaviest); weight > 0)
      members.push_back({row, weight});
  }
  return members;
}

// The rows' chances are laid end to end, and one is drawn from each stretch of length 1.
std::vector<VectorSet::Member> sample_members(const cv::Mat& rows, const ClusterOptions& options,
                                              std::size_t count, const Pass* costs) {
  const bool by_cost =
      costs != nullptr && costs->inertia > 0 && costs->inertia < std::numeric_limits<float>::max();
  const double per_weight =
      static_cast<double>(count) / total_weight(rows, options) / (by_cost ? 2 : 1);
  const double per_cost = by_cost ? static_cast<double>(count) / costs->inertia / 2 : 0;
  Random random(options.seed, count);
  std::vector<VectorSet::Member> members;
  double passed = 0;
  double strata = 0;
  double next = random.uniform();
  for (std::uint32_t row = 0; row < static_cast<std::uint32_t>(rows.rows); ++row) {
    const double rate = per_weight + (by_cost ? per_cost * costs->costs[row] : 0);
    passed += rate * weight_of(row, options);
    if (passed <= next) continue;
    int drawn = 0;
    for (; passed > next; ++drawn) next = ++strata + random.uniform();
    members.push_back({row, static_cast<float>(drawn * per_weight / rate)});
  }
  return members;
}

}  // namespace palettize
