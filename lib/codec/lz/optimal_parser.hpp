#pragma once

#include <span>
#include <vector>

#include "codec/lz/token.hpp"
#include "palettize/image.hpp"

namespace palettize::lz {

/// At each place of a stretch of data, ever longer and dearer copies.
struct CopyLists {
  struct Copy {
    Token token;
    std::uint16_t distance_symbol;  ///< From 0.
  };

  std::vector<Copy> copies;
  std::vector<std::uint32_t> starts{0};

  [[nodiscard]] std::span<const Copy> at(std::size_t place) const {
    return std::span(copies).subspan(starts[place], starts[place + 1] - starts[place]);
  }
  /// Adds to the open place's list, replacing a shorter copy that costs the same.
  void add(Copy copy) {
    if (copies.size() > starts.back() && copies.back().distance_symbol == copy.distance_symbol)
      copies.pop_back();
    copies.push_back(copy);
  }
  void close_place() { starts.push_back(static_cast<std::uint32_t>(copies.size())); }
};

/// The nearest copy of every length that deflate allows. They may reach back before `begin`.
/// It looks at up to `deepest` earlier places for each; a run of one byte offers as many as it is
/// long.
CopyLists find_copies(ByteView data, std::size_t begin, std::size_t end, int deepest = 512);

/// Prices that may change from place to place.
struct CostModel {
  std::span<const PriceList> lists;
  std::span<const std::uint8_t> list_at = {};  ///< By place. If empty, the first throughout.
};

/// The cheapest tokens for part of a stretch, which is short enough for sums of 32 bits.
std::vector<Token> cheapest_tokens(ByteView stretch, const CopyLists& copies, std::size_t begin,
                                   std::size_t end, const CostModel& cost_model);

inline constexpr std::size_t kLongestStretch = 2 << 20;

}  // namespace palettize::lz
