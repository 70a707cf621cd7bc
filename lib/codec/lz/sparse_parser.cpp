#include "codec/lz/sparse_parser.hpp"

#include <algorithm>
#include <ranges>

#include "base/arithmetic.hpp"
#include "codec/lz/common_length.hpp"
#include "codec/lz/deflate_costs.hpp"

namespace palettize::lz {

SparseParser::SparseParser(ByteView data, int begin, int row_size)
    : data_(data.data()),
      size_(static_cast<int>(data.size())),
      row_size_(row_size),
      position_(begin),
      indexed_end_(std::max(begin - kDeflateWindow, 0)),
      latest_(kKeyLengths.size() << kHashBits) {}

// How many bytes from `position` on are equal; at least 1.
inline int SparseParser::measure_run(int position, int max_length) const {
  return 1 + common_length(data_ + position, data_ + position + 1, 0, max_length - 1);
}

inline SparseParser::Slots SparseParser::find_slots(int position) {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  constexpr int kWordSize = sizeof(std::uint64_t);
  Slots slots{};
  std::uint64_t prefix_hash = 0;
  int hashed = 0;
#pragma GCC unroll 8
  for (std::size_t key = 0; key < slots.size(); ++key) {
    for (; hashed + kWordSize < kKeyLengths[key]; hashed += kWordSize)
      prefix_hash =
          std::rotl((prefix_hash + word_at(data_ + position + hashed)) * kGoldenRatio, 32);
    const std::uint64_t tail = word_at(data_ + position + hashed)
                               << 8 * (hashed + kWordSize - kKeyLengths[key]);
    slots[key] =
        &latest_[(key << kHashBits) + ((prefix_hash + tail) * kGoldenRatio >> (64 - kHashBits))];
  }
  return slots;
}

// Of a long run, only the start and the last few positions are indexed.
void SparseParser::index_up_to(int end) {
  constexpr int kIndexedTail = 6;
  end = std::min(end, size_ - kKeyLengths.back());
  while (indexed_end_ < end) {
    for (std::uint16_t* slot : find_slots(indexed_end_))
      *slot = static_cast<std::uint16_t>(indexed_end_);
    const bool starts_run = word_at(data_ + indexed_end_) == word_at(data_ + indexed_end_ + 1);
    indexed_end_ +=
        starts_run ? std::max(measure_run(indexed_end_, size_ - indexed_end_) - kIndexedTail, 1)
                   : 1;
  }
}

// A node is dominated by one that has come as far for no more.
inline void SparseParser::offer(const Node& node) {
  auto behind = frontier_.begin();
  while (behind != frontier_.end() && behind->position > node.position) ++behind;
  if (behind != frontier_.begin() && behind[-1].cost <= node.cost) return;
  if (behind != frontier_.end() && behind->position == node.position && behind->cost <= node.cost)
    return;
  auto kept = behind;
  while (kept != frontier_.end() && kept->cost >= node.cost) ++kept;
  if (kept == behind) {
    frontier_.insert(behind, node);
  } else {
    *behind = node;
    frontier_.erase(behind + 1, kept);
  }
}

inline void SparseParser::expand(int index, int end, const PriceList& prices,
                                 std::span<const std::uint16_t> distance_prices) {
  const auto [position, cost, parent, arrival] = expanded_[index];
  const std::uint8_t* here = data_ + position;
  const int max_length = std::min(kMaxMatch, end - position);
  const int max_distance = std::min(position, kDeflateWindow);
  offer({position + 1, cost + prices.literals[*here], index, {*here, 0}});
  if (max_length < kMinMatch) return;

  int longest = 0;
  std::uint32_t longest_price = 0;
  const auto try_distance = [&](int distance) {
    if (distance > max_distance) return;
    const std::uint32_t price = distance_prices[distance];
    // A dearer copy has to be longer, so its far end is looked at first.
    if (price >= longest_price &&
        (longest == max_length || here[longest] != here[longest - distance]))
      return;
    const int length = common_length(here, here - distance, 0, max_length);
    if (length < kMinMatch) return;
    if (length >= longest) {
      longest = length;
      longest_price = price;
    }
    offer({position + length,
           cost + prices.lengths[length] + price,
           index,
           {static_cast<std::uint16_t>(length), static_cast<std::uint16_t>(distance)}});
  };
  const auto try_keys_at = [&](int key_position) {
    if (key_position > size_ - kKeyLengths.back()) return;
    const Slots slots = find_slots(key_position);
    for (const std::uint16_t* slot : slots | std::views::reverse)
      try_distance(((key_position - *slot - 1) & UINT16_MAX) + 1);
  };
  try_distance(1);
  if (longest == kMaxMatch) return;
  try_distance(row_size_);
  if (longest < kMaxMatch) {
    for (const int distance : {row_size_ + 1, std::max(row_size_ - 1, 1), 2 * row_size_})
      try_distance(distance);
    index_up_to(position);
    try_keys_at(position);
    // The keys at a run's end find the copies that lead through it into what follows.
    if (const int run = measure_run(position, max_length); run > 1 && run < max_length)
      try_keys_at(position + run - 1);
  }
}

void SparseParser::advance(const PriceList& prices, std::span<const std::uint16_t> distance_prices,
                           std::vector<Token>& tokens) {
  constexpr int kStretchSize = 1 << 16;
  const int end = std::min(position_ + kStretchSize, size_);
  expanded_.clear();
  frontier_ = {{position_, 0, 0, {}}};
  while (frontier_.back().position < end) {
    expanded_.push_back(frontier_.back());
    frontier_.pop_back();
    expand(static_cast<int>(expanded_.size()) - 1, end, prices, distance_prices);
  }
  const auto first = std::ssize(tokens);
  for (Node node = frontier_.back(); node.position > position_; node = expanded_[node.parent])
    tokens.push_back(node.token);
  std::reverse(tokens.begin() + first, tokens.end());
  position_ = end;
}

bool is_mostly_runs(const cv::Mat& bytes) {
  constexpr int kSampledRows = 32;
  constexpr int kSpanLength = 16;
  int balance = 0;
  for (int y = 0; y < bytes.rows; y += divide_up(bytes.rows, kSampledRows)) {
    const std::uint8_t* row = bytes.ptr(y);
    for (int x = 0; x + kSpanLength <= bytes.cols; x += kSpanLength)
      balance += std::count(row + x, row + x + kSpanLength, row[x]) == kSpanLength ? 1 : -1;
  }
  return balance > 0;
}

}  // namespace palettize::lz
