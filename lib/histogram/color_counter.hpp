#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "image/colors.hpp"
#include "image/histogram.hpp"

namespace palettize {

/// Counts colours exactly until there are too many, then in ever wider bins that remember their
/// means. The outcome depends on what was added, not on the order or on how it was shared out.
class ColorCounter {
 public:
  /// `expected_bins` only saves growing.
  ColorCounter(std::size_t max_bins, std::size_t expected_bins);

  static constexpr std::size_t kMaxAtOnce = 32;
  /// The colours are visible, and the weights positive.
  void add(const Color* colors, const std::uint32_t* weights, std::size_t count);

  void note_invisible() { has_invisible_ = true; }

  void merge(const ColorCounter& other);

  /// Makes the count of a sample stand for the whole, which is `factor` times as large.
  void extrapolate(std::uint64_t factor);

  [[nodiscard]] std::size_t size() const { return bins_.size(); }

  [[nodiscard]] bool exact() const { return dropped_bits_ == 0; }
  [[nodiscard]] Histogram histogram() const;

 private:
  using Sums = std::array<std::uint64_t, 4>;
  struct Bin {
    std::uint32_t key;
    std::uint64_t weight;
  };

  [[nodiscard]] std::uint32_t key_of(std::uint32_t color) const;
  std::uint32_t bin_for(std::uint32_t key);
  void absorb(const std::vector<Bin>& bins, const std::vector<Sums>& sums);
  void reindex(int dropped_bits, std::size_t room);
  void make_room();

  std::size_t max_bins_;
  int dropped_bits_ = 0;
  std::uint32_t mask_ = 0;
  int index_bits_ = 0;
  std::size_t reindex_above_ = 0;
  bool sampled_ = false;
  bool has_invisible_ = false;
  std::vector<std::uint32_t> index_;  // A hash table of places in `bins_`.
  std::vector<Bin> bins_;
  std::vector<Sums> sums_;  // For each bin; empty while the count is exact.
};

}  // namespace palettize
