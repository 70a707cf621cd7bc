#include "codec/lz/prefix_code.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace palettize::lz {

// Package-merge.
void fit_lengths(std::span<const std::uint32_t> counts, int longest,
                 std::span<std::uint8_t> lengths) {
  std::vector<std::pair<std::uint64_t, std::size_t>> leaves;
  leaves.reserve(counts.size());
  for (std::size_t i = 0; i < counts.size(); ++i)
    if (counts[i] > 0) leaves.emplace_back(counts[i], i);
  for (std::size_t i = 0; leaves.size() < 2; ++i)
    if (counts[i] == 0) leaves.emplace_back(0, i);
  std::ranges::sort(leaves);

  const std::size_t most = 2 * leaves.size() - 2;
  std::vector<std::uint8_t> is_leaf(longest * most);
  std::vector<std::uint64_t> below;
  std::vector<std::uint64_t> level;
  for (int depth = longest - 1; depth >= 0; --depth) {
    level.clear();
    for (std::size_t leaf = 0, pair = 0;
         level.size() < most && (leaf < leaves.size() || pair + 1 < below.size());) {
      const std::uint64_t package =
          pair + 1 < below.size() ? below[pair] + below[pair + 1] : UINT64_MAX;
      if (leaf < leaves.size() && leaves[leaf].first <= package) {
        is_leaf[depth * most + level.size()] = 1;
        level.push_back(leaves[leaf++].first);
      } else {
        level.push_back(package);
        pair += 2;
      }
    }
    level.swap(below);
  }
  std::ranges::fill(lengths, 0);
  for (std::size_t depth = 0, taken = most; taken > 0; ++depth) {
    const auto used = static_cast<std::size_t>(
        std::ranges::count(std::span(is_leaf).subspan(depth * most, taken), 1));
    for (std::size_t i = 0; i < used; ++i) ++lengths[leaves[i].second];
    taken = 2 * (taken - used);
  }
}

std::vector<std::uint32_t> code_words(std::span<const std::uint8_t> lengths) {
  std::vector<std::uint32_t> words(lengths.size());
  std::uint32_t next = 0;
  for (int length = 1; length <= kLongestCode; ++length, next *= 2) {
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      if (lengths[i] != length) continue;
      for (int bit = 0; bit < length; ++bit) words[i] = 2 * words[i] + (next >> bit) % 2;
      ++next;
    }
  }
  return words;
}

void price_symbols(std::span<const std::uint32_t> counts, std::span<float> prices) {
  const auto total = static_cast<float>(std::accumulate(counts.begin(), counts.end(), 1.0));
  std::ranges::transform(counts, prices.begin(), [&](std::uint32_t count) {
    return std::max(std::log2(total / std::max(static_cast<float>(count), 0.5F)), 1.0F);
  });
}

Bytes BitWriter::finish() {
  bytes_.resize(size_ + (pending_bits_ > 0 ? 1 : 0));
  return std::move(bytes_);
}

LengthsCode::LengthsCode(std::span<const std::uint8_t> lengths) {
  if (lengths.empty()) return;
  for (auto run = lengths.begin(); run != lengths.end();) {
    const auto end =
        std::find_if(run, lengths.end(), [&](std::uint8_t length) { return length != *run; });
    add_run(*run, static_cast<int>(end - run));
    run = end;
  }
  std::array<std::uint32_t, kSymbols> counts{};
  for (const Symbol symbol : symbols_) ++counts[symbol.number];
  fit_lengths(counts, 7, lengths_);
}

void LengthsCode::add_run(int length, int count) {
  // None leaves a rest of one or two, which would have to be spelled out.
  const auto repeat = [&](int number, int extra_bits, int least) {
    const int most = least + (1 << extra_bits) - 1;
    while (count >= least) {
      const int taken = count <= most ? count : std::min(most, count - 3);
      symbols_.push_back({number, extra_bits, taken - least});
      count -= taken;
    }
  };
  if (length == 0) {
    repeat(18, 7, 11);
    repeat(17, 3, 3);
  } else {
    symbols_.push_back({length, 0, 0});
    --count;
    repeat(16, 2, 3);
  }
  symbols_.insert(symbols_.end(), count, {length, 0, 0});
}

int LengthsCode::listed(const Order& order) const {
  int count = kSymbols;
  while (count > 4 && lengths_[order[count - 1]] == 0) --count;
  return count;
}

std::size_t LengthsCode::bits(const Order& order) const {
  std::size_t bits = 4 + 3 * listed(order);
  for (const Symbol symbol : symbols_) bits += lengths_[symbol.number] + symbol.extra_bits;
  return bits;
}

void LengthsCode::write_code(const Order& order, BitWriter& out) const {
  out.put(listed(order) - 4, 4);
  for (const int symbol : std::span(order).first(listed(order))) out.put(lengths_[symbol], 3);
}

void LengthsCode::write_lengths(BitWriter& out) const {
  const std::vector<std::uint32_t> words = code_words(lengths_);
  for (const Symbol symbol : symbols_) {
    out.put(words[symbol.number], lengths_[symbol.number]);
    out.put(symbol.extra, symbol.extra_bits);
  }
}

}  // namespace palettize::lz
