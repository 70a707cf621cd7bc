#include "codec/lz/deflate_block.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace palettize::lz {
namespace {

class Header {
 public:
  explicit Header(const Code& code) {
    while (literals_ > kEndOfBlock + 1 && code.lengths[literals_ - 1] == 0) --literals_;
    while (distances_ > 1 && code.lengths[kFirstDistance + distances_ - 1] == 0) --distances_;
    Bytes all(code.lengths.begin(), code.lengths.begin() + literals_);
    std::copy_n(&code.lengths[kFirstDistance], distances_, std::back_inserter(all));
    description_ = LengthsCode(all);
  }

  [[nodiscard]] std::size_t bits() const { return 3 + 5 + 5 + description_.bits(kOrder); }

  void write(bool last, BitWriter& out) const {
    constexpr std::uint32_t kDynamicCodes = 2;
    out.put(last ? 1 : 0, 1);
    out.put(kDynamicCodes, 2);
    out.put(literals_ - (kEndOfBlock + 1), 5);
    out.put(distances_ - 1, 5);
    description_.write_code(kOrder, out);
    description_.write_lengths(out);
  }

 private:
  static constexpr LengthsCode::Order kOrder{16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                             11, 4,  12, 3, 13, 2, 14, 1, 15};

  int literals_ = kFirstDistance;
  int distances_ = kSymbols - kFirstDistance;
  LengthsCode description_;
};

// By Token::first_index(). With a table, literals and copies need no branch between them.
constexpr auto kFirstSymbols = [] {
  std::array<Symbol, kEndOfBlock + kMaxMatch + 1> symbols{};
  for (int literal = 0; literal <= kEndOfBlock; ++literal) symbols[literal] = {literal, 0, 0};
  for (int length = kMinMatch; length <= kMaxMatch; ++length)
    symbols[kEndOfBlock + length] = length_symbol(length);
  return symbols;
}();

int extra_bits_of(int number) {
  if (number >= kFirstDistance) return std::max((number - kFirstDistance) / 2 - 1, 0);
  return number == kFirstDistance - 1 ? 0 : std::max((number - kEndOfBlock - 1) / 4 - 1, 0);
}

// The code that suits `weights`, and what `counts` then cost.
Code code_for(Counts weights, const Counts& counts) {
  Code code;
  weights[kEndOfBlock] = std::max(weights[kEndOfBlock], 1U);
  fit_lengths(std::span(weights).first(kFirstDistance), kLongestCode,
              std::span(code.lengths).first(kFirstDistance));
  fit_lengths(std::span(weights).subspan(kFirstDistance), kLongestCode,
              std::span(code.lengths).subspan(kFirstDistance));
  code.bits = Header(code).bits() + code.lengths[kEndOfBlock];
  for (int i = 0; i < kSymbols; ++i)
    code.bits += std::size_t{counts[i]} * (code.lengths[i] + extra_bits_of(i));
  return code;
}

// Neighbours within `tolerance` standard deviations of their mean all get that mean.
Counts flattened(const Counts& counts, double tolerance) {
  constexpr int kShortestRun = 4;
  Counts flat = counts;
  const auto starts_zeros = [&](int i) {
    return i + kShortestRun <= kSymbols &&
           std::accumulate(&counts[i], &counts[i] + kShortestRun, 0U) == 0;
  };
  for (int begin = 0; begin < kSymbols;) {
    int end = begin + 1;
    double sum = counts[begin];
    while (sum > 0 && end < kSymbols && end != kFirstDistance && !starts_zeros(end)) {
      const double mean = sum / (end - begin);
      if (std::abs(counts[end] - mean) > tolerance * std::sqrt(mean + 1)) break;
      sum += counts[end++];
    }
    if (end - begin < kShortestRun) {
      ++begin;
      continue;
    }
    std::fill_n(&flat[begin], end - begin,
                std::max(static_cast<std::uint32_t>(std::lround(sum / (end - begin))), 1U));
    begin = end;
  }
  return flat;
}

}  // namespace

Counts count_symbols(std::span<const Token> tokens) {
  Counts counts{};
  for (const Token token : tokens) {
    ++counts[kFirstSymbols[token.first_index()].number];
    counts[distance_symbol(token.distance | (token.distance == 0 ? 1 : 0)).number] +=
        token.distance == 0 ? 0 : 1;
  }
  return counts;
}

Prices entropy_prices(const Counts& counts) {
  Prices prices{};
  price_symbols(std::span(counts).first(kFirstDistance), prices);
  price_symbols(std::span(counts).subspan(kFirstDistance),
                std::span(prices).subspan(kFirstDistance));
  return prices;
}

PriceList price_list(const Prices& prices) {
  const auto price_of = [&](int number) {
    return PriceList::steps(prices[number] + static_cast<float>(extra_bits_of(number)));
  };
  PriceList list{};
  for (int literal = 0; literal < kLiterals; ++literal) list.literals[literal] = price_of(literal);
  for (int length = 0; length <= kMaxMatch; ++length)
    list.lengths[length] =
        length < kMinMatch ? PriceList::kNever : price_of(length_symbol(length).number);
  for (int number = kFirstDistance; number < kSymbols; ++number)
    list.distances[number - kFirstDistance] = price_of(number);
  return list;
}

Code huffman_code(const Counts& counts) { return code_for(counts, counts); }

Code best_code(const Counts& counts) {
  Code best = huffman_code(counts);
  for (const double tolerance : {0.7, 1.0, 1.4, 1.8, 2.3, 3.0, 4.0}) {
    if (const Code code = code_for(flattened(counts, tolerance), counts); code.bits < best.bits)
      best = code;
  }
  return best;
}

void write_block(std::span<const Token> tokens, const Code& code, bool last, BitWriter& out) {
  Header(code).write(last, out);
  std::vector<std::uint32_t> words = code_words(std::span(code.lengths).first(kFirstDistance));
  std::ranges::copy(code_words(std::span(code.lengths).subspan(kFirstDistance)),
                    std::back_inserter(words));
  const auto spelled = [&](Symbol symbol) {
    const int length = code.lengths[symbol.number];
    return std::pair(words[symbol.number] | static_cast<std::uint64_t>(symbol.extra) << length,
                     length + symbol.extra_bits);
  };
  std::array<std::pair<std::uint64_t, int>, kFirstSymbols.size()> firsts{};
  std::ranges::transform(kFirstSymbols, firsts.begin(), spelled);
  for (const Token token : tokens) {
    const auto [first, first_bits] = firsts[token.first_index()];
    const int is_copy = token.distance == 0 ? 0 : 1;
    const auto [second, second_bits] = spelled(distance_symbol(token.distance | (1 - is_copy)));
    out.put(first | second * is_copy << first_bits, first_bits + second_bits * is_copy);
  }
  out.put(words[kEndOfBlock], code.lengths[kEndOfBlock]);
}

}  // namespace palettize::lz
