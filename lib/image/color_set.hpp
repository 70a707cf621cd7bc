#pragma once

#include <bitset>
#include <cstdint>
#include <unordered_set>

#include "image/colors.hpp"

namespace palettize {

/// A set of colours that is quick to say no, for asking about every pixel.
class ColorSet {
 public:
  /// Whether the colour was new.
  bool insert(Color color) {
    maybe_.set(hash_bits(packed(color), kFilterBits));
    return members_.insert(packed(color)).second;
  }
  [[nodiscard]] bool contains(Color color) const {
    return maybe_[hash_bits(packed(color), kFilterBits)] && members_.contains(packed(color));
  }
  [[nodiscard]] bool empty() const { return members_.empty(); }

 private:
  static constexpr int kFilterBits = 14;
  std::bitset<1 << kFilterBits> maybe_;
  std::unordered_set<std::uint32_t> members_;
};

}  // namespace palettize
