#include "mapping/parse/edge_index.hpp"

#include <algorithm>

namespace palettize {

EdgeIndex::EdgeIndex(const CentreSet& centres, const CopyWindow& window, int max_distance)
    : window_(window), max_distance_(max_distance - kMaxOffset) {
  for (std::size_t i = 0; i < centres.size(); ++i) tones_[i] = get_tone(centres[i]);
}

std::uint8_t EdgeIndex::get_tone(Vec4 point) {
  constexpr float kMidGrey = 128;
  return static_cast<std::uint8_t>(std::clamp(point[0] + kMidGrey, 0.0F, 255.0F));
}

EdgeIndex::Bucket& EdgeIndex::get_bucket(int first_label, int second_label) {
  const auto classify = [&](int label) { return tones_[label] * kToneClasses / (UINT8_MAX + 1); };
  return buckets_[classify(first_label) * kToneClasses + classify(second_label)];
}

void EdgeIndex::index_new_edges() {
  constexpr int kLength = std::tuple_size_v<Signature>;
  const std::int64_t end = window_.position() - kLength + 2;
  indexed_end_ = std::max(indexed_end_, window_.position() - max_distance_);
  const std::uint8_t* before =
      window_.bytes_at(static_cast<int>(window_.position() - indexed_end_) + 1);
  for (; indexed_end_ < end; ++indexed_end_, ++before) {
    if (before[0] == before[1]) continue;
    auto& [signatures, positions, first] = get_bucket(before[1], before[2]);
    if (positions.size() == kCapacity) {
      for (std::size_t plane = 0; plane < kLength; ++plane)
        std::copy_n(&signatures[plane * kCapacity + kMaxSearched], kMaxSearched,
                    &signatures[plane * kCapacity]);
      positions.erase(positions.begin(), positions.begin() + kMaxSearched);
      first -= kMaxSearched;
    }
    for (std::size_t plane = 0; plane < kLength; ++plane)
      signatures[plane * kCapacity + positions.size()] = tones_[before[plane]];
    positions.push_back(indexed_end_);
    if (positions.size() - first > kMaxSearched) ++first;
  }
}

std::span<const std::int32_t> EdgeIndex::find_distances(const Signature& signature,
                                                        std::array<int, 2> labels, int offset) {
  index_new_edges();
  auto& [signatures, positions, first] = get_bucket(labels[0], labels[1]);
  while (first < positions.size() && positions[first] < window_.position() - max_distance_) ++first;
  const auto found =
      std::span(distances_)
          .first(kernels().find_similar(
              {&signatures[first], kCapacity, positions.size() - first, signature, offset == 0},
              distances_.data()));
  for (std::int32_t& value : found)
    value = static_cast<std::int32_t>(window_.position() + offset - positions[first + value]);
  return found;
}

}  // namespace palettize
