#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "palettize/palette.hpp"

namespace palettize {

/// Distinct visible colours with positive weights. Opaque colours come first, and within each
/// kind the order follows a space-filling curve, so that neighbours in the list are alike.
class Histogram {
 public:
  struct Entry {
    Color color;
    std::uint32_t curve_position;
    double weight;
  };

  /// The colours must be distinct; `curve_position` is filled in here.
  Histogram(std::vector<Entry> entries, bool exact, bool has_invisible);

  /// Multiplies the weights of a run of entries by a positive factor.
  void scale(std::size_t begin, std::size_t end, double factor) {
    for (std::size_t i = begin; i < end; ++i) entries_[i].weight *= factor;
  }

  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  /// Whether these are all of the image's visible colours, and not the means of bins.
  [[nodiscard]] bool exact() const { return exact_; }
  [[nodiscard]] bool has_invisible() const { return has_invisible_; }

 private:
  std::vector<Entry> entries_;
  bool exact_;
  bool has_invisible_;
};

}  // namespace palettize
