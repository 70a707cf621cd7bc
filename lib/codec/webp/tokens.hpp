#pragma once

#include <array>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "codec/lz/prefix_code.hpp"
#include "codec/lz/token.hpp"

namespace palettize::webp {

/// Literals, lengths and distances, numbered in that order.
inline constexpr int kFirstDistance = lz::kLiterals + 24;
inline constexpr int kSymbols = kFirstDistance + 40;
using Counts = std::array<std::uint32_t, kSymbols>;

inline lz::Symbol first_symbol(lz::Token token) {
  return token.distance == 0 ? lz::Symbol{token.value, 0, 0}
                             : lz::graded(token.value - 1, 1, lz::kLiterals);
}
inline lz::Symbol distance_symbol(int code) { return lz::graded(code - 1, 1, kFirstDistance); }

/// A picture as tokens, whose distances are the format's codes for them. Each tile of the picture
/// belongs to a group, and a token is written in the code of the tile that it starts in.
struct Tokens {
  std::vector<lz::Token> list;
  int tile_bits;
  cv::Mat groups;              ///< A byte for each tile.
  std::vector<Counts> counts;  ///< By group.

  /// Calls `visit(token, tile)` for each, with the tile's place in `groups`.
  template <class Visit>
  void for_each(int width, Visit visit) const {
    int x = 0;
    int y = 0;
    for (const lz::Token token : list) {
      visit(token, (y >> tile_bits) * groups.cols + (x >> tile_bits));
      for (x += static_cast<int>(token.length()); x >= width; x -= width) ++y;
    }
  }
};

/// Chooses tokens and groups by turns, or in no rounds takes only the plainest copies. `bytes` is
/// continuous.
Tokens tokenise(const cv::Mat& bytes, int rounds, bool may_group);

}  // namespace palettize::webp
