#pragma once

// Deflate's blocks with dynamic Huffman codes (RFC 1951, 3.2.5 to 3.2.7).

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "codec/lz/deflate_costs.hpp"
#include "codec/lz/prefix_code.hpp"
#include "codec/lz/token.hpp"
#include "palettize/image.hpp"

namespace palettize::lz {

/// Literals, the end of a block, lengths and distances, numbered in that order.
inline constexpr int kEndOfBlock = kLiterals;
inline constexpr int kFirstDistance = 286;
inline constexpr int kSymbols = kFirstDistance + 30;

constexpr Symbol length_symbol(int length) {
  return length == kMaxMatch ? Symbol{kFirstDistance - 1, 0, 0}
                             : graded(length - kMinMatch, 2, kEndOfBlock + 1);
}

constexpr Symbol distance_symbol(int distance) { return graded(distance - 1, 1, kFirstDistance); }

using Counts = std::array<std::uint32_t, kSymbols>;
Counts count_symbols(std::span<const Token> tokens);

/// Bits per symbol, without its extra bits.
using Prices = std::array<float, kSymbols>;
Prices entropy_prices(const Counts& counts);

PriceList price_list(const Prices& prices);

struct Code {
  std::array<std::uint8_t, kSymbols> lengths{};
  std::size_t bits = 0;  ///< Of the whole block, with its header.
};

Code huffman_code(const Counts& counts);

/// Also tries flatter codes, whose description is shorter.
Code best_code(const Counts& counts);

void write_block(std::span<const Token> tokens, const Code& code, bool last, BitWriter& out);

}  // namespace palettize::lz
