#include "codec/webp/groups.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

#include "base/parallel.hpp"
#include "codec/lz/optimal_parser.hpp"

namespace palettize::webp {
namespace {

// A tile has few distinct symbols, so these are far quicker to go through than its tokens.
class TileCounts {
 public:
  struct Entry {
    std::uint16_t symbol;
    std::uint16_t count;
  };

  TileCounts(const Tokens& tokens, int width) {
    const int columns = tokens.groups.cols;
    std::vector<Counts> row(columns);
    int first = 0;
    const auto close_rows_before = [&](int tile) {
      for (; first + columns <= tile; first += columns) {
        for (Counts& counts : row) close(counts);
      }
    };
    tokens.for_each(width, [&](lz::Token token, int tile) {
      close_rows_before(tile);
      ++row[tile - first][first_symbol(token).number];
      if (token.distance != 0) ++row[tile - first][distance_symbol(token.distance).number];
    });
    close_rows_before(static_cast<int>(tokens.groups.total()));
  }

  [[nodiscard]] std::span<const Entry> of(std::size_t tile) const {
    return std::span(entries_).subspan(starts_[tile], starts_[tile + 1] - starts_[tile]);
  }

 private:
  void close(Counts& counts) {
    for (std::uint16_t symbol = 0; symbol < kSymbols; ++symbol) {
      if (counts[symbol] > 0)
        entries_.push_back({symbol, static_cast<std::uint16_t>(counts[symbol])});
    }
    counts = {};
    starts_.push_back(entries_.size());
  }

  std::vector<Entry> entries_;
  std::vector<std::size_t> starts_{0};
};

void count(Tokens& tokens, const TileCounts& tiles) {
  std::ranges::fill(tokens.counts, Counts{});
  for (std::size_t tile = 0; tile < tokens.groups.total(); ++tile) {
    for (const auto [symbol, count] : tiles.of(tile))
      tokens.counts[tokens.groups.data[tile]][symbol] += count;
  }
}

void regroup(Tokens& tokens, const TileCounts& tiles) {
  constexpr float kToChangeGroup = 4;  // The bits that it costs to differ from the tile before.
  const std::size_t groups = tokens.counts.size();
  std::vector<float> by_symbol(kSymbols * groups);
  for (std::size_t group = 0; group < groups; ++group) {
    const Prices prices = prices_of(tokens.counts[group]);
    for (int symbol = 0; symbol < kSymbols; ++symbol)
      by_symbol[symbol * groups + group] = prices[symbol];
  }
  std::vector<float> costs(tokens.groups.total() * groups);
  const std::size_t columns = tokens.groups.cols;
  parallel_rows(tokens.groups.cols << 2 * tokens.tile_bits, tokens.groups.rows,
                [&](int begin, int end) {
                  for (std::size_t tile = begin * columns; tile < end * columns; ++tile) {
                    float* cost = &costs[tile * groups];
                    for (const TileCounts::Entry entry : tiles.of(tile)) {
                      const float* prices = &by_symbol[entry.symbol * groups];
                      for (std::size_t group = 0; group < groups; ++group)
                        cost[group] += prices[group] * static_cast<float>(entry.count);
                    }
                  }
                });
  std::vector<int> renamed(groups, -1);
  int used = 0;
  for (std::size_t tile = 0, group = 0; tile < tokens.groups.total(); ++tile) {
    const auto own = std::span(costs).subspan(tile * groups, groups);
    own[group] -= kToChangeGroup;
    group = std::ranges::min_element(own) - own.begin();
    if (renamed[group] < 0) renamed[group] = used++;
    tokens.groups.data[tile] = static_cast<std::uint8_t>(renamed[group]);
  }
  tokens.counts.resize(used);
}

}  // namespace

Prices prices_of(const Counts& counts) {
  Prices prices{};
  lz::price_symbols(std::span(counts).first(kFirstDistance), prices);
  lz::price_symbols(std::span(counts).subspan(kFirstDistance),
                    std::span(prices).subspan(kFirstDistance));
  return prices;
}

void seed_groups(Tokens& tokens, const cv::Mat& bytes) {
  constexpr int kMostGroups = 64;
  constexpr std::size_t kTokensPerGroup = 4000;
  const std::size_t groups =
      std::clamp<std::size_t>(tokens.list.size() / kTokensPerGroup, 1, kMostGroups);
  const int side = 1 << tokens.tile_bits;
  std::vector<std::pair<double, int>> means;
  for (int tile = 0; tile < static_cast<int>(tokens.groups.total()); ++tile) {
    const cv::Rect area(tile % tokens.groups.cols * side, tile / tokens.groups.cols * side, side,
                        side);
    means.emplace_back(cv::mean(bytes(area & cv::Rect({}, bytes.size())))[0], tile);
  }
  std::ranges::sort(means);
  for (std::size_t i = 0; i < means.size(); ++i)
    tokens.groups.data[means[i].second] = static_cast<std::uint8_t>(i * groups / means.size());
  tokens.counts.resize(groups);
}

void refine_groups(Tokens& tokens, int width) {
  constexpr int kRegroupings = 3;
  const TileCounts tiles(tokens, width);
  count(tokens, tiles);
  for (int i = 0; i < kRegroupings && tokens.counts.size() > 1; ++i) {
    regroup(tokens, tiles);
    count(tokens, tiles);
  }
}

}  // namespace palettize::webp
