#include "codec/lz/optimal_parser.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "codec/lz/common_length.hpp"
#include "codec/lz/deflate_block.hpp"
#include "image/colors.hpp"

namespace palettize::lz {
namespace {

// The window's places, in a binary search tree for each three first bytes. Each new place becomes
// the root, so the way down meets the nearest copy of every length.
class PlaceTrees {
 public:
  PlaceTrees(ByteView data, int deepest) : data_(data), deepest_(deepest) {}

  template <class Found>
  void insert(int place, Found found) {
    const int most = std::min(static_cast<int>(data_.size()) - place, kMaxMatch);
    if (most < kMinMatch) return;
    const std::uint8_t* here = &data_[place];
    int other = std::exchange(
        roots_[hash_bits(here[0] << 16U | here[1] << 8U | here[2], kRootBits)], place);
    std::array slots{&child(place, 0), &child(place, 1)};  // For what sorts before it, and after.
    std::array<int, 2> shared{};
    int best = kMinMatch - 1;
    for (int depth = 0; depth < deepest_ && place - other < kDeflateWindow; ++depth) {
      const int length = common_length(here, &data_[other], std::min(shared[0], shared[1]), most);
      if (length > best) found(best = length, place - other);
      if (length == most) {
        *slots[0] = child(other, 0);
        *slots[1] = child(other, 1);
        return;
      }
      const int side = data_[other + length] < here[length] ? 0 : 1;
      *slots[side] = other;
      shared[side] = length;
      slots[side] = &child(other, 1 - side);
      other = *slots[side];
    }
    *slots[0] = *slots[1] = kNowhere;
  }

 private:
  static constexpr int kRootBits = 15;
  static constexpr int kNowhere = -kDeflateWindow;

  int& child(int place, int side) { return children_[2 * (place % kDeflateWindow) + side]; }

  ByteView data_;
  int deepest_;
  std::vector<int> roots_ = std::vector<int>(std::size_t{1} << kRootBits, kNowhere);
  std::vector<int> children_ = std::vector<int>(2 * std::size_t{kDeflateWindow});
};

}  // namespace

CopyLists find_copies(ByteView data, std::size_t begin, std::size_t end, int deepest) {
  const std::size_t history = std::min<std::size_t>(begin, kDeflateWindow);
  PlaceTrees trees(data.subspan(begin - history, history + end - begin), deepest);
  for (std::size_t place = 0; place < history; ++place)
    trees.insert(static_cast<int>(place), [](int, int) {});
  CopyLists lists;
  for (std::size_t i = 0; i < end - begin; ++i) {
    trees.insert(static_cast<int>(history + i), [&](int length, int distance) {
      lists.add({{static_cast<std::uint16_t>(length), static_cast<std::uint16_t>(distance)},
                 static_cast<std::uint16_t>(distance_symbol(distance).number - kFirstDistance)});
    });
    lists.close_place();
  }
  return lists;
}

std::vector<Token> cheapest_tokens(ByteView stretch, const CopyLists& copies, std::size_t begin,
                                   std::size_t end, const CostModel& cost_model) {
  const auto& usual_lengths = cost_model.lists[0].lengths;
  const auto shortest = static_cast<int>(std::ranges::count(usual_lengths, PriceList::kNever));
  std::array<int, PriceList::kLongest + 1>
      cheaper{};  // The next shorter length with another price.
  for (int length = 1; length <= PriceList::kLongest; ++length)
    cheaper[length] =
        usual_lengths[length] == usual_lengths[length - 1] ? cheaper[length - 1] : length - 1;

  // Backwards: the price of all that is left from each place, and the token that starts it.
  const std::size_t size = end - begin;
  std::vector<std::uint32_t> rest(size + 1);
  std::vector<Token> tokens(size);
  for (std::size_t i = size; i-- > 0;) {
    const std::uint8_t literal = stretch[begin + i];
    const PriceList& prices =
        cost_model.lists[cost_model.list_at.empty() ? 0 : cost_model.list_at[begin + i]];
    const auto room = static_cast<int>(std::min<std::size_t>(size - i, kMaxMatch));
    // The price, the length and the distance in one number, so that taking the least needs no
    // branch.
    std::uint64_t best = std::uint64_t{rest[i + 1] + prices.literals[literal]} << 32U | literal
                                                                                            << 16U;
    int length = shortest;
    for (const CopyLists::Copy copy : copies.at(begin + i)) {
      if (length > room) break;
      const auto consider = [&](int taken) {
        const std::uint64_t price =
            rest[i + taken] + prices.lengths[taken] + prices.distances[copy.distance_symbol];
        best = std::min(
            best, price << 32U | static_cast<std::uint64_t>(taken) << 16U | copy.token.distance);
      };
      const int longest = std::min<int>(copy.token.value, room);
      // Whatever copy follows can as well start later, so of many lengths only a few are tried:
      // the shortest, the one that ends where the next place's token does, and the longest.
      constexpr int kMostToTry = 8;
      if (longest > length + kMostToTry) {
        for (int taken = length; taken < length + 3; ++taken) consider(taken);
        const auto onward = static_cast<int>(tokens[i + 1].length()) + 1;
        consider(std::clamp(onward, length, longest));
        consider(std::max(cheaper[longest], length));
        length = longest;
      }
      for (; length <= longest; ++length) consider(length);
    }
    rest[i] = static_cast<std::uint32_t>(best >> 32U);
    tokens[i] = {static_cast<std::uint16_t>(best >> 16U), static_cast<std::uint16_t>(best)};
  }
  std::vector<Token> path;
  for (std::size_t i = 0; i < size; i += tokens[i].length()) path.push_back(tokens[i]);
  return path;
}

}  // namespace palettize::lz
