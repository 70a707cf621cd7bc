#include "codec/lz/smallest_deflate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/arithmetic.hpp"
#include "base/parallel.hpp"
#include "codec/lz/deflate_block.hpp"
#include "codec/lz/optimal_parser.hpp"

namespace palettize::lz {
namespace {

struct Block {
  std::vector<Token> tokens;
  Code code;
};

Block block_of(std::vector<Token> tokens) {
  const Code code = best_code(count_symbols(tokens));
  return {std::move(tokens), code};
}

// Without the extra bits, which no cut changes.
float rough_bits(const Counts& counts) {
  constexpr float kToDescribeASymbol = 2;
  const auto weight = [](std::uint32_t count) {
    return count < 2 ? 0 : static_cast<float>(count) * std::log2(static_cast<float>(count));
  };
  float bits = weight(std::accumulate(counts.begin(), counts.begin() + kFirstDistance, 0U)) +
               weight(std::accumulate(counts.begin() + kFirstDistance, counts.end(), 0U));
  for (const std::uint32_t count : counts)
    bits += count == 0 ? 0 : kToDescribeASymbol - weight(count);
  return bits;
}

Prices code_prices(const Code& code) {
  constexpr float kUnusedPrice = 13;
  Prices prices{};
  for (int i = 0; i < kSymbols; ++i)
    prices[i] = code.lengths[i] == 0 ? kUnusedPrice : static_cast<float>(code.lengths[i]);
  return prices;
}

struct Stretch {
  ByteView bytes;
  CopyLists copies;

  [[nodiscard]] std::vector<Token> cheapest(std::size_t begin, std::size_t end,
                                            const Prices& prices) const {
    return cheapest_tokens(bytes, copies, begin, end, {std::array{price_list(prices)}});
  }
};

// Tokens set prices and prices choose tokens, for as long as the block shrinks.
Block improved(const Stretch& stretch, std::size_t begin, std::size_t end, Block best) {
  constexpr int kMostRounds = 8;
  constexpr std::size_t kLeastGainOneIn = 4000;
  for (const bool by_entropy : {true, false}) {
    for (int round = 0; round < kMostRounds; ++round) {
      const Prices prices =
          by_entropy ? entropy_prices(count_symbols(best.tokens)) : code_prices(best.code);
      Block next = block_of(stretch.cheapest(begin, end, prices));
      const bool is_worth_more = next.code.bits + next.code.bits / kLeastGainOneIn < best.code.bits;
      if (next.code.bits < best.code.bits) best = std::move(next);
      if (!is_worth_more) break;
    }
  }
  return best;
}

Counts operator-(Counts a, const Counts& b) {
  std::ranges::transform(a, b, a.begin(), std::minus());
  return a;
}

// Cuts the tokens where new codes pay for themselves.
class Splitter {
 public:
  explicit Splitter(std::span<const Token> tokens) : tokens_(tokens), totals_(1) {
    for (std::size_t at = kStride; at <= tokens.size(); at += kStride)
      totals_.push_back(counts_before(at, totals_.size() - 1));
  }

  /// The ends of the blocks.
  [[nodiscard]] std::vector<std::size_t> split() const {
    std::vector<std::size_t> ends;
    for (std::vector<std::size_t> open{tokens_.size()}; !open.empty();) {
      const std::size_t cut = best_cut(ends.empty() ? 0 : ends.back(), open.back());
      if (cut < open.back()) {
        open.push_back(cut);
      } else {
        ends.push_back(cut);
        open.pop_back();
      }
    }
    return ends;
  }

 private:
  static constexpr std::size_t kStride = 256;

  [[nodiscard]] Counts counts_before(std::size_t at, std::size_t known) const {
    Counts counts = count_symbols(tokens_.subspan(known * kStride, at - known * kStride));
    std::ranges::transform(counts, totals_[known], counts.begin(), std::plus());
    return counts;
  }

  [[nodiscard]] Counts counts_before(std::size_t at) const {
    return counts_before(at, at / kStride);
  }

  // Samples ever more finely around the best so far. Gives `end` if no cut pays.
  [[nodiscard]] std::size_t best_cut(std::size_t begin, std::size_t end) const {
    constexpr std::size_t kSamples = 10;
    constexpr std::size_t kFinestStep = 4;
    const Counts first = counts_before(begin);
    const Counts last = counts_before(end);
    std::pair best(HUGE_VALF, end);
    std::size_t low = begin;
    std::size_t high = end;
    for (std::size_t step = 0; (step = (high - low) / kSamples) >= kFinestStep;) {
      for (std::size_t cut = low + step; cut < high; cut += step) {
        const Counts middle = counts_before(cut);
        best = std::min(best, {rough_bits(middle - first) + rough_bits(last - middle), cut});
      }
      low = std::max(best.second, begin + step) - step;
      high = std::min(best.second + step, end);
    }
    const Counts middle = counts_before(best.second);
    return huffman_code(middle - first).bits + huffman_code(last - middle).bits <
                   huffman_code(last - first).bits
               ? best.second
               : end;
  }

  std::span<const Token> tokens_;
  std::vector<Counts> totals_;  // Of the tokens before each multiple of kStride.
};

// The rounds settle near where they start. Dear copies at first end a little smaller than cheap
// ones.
Prices first_prices(ByteView stretch) {
  constexpr float kPerSymbolOfACopy = 6;
  Counts literals{};
  for (const std::uint8_t byte : stretch) ++literals[byte];
  Prices prices = entropy_prices(literals);
  std::fill(prices.begin() + kEndOfBlock, prices.end(), kPerSymbolOfACopy);
  return prices;
}

std::vector<Block> blocks_for(ByteView data, std::size_t begin, std::size_t end) {
  const Stretch stretch{data.subspan(begin, end - begin), find_copies(data, begin, end)};
  const std::vector<Token> tokens = stretch.cheapest(0, end - begin, first_prices(stretch.bytes));
  std::vector<Block> blocks;
  std::vector<std::size_t> starts{0};
  std::size_t first = 0;
  for (const std::size_t last : Splitter(tokens).split()) {
    const auto part = std::span(tokens).subspan(first, last - first);
    blocks.push_back(block_of({part.begin(), part.end()}));
    starts.push_back(starts.back());
    for (const Token token : part) starts.back() += token.length();
    first = last;
  }
  parallel_for(blocks.size(), [&](std::size_t i) {
    blocks[i] = improved(stretch, starts[i], starts[i + 1], std::move(blocks[i]));
  });
  return blocks;
}

}  // namespace

Bytes smallest_deflate(ByteView data) {
  std::vector<std::vector<Block>> stretches(divide_up(data.size(), kLongestStretch));
  const std::size_t step = divide_up(data.size(), stretches.size());
  parallel_for(stretches.size(), [&](std::size_t i) {
    stretches[i] = blocks_for(data, i * step, std::min((i + 1) * step, data.size()));
  });
  BitWriter out;
  for (const std::vector<Block>& blocks : stretches) {
    for (const Block& block : blocks)
      write_block(block.tokens, block.code, &block == &stretches.back().back(), out);
  }
  return out.finish();
}

}  // namespace palettize::lz
