#pragma once

#include <array>
#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <span>
#include <vector>

#include "codec/lz/token.hpp"
#include "palettize/image.hpp"

namespace palettize::lz {

/// A near-optimal LZ77 parser for rows that are mostly runs, as a screenshot's labels are. It finds
/// a shortest path, but expands only the positions that no cheaper path has passed, so its time
/// follows the number of tokens and not the number of bytes.
class SparseParser {
 public:
  /// The bytes before `begin` may be copied from.
  SparseParser(ByteView data, int begin, int row_size);

  [[nodiscard]] bool done() const { return position_ == size_; }

  /// Appends the tokens for the next stretch of bytes. `distance_prices` has an element for each
  /// distance within deflate's window, and replaces those of `prices`.
  void advance(const PriceList& prices, std::span<const std::uint16_t> distance_prices,
               std::vector<Token>& tokens);

 private:
  struct Node {
    int position;
    std::uint32_t cost;
    int parent;  // An index into `expanded_`.
    Token token;
  };

  static constexpr std::array kKeyLengths{3, 4, 6, 8, 12, 16, 32};
  static constexpr int kHashBits = 14;
  using Slots = std::array<std::uint16_t*, kKeyLengths.size()>;

  [[nodiscard]] int measure_run(int position, int max_length) const;
  Slots find_slots(int position);
  void index_up_to(int end);
  void offer(const Node& node);
  void expand(int index, int end, const PriceList& prices,
              std::span<const std::uint16_t> distance_prices);

  const std::uint8_t* data_;
  int size_;
  int row_size_;
  int position_;
  int indexed_end_;
  std::vector<std::uint16_t> latest_;  // Positions modulo 2^16, by key length and hash.
  std::vector<Node> expanded_;
  std::vector<Node> frontier_;  // Both position and cost fall towards the back.
};

/// Whether most 16-byte spans in a sample of the rows are one run.
bool is_mostly_runs(const cv::Mat& bytes);

}  // namespace palettize::lz
