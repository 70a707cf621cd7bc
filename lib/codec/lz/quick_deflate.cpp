#include "codec/lz/quick_deflate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "codec/lz/common_length.hpp"
#include "codec/lz/deflate_block.hpp"
#include "codec/lz/sparse_parser.hpp"
#include "kernels/kernels.hpp"

namespace palettize::lz {
namespace {

// The candidates are the latest places that start with the same so many bytes, and the best of
// those just above.
constexpr std::array kKeyBytes{3, 6};
constexpr int kHashedWays = kKeyBytes.size();
constexpr int kWays = kHashedWays + 1;
constexpr int kHashBits = 14;
constexpr int kWord = sizeof(std::uint64_t);
// A copy this long is taken at once, and the places inside it are not searched.
constexpr int kLongCopy = 48;
constexpr int kPlacesAtOnce = 512;  // For the kernel, which looks kLongCopy farther.
// Places are priced and chosen in stretches that stay in the cache.
constexpr int kStretch = 2048;

class QuickParser {
 public:
  QuickParser(ByteView data, int begin, int row_size)
      : data_(data.data()), size_(static_cast<int>(data.size())), row_size_(row_size), at_(begin) {
    for (int place = std::max(begin - kDeflateWindow, 0); place < std::min(begin, size_ - kWord);
         ++place)
      remember(place);
    Counts counts{};
    for (int place = begin; place < std::min(begin + 2 * kStretch, size_); ++place)
      ++counts[data_[place]];
    Prices prices = entropy_prices(counts);
    constexpr float kPerSymbolOfACopy = 3.5F;
    std::fill(prices.begin() + kEndOfBlock, prices.end(), kPerSymbolOfACopy);
    set_prices(prices);
  }

  [[nodiscard]] bool done() const { return at_ == size_; }

  void set_prices(const Prices& prices) {
    prices_ = price_list(prices);
    for (int i = 0; i < std::ssize(by_distance_); ++i)
      by_distance_[i] = prices_.distances[graded(i < kNear ? i : (i - kNear) * kFarStep, 1).number];
  }

  // Adds the tokens for at least one more byte.
  void advance(std::vector<Token>& tokens) {
    const int begin = at_;
    const int end = std::min(begin + kStretch, size_ - kWord);
    if (begin >= end) return tokens.push_back({data_[at_++], 0});
    int place = begin;
    while (place < end && find_copies(place, copies_[place - begin])) ++place;
    take_cheapest(begin, place, tokens);
    if (place < end) take_long_copies(copies_[place - begin], tokens);
  }

 private:
  using Copies = std::array<Token, kWays>;

  // Distances beyond the near ones share a symbol in steps, which keeps their table small.
  static constexpr int kNear = 256;
  static constexpr int kFarStep = 128;
  static int distance_index(int distance) {
    return distance <= kNear ? distance - 1 : kNear + (distance - 1) / kFarStep;
  }

  [[nodiscard]] std::uint32_t price_of(int length, int distance) const {
    return prices_.lengths[length] + by_distance_[distance_index(distance)];
  }

  // Places are kept modulo 2^16. One that is stale still lies within the data, and is checked.
  std::uint16_t& slot(int way, std::uint64_t word) {
    constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    return latest_[(way << kHashBits) +
                   ((word << 8 * (kWord - kKeyBytes[way])) * kGoldenRatio >> (64 - kHashBits))];
  }

  void remember(int place) {
    for (int way = 0; way < kHashedWays; ++way)
      slot(way, word_at(data_ + place)) = static_cast<std::uint16_t>(place);
  }

  Token copy_above(int place) {
    if (place >= above_begin_ + kPlacesAtOnce) {
      above_begin_ = place;
      const int rows =
          row_size_ <= kCopyAboveReach
              ? 0
              : std::min((std::min(place, kDeflateWindow) - kCopyAboveReach) / row_size_,
                         kCopyAboveRows);
      above_.fill({0, 1});
      if (rows > 0)
        kernels().copies_above(data_ + place, std::min(kPlacesAtOnce + kLongCopy, size_ - place),
                               row_size_, rows, above_.data());
    }
    const CopyAbove copy = above_[place - above_begin_];
    return {std::min<std::uint16_t>(copy.length, kLongCopy), copy.distance};
  }

  // False if one is long.
  bool find_copies(int place, Copies& copies) {
    const std::uint8_t* here = data_ + place;
    const std::uint64_t word = word_at(here);
    copies[kHashedWays] = copy_above(place);
    bool all_short = copies[kHashedWays].value < kLongCopy;
#pragma GCC unroll 4
    for (int way = 0; way < kHashedWays; ++way) {
      const int latest = std::exchange(slot(way, word), static_cast<std::uint16_t>(place));
      const int distance = ((place - latest - 1) & (kDeflateWindow - 1)) + 1;
      if (distance > place) [[unlikely]] {
        copies[way] = {0, 1};
        continue;
      }
      const std::uint64_t change = word ^ word_at(here - distance);
      int length = std::countr_zero(change) / 8;
      if (change == 0) {
        length = common_length(here, here - distance, kWord, std::min(kLongCopy, size_ - place));
        all_short = all_short && length < kLongCopy;
      }
      copies[way] = {static_cast<std::uint16_t>(length), static_cast<std::uint16_t>(distance)};
    }
    return all_short;
  }

  // No copy needs cutting short, as the one after it can as well start later.
  void take_cheapest(int begin, int end, std::vector<Token>& tokens) {
    constexpr unsigned kChoiceBits = 3;
    const int size = end - begin;
    std::fill_n(&rest_[size], kLongCopy, 0);
    std::uint32_t best = 0;
    for (int i = size - 1; i >= 0; --i) {
      std::uint32_t copy = UINT32_MAX;
#pragma GCC unroll 4
      for (unsigned way = 0; way < kWays; ++way) {
        const Token token = copies_[i][way];
        const std::uint32_t price = rest_[i + std::max<int>(token.value, kMinMatch)] +
                                    price_of(token.value, token.distance);
        copy = std::min(copy, price << kChoiceBits | way);
      }
      const std::uint32_t chosen =
          std::min(copy, (best + prices_.literals[data_[begin + i]]) << kChoiceBits | kWays);
      rest_[i] = best = chosen >> kChoiceBits;
      const std::uint32_t way = chosen % (1U << kChoiceBits);
      const Token token = copies_[i][std::min<unsigned>(way, kWays - 1)];
      const std::array<Token, 2> either{token, Token{data_[begin + i], 0}};
      copies_[i][0] = either[static_cast<std::size_t>(way == kWays)];
      steps_[i] = static_cast<std::uint8_t>(copies_[i][0].length());
    }
    int i = 0;
    for (; i < size; i += steps_[i]) tokens.push_back(copies_[i][0]);
    at_ = begin + i;
    for (int place = end; place < std::min(at_, size_ - kWord); ++place) remember(place);
  }

  // Runs and the row above are tried too, since the places inside long copies are forgotten.
  void take_long_copies(const Copies& found, std::vector<Token>& tokens) {
    constexpr int kWorthOfAByte = 8;  // In steps of price, where copies are this long.
    for (;;) {
      const int most = std::min(kMaxMatch, size_ - at_);
      Token best{0, 0};
      int best_gain = INT32_MIN;
      const auto consider = [&](int distance) {
        if (distance > std::min(at_, kDeflateWindow)) return;
        const int length = common_length(data_ + at_, data_ + at_ - distance, 0, most);
        const int gain = length * kWorthOfAByte - static_cast<int>(price_of(length, distance));
        if (length >= kLongCopy / 2 && gain > best_gain) {
          best_gain = gain;
          best = {static_cast<std::uint16_t>(length), static_cast<std::uint16_t>(distance)};
        }
      };
      consider(1);
      if (best.value < kMaxMatch) {
        consider(row_size_);
        for (const Token token : found) consider(token.distance);
      }
      if (best.distance == 0) return;
      tokens.push_back(best);
      at_ += best.value;
      const int skipped = best.distance == 1 ? best.value - kWord : 1;
      for (int place = at_ - best.value + skipped; place < std::min(at_, size_ - kWord); ++place)
        remember(place);
      if (best.value < kMaxMatch) return;
    }
  }

  const std::uint8_t* data_;
  int size_;
  int row_size_;
  int at_;
  std::vector<std::uint16_t> latest_ = std::vector<std::uint16_t>(kHashedWays << kHashBits);
  PriceList prices_{};
  std::array<std::uint32_t, kNear + kDeflateWindow / kFarStep> by_distance_{};
  std::array<CopyAbove, kPlacesAtOnce + kLongCopy> above_{};
  int above_begin_ = -kPlacesAtOnce;
  std::array<Copies, kStretch> copies_{};
  std::array<std::uint8_t, kStretch> steps_{};
  std::array<std::uint32_t, kStretch + kLongCopy> rest_{};  // The price from each place to the end.
};

// Gives SparseParser the prices of the symbols that it has chosen so far.
class SparseTokenizer {
 public:
  SparseTokenizer(ByteView data, int begin, int row_size) : parser_(data, begin, row_size) {
    constexpr float kLiteralBits = 6;
    constexpr float kCopySymbolBits = 4.5F;
    constexpr float kRunSymbolBits = 2;
    Prices prices{};
    prices.fill(kCopySymbolBits);
    std::fill_n(prices.begin(), kLiterals, kLiteralBits);
    prices[length_symbol(kMaxMatch).number] = prices[distance_symbol(1).number] = kRunSymbolBits;
    set_prices(prices);
  }

  [[nodiscard]] bool done() const { return parser_.done(); }

  void advance(std::vector<Token>& tokens) {
    constexpr double kDecay = 0.7;
    constexpr std::uint32_t kMinSymbolCount = 1000;
    const std::size_t first = tokens.size();
    parser_.advance(prices_, distance_prices_, tokens);
    const Counts added = count_symbols(std::span(tokens).subspan(first));
    for (int i = 0; i < kSymbols; ++i)
      counts_[i] = static_cast<std::uint32_t>(std::lround(kDecay * counts_[i])) + added[i];
    if (std::ranges::fold_left(counts_, 0U, std::plus()) > kMinSymbolCount)
      set_prices(entropy_prices(counts_));
  }

 private:
  void set_prices(const Prices& prices) {
    prices_ = price_list(prices);
    for (int distance = 1; distance <= kDeflateWindow;) {
      const Symbol symbol = graded(distance - 1, 1);
      std::fill_n(&distance_prices_[distance], 1 << symbol.extra_bits,
                  static_cast<std::uint16_t>(prices_.distances[symbol.number]));
      distance += 1 << symbol.extra_bits;
    }
  }

  SparseParser parser_;
  Counts counts_{};
  PriceList prices_{};
  std::vector<std::uint16_t> distance_prices_ = std::vector<std::uint16_t>(kDeflateWindow + 1);
};

template <class Parser, class OnBlock>
Bytes write_blocks(Parser& parser, std::size_t block_tokens, bool last, OnBlock on_block) {
  BitWriter out;
  std::vector<Token> tokens;
  while (!parser.done()) {
    tokens.clear();
    while (!parser.done() && tokens.size() < block_tokens) parser.advance(tokens);
    const Counts counts = count_symbols(tokens);
    write_block(tokens, huffman_code(counts), last && parser.done(), out);
    on_block(counts);
  }
  if (last) return out.finish();
  out.put(0, 3);  // An empty stored block ends on a whole byte.
  Bytes stream = out.finish();
  stream.insert(stream.end(), {0x00, 0x00, 0xFF, 0xFF});
  return stream;
}

}  // namespace

Bytes quick_deflate(ByteView data, std::size_t begin, std::size_t row_size, bool last) {
  constexpr std::size_t kBlockTokens = 12000;
  QuickParser parser(data, static_cast<int>(begin), static_cast<int>(row_size));
  return write_blocks(parser, kBlockTokens, last,
                      [&](const Counts& counts) { parser.set_prices(entropy_prices(counts)); });
}

Bytes sparse_deflate(ByteView data, std::size_t begin, std::size_t row_size, bool last) {
  // The parts of a screenshot differ more than those of a photograph.
  constexpr std::size_t kBlockTokens = 4000;
  SparseTokenizer parser(data, static_cast<int>(begin), static_cast<int>(row_size));
  return write_blocks(parser, kBlockTokens, last, [](const Counts&) {});
}

}  // namespace palettize::lz
