#include "segment/regions.hpp"

#include <map>
#include <numeric>

#include "image/colors.hpp"
#include "palettize/error.hpp"
#include "palettize/regions.hpp"

namespace palettize {
namespace {

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count = 0) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  std::int32_t add() { return parents_.emplace_back(static_cast<std::int32_t>(parents_.size())); }
  std::int32_t root(std::int32_t set) {
    while (parents_[set] != set) set = parents_[set] = parents_[parents_[set]];
    return set;
  }
  /// Both are roots.
  void join(std::int32_t into, std::int32_t other) { parents_[other] = into; }
  [[nodiscard]] std::size_t size() const { return parents_.size(); }

 private:
  std::vector<std::int32_t> parents_;
};

std::span<std::int32_t> all_of(cv::Mat& numbers) {
  return {numbers.ptr<std::int32_t>(), numbers.total()};
}

class Merger {
 public:
  Merger(const Space& space, std::span<const Color> palette, int least_pixels, cv::Mat& labels)
      : palette_(palette),
        entries_(space.to_points(palette)),
        least_(least_pixels),
        numbers_(find_regions(labels)) {
    const std::span numbers = all_of(numbers_);
    regions_.resize(static_cast<std::size_t>(std::ranges::max(numbers)) + 1);
    sets_ = DisjointSets(regions_.size());
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      regions_[numbers[i]].label = all_of(labels)[i];
      ++regions_[numbers[i]].pixels;
    }
    const auto width = static_cast<std::size_t>(labels.cols);
    for (std::size_t start = 0; start < numbers.size(); start += width) {
      for (std::size_t i = start; i < start + width; ++i) {
        if (i > start) meet(numbers[i], numbers[i - 1]);
        if (start > 0) meet(numbers[i], numbers[i - width]);
      }
    }
  }

  void run(cv::Mat& labels) {
    for (std::int32_t i = 0; i < std::ssize(regions_); ++i) queue_if_small(i);
    // A merge only adds to the queue's greater sizes.
    for (auto& [pixels, waiting] : queue_) {
      std::ranges::sort(waiting);
      for (const std::int32_t region : std::exchange(waiting, {})) {
        if (sets_.root(region) == region && regions_[region].pixels == pixels) merge(region);
      }
    }
    std::ranges::transform(all_of(numbers_), all_of(labels).begin(),
                           [&](std::int32_t region) { return regions_[sets_.root(region)].label; });
  }

 private:
  struct Region {
    std::int32_t label = 0;
    std::int64_t pixels = 0;
    std::vector<std::int32_t> neighbours;  // Only while it is small.
  };

  void meet(std::int32_t a, std::int32_t b) {
    constexpr std::size_t kUsualNeighbours = 6;
    if (a == b) return;
    for (const auto& [own, other] : {std::pair(a, b), std::pair(b, a)}) {
      std::vector<std::int32_t>& neighbours = regions_[own].neighbours;
      if (regions_[own].pixels >= least_) continue;
      if (neighbours.empty()) neighbours.reserve(kUsualNeighbours);
      if (neighbours.empty() || neighbours.back() != other) neighbours.push_back(other);
    }
  }

  void queue_if_small(std::int32_t region) {
    if (regions_[region].pixels < least_) queue_[regions_[region].pixels].push_back(region);
  }

  [[nodiscard]] bool may_become(std::int32_t label, std::int32_t other) const {
    return is_translucent(palette_[label]) || palette_[label].a == palette_[other].a;
  }

  void merge(std::int32_t small) {
    std::vector<std::int32_t> neighbours = std::move(regions_[small].neighbours);
    const std::int32_t own = regions_[small].label;
    std::optional<std::tuple<float, std::int64_t, std::int32_t>> closest;
    for (std::int32_t& other : neighbours) {
      const Region& region = regions_[other = sets_.root(other)];
      const std::tuple rank(squared_distance(entries_[own], entries_[region.label]), -region.pixels,
                            other);
      if (other != small && may_become(own, region.label) && (!closest || rank < *closest))
        closest = rank;
    }
    if (!closest) {
      regions_[small].neighbours = std::move(neighbours);
      return;
    }
    // Its pixels may now join several regions of that entry.
    const std::int32_t into = std::get<2>(*closest);
    Region& whole = regions_[into];
    std::erase(neighbours, small);
    absorb(into, small);
    for (const std::int32_t other : neighbours) {
      if (regions_[other].label == whole.label && sets_.root(other) != into) absorb(into, other);
    }
    if (whole.pixels < least_)
      whole.neighbours.insert(whole.neighbours.end(), neighbours.begin(), neighbours.end());
    queue_if_small(into);
  }

  void absorb(std::int32_t into, std::int32_t other) {
    Region& whole = regions_[into];
    const std::vector<std::int32_t> more = std::move(regions_[other].neighbours);
    sets_.join(into, other);
    whole.pixels += regions_[other].pixels;
    if (whole.pixels < least_)
      whole.neighbours.insert(whole.neighbours.end(), more.begin(), more.end());
  }

  std::span<const Color> palette_;
  std::vector<Vec4> entries_;
  int least_;
  cv::Mat numbers_;
  std::vector<Region> regions_;
  DisjointSets sets_;
  std::map<std::int64_t, std::vector<std::int32_t>> queue_;  // By their pixels.
};

}  // namespace

cv::Mat find_regions(const cv::Mat& labels) {
  if (labels.empty() || labels.dims != 2 || labels.channels() != 1 || labels.depth() > CV_32S)
    throw UsageError("labels are a non-empty two-dimensional array of integers");
  cv::Mat values;
  labels.convertTo(values, CV_32S);
  cv::Mat numbers(labels.size(), CV_32SC1);
  DisjointSets sets;
  for (int y = 0; y < values.rows; ++y) {
    const auto* row = values.ptr<std::int32_t>(y);
    auto* out = numbers.ptr<std::int32_t>(y);
    for (int x = 0; x < values.cols; ++x) {
      const bool continues = x > 0 && row[x] == row[x - 1];
      const bool hangs = y > 0 && row[x] == row[x - values.cols];
      out[x] = continues ? out[x - 1] : hangs ? out[x - values.cols] : sets.add();
      if (!continues || !hangs || out[x] == out[x - values.cols]) continue;
      const std::int32_t left = sets.root(out[x]);
      const std::int32_t above = sets.root(out[x - values.cols]);
      sets.join(std::min(left, above), std::max(left, above));
    }
  }
  // Each root is the first of its set.
  std::vector<std::int32_t> ordinal(sets.size());
  for (std::int32_t set = 0, count = 0; set < std::ssize(ordinal); ++set)
    ordinal[set] = sets.root(set) == set ? count++ : ordinal[sets.root(set)];
  for (std::int32_t& number : all_of(numbers)) number = ordinal[number];
  return numbers;
}

void merge_small_regions(const Space& space, std::span<const Color> palette, int least_pixels,
                         cv::Mat& labels) {
  Merger(space, palette, least_pixels, labels).run(labels);
}

}  // namespace palettize
