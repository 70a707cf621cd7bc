#include "histogram/color_counter.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace palettize {
namespace {

// A collision costs a mispredicted branch, so the index is kept mostly empty.
constexpr std::size_t kIndexPerBin = 4;
constexpr std::uint32_t kFree = UINT32_MAX;

void add_to(std::array<std::uint64_t, 4>& sums, Color color, std::uint64_t weight) {
  sums[0] += color.b * weight;
  sums[1] += color.g * weight;
  sums[2] += color.r * weight;
  sums[3] += color.a * weight;
}

}  // namespace

// Opaque colours keep alpha 255, so that no bin mixes them with translucent ones.
std::uint32_t ColorCounter::key_of(std::uint32_t color) const {
  constexpr std::uint32_t kOpaqueBits = 0xFF000000;
  return color & (color >= kOpaqueBits ? mask_ | kOpaqueBits : mask_);
}

inline std::uint32_t ColorCounter::bin_for(std::uint32_t key) {
  // Colours lie on a lattice, which a bare multiplicative hash would pile into runs.
  for (std::size_t at = hash_bits(key ^ key >> 13U, index_bits_);;
       at = (at + 1) & (index_.size() - 1)) {
    if (index_[at] == kFree) [[unlikely]] {
      index_[at] = static_cast<std::uint32_t>(bins_.size());
      bins_.push_back({key, 0});
      if (!exact()) sums_.emplace_back();
    }
    if (bins_[index_[at]].key == key) [[likely]] {
      return index_[at];
    }
  }
}

// Finding all the bins before changing any lets the cache misses overlap.
void ColorCounter::add(const Color* colors, const std::uint32_t* weights, std::size_t count) {
  std::array<std::uint32_t, kMaxAtOnce> found{};
  for (std::size_t i = 0; i < count; ++i) found[i] = bin_for(key_of(packed(colors[i])));
  for (std::size_t i = 0; i < count; ++i) bins_[found[i]].weight += weights[i];
  if (!exact()) {
    for (std::size_t i = 0; i < count; ++i) add_to(sums_[found[i]], colors[i], weights[i]);
  }
  if (bins_.size() > reindex_above_) make_room();
}

ColorCounter::ColorCounter(std::size_t max_bins, std::size_t expected_bins) : max_bins_(max_bins) {
  reindex(0, std::max(std::min(expected_bins, max_bins), kMaxAtOnce));
}

// The bins must be no wider than these.
void ColorCounter::absorb(const std::vector<Bin>& bins, const std::vector<Sums>& sums) {
  for (std::size_t i = 0; i < bins.size(); ++i) {
    const std::uint32_t bin = bin_for(key_of(bins[i].key));
    bins_[bin].weight += bins[i].weight;
    if (!sums.empty()) {
      std::ranges::transform(sums_[bin], sums[i], sums_[bin].begin(), std::plus());
    } else if (!exact()) {
      add_to(sums_[bin], std::bit_cast<Color>(bins[i].key), bins[i].weight);
    }
  }
}

void ColorCounter::reindex(int dropped_bits, std::size_t room) {
  dropped_bits_ = dropped_bits;
  mask_ = ((0xFFU << dropped_bits) & 0xFFU) * 0x01010101U;
  index_bits_ = static_cast<int>(std::bit_width(kIndexPerBin * room - 1));
  index_.assign(std::size_t{1} << index_bits_, kFree);
  reindex_above_ = std::min(max_bins_, index_.size() / kIndexPerBin);
  const std::vector<Bin> bins = std::exchange(bins_, {});
  const std::vector<Sums> sums = std::exchange(sums_, {});
  bins_.reserve(room + kMaxAtOnce);
  if (!exact()) sums_.reserve(room + kMaxAtOnce);
  absorb(bins, sums);
}

void ColorCounter::make_room() {
  while (bins_.size() > max_bins_) reindex(dropped_bits_ + 1, max_bins_);
  if (bins_.size() > reindex_above_) reindex(dropped_bits_, std::min(max_bins_, 2 * bins_.size()));
}

void ColorCounter::merge(const ColorCounter& other) {
  sampled_ = sampled_ || other.sampled_;
  has_invisible_ = has_invisible_ || other.has_invisible_;
  const std::size_t most = bins_.size() + other.bins_.size();
  if (other.dropped_bits_ > dropped_bits_ || most > index_.size() / 2) {
    reindex(std::max(dropped_bits_, other.dropped_bits_), std::min(most, max_bins_));
  }
  absorb(other.bins_, other.sums_);
  make_room();
}

void ColorCounter::extrapolate(std::uint64_t factor) {
  sampled_ = true;
  for (Bin& bin : bins_) bin.weight *= factor;
  for (Sums& sums : sums_) {
    for (std::uint64_t& sum : sums) sum *= factor;
  }
}

Histogram ColorCounter::histogram() const {
  std::vector<Histogram::Entry> entries(bins_.size());
  for (std::size_t i = 0; i < bins_.size(); ++i) {
    const auto weight = static_cast<double>(bins_[i].weight);
    const auto mean = [&](std::size_t channel) {
      return cv::saturate_cast<std::uint8_t>(static_cast<double>(sums_[i][channel]) / weight);
    };
    entries[i] = {
        exact() ? std::bit_cast<Color>(bins_[i].key) : Color{mean(0), mean(1), mean(2), mean(3)}, 0,
        weight};
  }
  return {std::move(entries), exact() && !sampled_, has_invisible_};
}

}  // namespace palettize
