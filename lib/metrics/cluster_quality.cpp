#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/parallel.hpp"
#include "color/point_set.hpp"
#include "color/vector_set.hpp"
#include "image/colors.hpp"
#include "image/pixel_source.hpp"
#include "palettize/error.hpp"
#include "palettize/metrics.hpp"

namespace palettize {
namespace {

using Entries = std::vector<Histogram::Entry>;

// Each label's visible colours. Most that come again are counted at once, which leaves few to sort.
std::vector<Entries> list_members(const PixelSource& source, const IndexedImage& result) {
  constexpr int kRecentBits = 16;
  struct Recent {
    std::uint32_t color = 0;  // Which no visible one is.
    std::int32_t label = 0;
    std::size_t place = 0;
  };
  std::vector<Recent> recents(std::size_t{1} << kRecentBits);
  std::vector<Entries> members(result.palette().size());
  std::vector<Color> row = source.row_buffer();
  std::vector<std::int32_t> labels(source.width());
  for (int y = 0; y < source.height(); ++y) {
    source.read(y, row.data());
    load_label_row(labels_of(result), y, labels);
    for (int x = 0; x < source.width(); ++x) {
      if (row[x].a == 0) continue;
      Entries& entries = members[labels[x]];
      Recent& recent =
          recents[(hash_bits(packed(row[x]), kRecentBits) + labels[x]) % recents.size()];
      if (recent.color != packed(row[x]) || recent.label != labels[x]) {
        recent = {packed(row[x]), labels[x], entries.size()};
        entries.push_back({row[x], 0, 0});
      }
      ++entries[recent.place].weight;
    }
  }
  return members;
}

Entries merged(Entries members) {
  std::ranges::sort(members, {}, [](const Histogram::Entry& entry) { return packed(entry.color); });
  Entries distinct;
  for (const Histogram::Entry& member : members) {
    if (distinct.empty() || distinct.back().color != member.color)
      distinct.push_back({member.color, 0, 0});
    distinct.back().weight += member.weight;
  }
  return distinct;
}

// The distinct visible colours of each label in use.
std::vector<PointSet> gather_clusters(const PixelSource& source, const IndexedImage& result) {
  std::vector<Entries> members = list_members(source, result);
  std::erase_if(members, [](const Entries& entries) { return entries.empty(); });
  parallel_for(members.size(), [&](std::size_t i) { members[i] = merged(std::move(members[i])); });
  const Space space(ColorSpace::srgb);
  std::vector<PointSet> clusters;
  clusters.reserve(members.size());
  for (Entries& entries : members)
    clusters.emplace_back(Histogram(std::move(entries), true, false), space);
  return clusters;
}

template <class Points>
double davies_bouldin(const std::vector<Points>& clusters) {
  std::vector<typename Points::Point> centres;
  std::vector<double> spreads;
  for (const Points& cluster : clusters) {
    centres.push_back(cluster.mean());
    double distance = 0;
    double weight = 0;
    for (std::size_t block = 0, i = 0; block < cluster.blocks().size(); ++block) {
      for (const float square : cluster.squared_distances(block, centres.back())) {
        distance += cluster.weights()[i] * std::sqrt(square);
        weight += cluster.weights()[i++];
      }
    }
    spreads.push_back(distance / weight);
  }
  std::vector<double> worst(clusters.size());
  parallel_for(worst.size(), [&](std::size_t i) {
    for (std::size_t j = 0; j < worst.size(); ++j) {
      const double apart = std::sqrt(squared_distance(centres[i], centres[j]));
      if (apart > 0) worst[i] = std::max(worst[i], (spreads[i] + spreads[j]) / apart);
    }
  });
  return std::accumulate(worst.begin(), worst.end(), 0.0) / static_cast<double>(worst.size());
}

template <int kSign>
void lower_to_least(const std::array<float, kBlockPoints>& squares, float& best) {
  for (const float square : squares) best = std::min(best, kSign * square);
}

// Lowers `best` to the least of kSign times the squared distance of two points, one from each set.
// That of two boxes bounds those of the points in them, so most groups and blocks are never opened.
template <int kSign, class Points, class Bounds = typename Points::Bounds>
void minimise_over_pairs(const Points& a, const Points& b, float& best) {
  const auto may_beat = [&](const Bounds& p, const Bounds& q) {
    return (kSign > 0 ? p.squared_gap(q) : -p.squared_span(q)) < best;
  };
  const auto search_group = [&](std::size_t p, const auto& group) {
    std::vector<std::size_t> near;
    for (std::size_t q = group.first_block; q < group.end_block; ++q) {
      if (may_beat(a.blocks()[p], b.blocks()[q])) near.push_back(q);
    }
    for (std::size_t i = p * kBlockPoints;
         i < (p + 1) * kBlockPoints && !near.empty() && a.weights()[i] > 0; ++i) {
      const Bounds point{a[i], a[i]};
      if (!may_beat(point, group.box)) continue;
      for (const std::size_t q : near) {
        if (!may_beat(point, b.blocks()[q])) continue;
        lower_to_least<kSign>(b.squared_distances(q, point.low), best);
      }
    }
  };
  for (const auto& g : a.groups()) {
    for (const auto& h : b.groups()) {
      for (std::size_t p = g.first_block; p < g.end_block && may_beat(g.box, h.box); ++p)
        search_group(p, h);
    }
  }
}

template <class Points>
ClusterQuality quality_of(const std::vector<Points>& clusters) {
  if (clusters.size() < 2) return {};
  float separation = HUGE_VALF;
  float minus_diameter = 0;
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    minimise_over_pairs<-1>(clusters[i], clusters[i], minus_diameter);
    for (std::size_t j = 0; j < i && separation > 0; ++j)
      minimise_over_pairs<1>(clusters[i], clusters[j], separation);
  }
  ClusterQuality quality{davies_bouldin(clusters), {}};
  if (minus_diameter < 0)
    quality.dunn = std::sqrt(static_cast<double>(separation) / -minus_diameter);
  return quality;
}

}  // namespace

ClusterQuality cluster_quality(const cv::Mat& pixels, const IndexedImage& result) {
  if (pixels.size() != result.size()) throw Error("the image and its labels differ in size");
  return quality_of(gather_clusters(PixelSource(pixels), result));
}

ClusterQuality cluster_quality(const cv::Mat& rows, std::span<const std::int32_t> labels) {
  if (rows.empty() || std::ssize(labels) != rows.rows)
    throw UsageError("there has to be a label for each row");
  std::map<std::int32_t, std::vector<VectorSet::Member>> members;
  for (std::uint32_t row = 0; row < labels.size(); ++row) {
    if (labels[row] >= 0) members[labels[row]].push_back({row, 1});
  }
  const Scaling scaling(rows, {});
  std::vector<VectorSet> clusters;
  clusters.reserve(members.size());
  for (const auto& cluster : members) clusters.emplace_back(rows, scaling, cluster.second);
  return quality_of(clusters);
}

}  // namespace palettize
