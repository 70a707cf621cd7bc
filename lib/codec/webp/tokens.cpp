#include "codec/webp/tokens.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "base/arithmetic.hpp"
#include "base/parallel.hpp"
#include "codec/lz/common_length.hpp"
#include "codec/lz/optimal_parser.hpp"
#include "codec/webp/costs.hpp"
#include "codec/webp/groups.hpp"

namespace palettize::webp {
namespace {

using lz::CopyLists;

constexpr std::size_t kUsualStretch = 256 << 10;

int near_distance(int code, int width) {
  return std::max(kNearPlaces[code].up * width + kNearPlaces[code].left, 1);
}

std::vector<lz::Token> joined(std::vector<std::vector<lz::Token>> parts) {
  std::size_t size = 0;
  for (const auto& part : parts) size += part.size();
  std::vector<lz::Token> all;
  all.reserve(size);
  for (auto& part : parts) {
    all.insert(all.end(), part.begin(), part.end());
    part = std::vector<lz::Token>();
  }
  return all;
}

// How long a copy from each near place would be, for one place after another.
class NearCopies {
 public:
  NearCopies(ByteView data, int width) : data_(data) {
    for (int code = 0; code < kNearCodes; ++code) distances_[code] = near_distance(code, width);
  }

  // Adds ever longer ones, and returns the longest's length.
  int add_to(CopyLists& lists, std::size_t place, int most) {
    // Well inside a long copy, only it and the cheapest codes are worth a look.
    constexpr std::size_t kLong = 16;
    constexpr int kCheapest = 4;
    const bool is_inside = ends_[winner_] > place + kLong;
    int longest = 0;
    int best = 0;
    for (int code = 0; code < kNearCodes && longest < most; ++code) {
      if (is_inside && code == kCheapest) code = std::max(winner_, code);
      if (is_inside && code > std::max(winner_, kCheapest)) break;
      const auto distance = static_cast<std::size_t>(distances_[code]);
      // Only a copy that reaches past the longest matters, so its far end is looked at first.
      if (distance > place || data_[place + longest] != data_[place + longest - distance]) continue;
      const auto known = static_cast<int>(std::max(ends_[code], place) - place);
      const int length = lz::common_length(&data_[place], &data_[place - distance], known, most);
      ends_[code] = place + length;
      if (length > longest) lists.add(copy(longest = length, (best = code) + 1));
    }
    winner_ = best;
    return longest;
  }

  static CopyLists::Copy copy(int length, int code) {
    return {{static_cast<std::uint16_t>(length), static_cast<std::uint16_t>(code)},
            static_cast<std::uint16_t>(distance_symbol(code).number - kFirstDistance)};
  }

 private:
  ByteView data_;
  std::array<int, kNearCodes> distances_{};
  std::array<std::size_t, kNearCodes> ends_{};  // Of the last copy that was measured.
  int winner_ = 0;                              // The code of the last place's longest.
};

CopyLists find_copies(ByteView data, int width, std::size_t begin, std::size_t end) {
  constexpr int kDeepest = 12;  // Far copies are dear, and seldom taken.
  const CopyLists far = lz::find_copies(data, begin, end, kDeepest);
  NearCopies near(data, width);
  CopyLists lists;
  for (std::size_t place = begin; place < end; ++place) {
    const int longest =
        near.add_to(lists, place, static_cast<int>(std::min<std::size_t>(end - place, kMaxMatch)));
    for (const CopyLists::Copy copy : far.at(place - begin)) {
      if (copy.token.value > longest)
        lists.add(NearCopies::copy(copy.token.value, copy.token.distance + kNearCodes));
    }
    lists.close_place();
  }
  return lists;
}

lz::PriceList price_list(const Prices& prices) {
  const auto price_of = [&](lz::Symbol symbol) {
    return lz::PriceList::steps(prices[symbol.number] + static_cast<float>(symbol.extra_bits));
  };
  lz::PriceList list{.lengths = {lz::PriceList::kNever}};
  for (int literal = 0; literal < lz::kLiterals; ++literal)
    list.literals[literal] = price_of({literal, 0, 0});
  for (std::uint16_t length = 1; length <= kMaxMatch; ++length)
    list.lengths[length] = price_of(first_symbol({length, 1}));
  for (int symbol = 0; symbol < std::ssize(list.distances); ++symbol)
    list.distances[symbol] = price_of({kFirstDistance + symbol, std::max(symbol / 2 - 1, 0), 0});
  return list;
}

// Two labels agree by chance far less often than one, which spares mispredicted branches.
bool may_be_longer(const std::uint8_t* a, const std::uint8_t* b, int longest) {
  return std::memcmp(a + longest - 1, b + longest - 1, 2) == 0;
}

// At each place, the longest copy from the nearest few. In dithered labels even one of two pays.
std::vector<lz::Token> quick_tokens(ByteView data, int width) {
  constexpr int kCodes = 24;
  const auto stretches = divide_up(data.size(), kUsualStretch);
  std::vector<std::vector<lz::Token>> parts(stretches);
  parallel_for(stretches, [&](std::size_t i) {
    const std::size_t end = std::min(data.size(), (i + 1) * kUsualStretch);
    std::vector<lz::Token> part;
    part.reserve(end - i * kUsualStretch);
    for (std::size_t place = i * kUsualStretch; place < end; place += part.back().length()) {
      const int most = static_cast<int>(std::min<std::size_t>(end - place, kMaxMatch));
      lz::Token token{data[place], 0};
      for (int code = 0, longest = 1; code < kCodes && longest < most; ++code) {
        const auto distance = static_cast<std::size_t>(near_distance(code, width));
        if (distance > place || !may_be_longer(&data[place], &data[place - distance], longest))
          continue;
        const int length = lz::common_length(&data[place], &data[place - distance], 0, most);
        if (length > longest) token = NearCopies::copy(longest = length, code + 1).token;
      }
      part.push_back(token);
    }
    parts[i] = std::move(part);
  });
  return joined(std::move(parts));
}

class Tokeniser {
 public:
  explicit Tokeniser(const cv::Mat& bytes) : data_(bytes.data, bytes.total()), width_(bytes.cols) {
    copies_.resize(divide_up(data_.size(), kUsualStretch));
    parallel_for(copies_.size(), [&](std::size_t i) {
      copies_[i] = find_copies(data_, width_, start_of(i), start_of(i + 1));
    });
  }

  void choose(Tokens& tokens, std::span<const lz::PriceList> prices) const {
    std::vector<std::vector<lz::Token>> parts(copies_.size());
    parallel_for(parts.size(), [&](std::size_t i) {
      std::vector<std::uint8_t> group_at(start_of(i + 1) - start_of(i));
      for (std::size_t at = 0; at < group_at.size(); ++at) {
        const std::size_t place = start_of(i) + at;
        group_at[at] = *tokens.groups.ptr(static_cast<int>(place / width_) >> tokens.tile_bits,
                                          static_cast<int>(place % width_) >> tokens.tile_bits);
      }
      parts[i] = lz::cheapest_tokens(data_.subspan(start_of(i)), copies_[i], 0, group_at.size(),
                                     {prices, group_at});
    });
    tokens.list = joined(std::move(parts));
  }

 private:
  [[nodiscard]] std::size_t start_of(std::size_t stretch) const {
    return data_.size() * stretch / copies_.size();
  }

  ByteView data_;
  int width_;
  std::vector<CopyLists> copies_;
};

}  // namespace

Tokens tokenise(const cv::Mat& bytes, int rounds, bool may_group) {
  constexpr std::size_t kMostForSmallTiles = 1 << 21;
  const int tile_bits = bytes.total() <= kMostForSmallTiles ? 4 : 5;
  Tokens tokens{{},
                tile_bits,
                cv::Mat(divide_up(bytes.rows, 1 << tile_bits),
                        divide_up(bytes.cols, 1 << tile_bits), CV_8UC1, cv::Scalar(0)),
                {Counts{}}};
  if (rounds == 0) {
    tokens.list = quick_tokens({bytes.data, bytes.total()}, bytes.cols);
    if (may_group) seed_groups(tokens, bytes);
    refine_groups(tokens, bytes.cols);
    return tokens;
  }
  constexpr float kFirstCopyBits = 3.5F;
  constexpr float kFirstLiteralBits = 7;
  Prices first{};
  first.fill(kFirstCopyBits);
  std::fill_n(first.begin(), lz::kLiterals, kFirstLiteralBits);
  std::vector prices{price_list(first)};
  const Tokeniser tokeniser(bytes);
  for (int round = 0; round < rounds; ++round) {
    tokeniser.choose(tokens, prices);
    if (round == 0 && may_group) seed_groups(tokens, bytes);
    refine_groups(tokens, bytes.cols);
    prices.clear();
    for (const Counts& counts : tokens.counts) prices.push_back(price_list(prices_of(counts)));
  }
  return tokens;
}

}  // namespace palettize::webp
