#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "cluster/modes.hpp"

namespace palettize {
namespace {

// The least distance from `centre` within which the points weigh `needed`. The bits of positive
// floats sort as they do, so it is found a digit at a time.
template <class Points>
double reach_of(const Points& points, const typename Points::Point& centre, double needed,
                std::vector<std::pair<std::uint32_t, float>>& left) {
  constexpr int kDigitBits = 11;
  left.resize(points.size());
  for (std::size_t block = 0, i = 0; block < points.blocks().size(); ++block) {
    for (const float square : points.squared_distances(block, centre)) {
      left[i] = {std::bit_cast<std::uint32_t>(square), points.weights()[i]};
      ++i;
    }
  }
  std::size_t count = left.size();
  for (const int shift : {20, 9, 0}) {
    const auto digit_of = [&](std::uint32_t bits) { return (bits >> shift) % (1U << kDigitBits); };
    std::array<float, 1 << kDigitBits> weights{};
    for (std::size_t i = 0; i < count; ++i) weights[digit_of(left[i].first)] += left[i].second;
    std::uint32_t digit = 0;
    for (std::uint32_t next = 0; next < weights.size() && needed > 0; ++next) {
      if (weights[next] > 0) needed -= weights[digit = next];
    }
    needed += weights[digit];
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count; ++i) {
      left[kept] = left[i];
      kept += digit_of(left[i].first) == digit ? 1 : 0;
    }
    count = kept;
  }
  return std::sqrt(std::bit_cast<float>(left[0].first));
}

}  // namespace

template <class Points>
double estimate_bandwidth(const Points& points, double quantile, std::size_t queries) {
  const std::vector<double> totals =
      running_totals({points.weights().begin(), points.weights().end()});
  const double neighbours = std::max(std::floor(totals.back() * quantile), 1.0);
  queries = std::clamp<std::size_t>(static_cast<std::size_t>(totals.back()), 1, queries);
  std::vector<double> reaches(queries);
  parallel_workers(queries, [&](WorkQueue& queue) {
    std::vector<std::pair<std::uint32_t, float>> room;
    while (const auto query = queue.next()) {
      const double place =
          (static_cast<double>(*query) + 0.5) / static_cast<double>(queries) * totals.back();
      reaches[*query] =
          reach_of(points, points[std::ranges::upper_bound(totals, place) - totals.begin()],
                   neighbours, room);
    }
  });
  return std::accumulate(reaches.begin(), reaches.end(), 0.0) / static_cast<double>(queries);
}

template double estimate_bandwidth(const PointSet&, double, std::size_t);
template double estimate_bandwidth(const VectorSet&, double, std::size_t);

}  // namespace palettize
