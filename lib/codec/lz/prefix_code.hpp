#pragma once

// Huffman codes as deflate and lossless WebP both write them.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "palettize/image.hpp"

namespace palettize::lz {

inline constexpr int kLongestCode = 15;

struct Symbol {
  int number;
  int extra_bits;
  int extra;
};

/// Past the first few, each doubling of `value` is shared by 2 to the power `split` symbols, which
/// are numbered from `first`.
constexpr Symbol graded(unsigned value, int split, int first = 0) {
  const int extra_bits = static_cast<int>(std::bit_width(value >> split | 1U)) - 1;
  return {first + (extra_bits << split) + static_cast<int>(value >> extra_bits), extra_bits,
          static_cast<int>(value % (1U << extra_bits))};
}

/// The best code with no word over `longest`. Some readers want two symbols in every code, so
/// unused ones make up the number.
void fit_lengths(std::span<const std::uint32_t> counts, int longest,
                 std::span<std::uint8_t> lengths);

/// Bit-reversed, as they are written.
std::vector<std::uint32_t> code_words(std::span<const std::uint8_t> lengths);

/// What each symbol would cost in an ideal code, in bits. Unused ones are priced as rare.
void price_symbols(std::span<const std::uint32_t> counts, std::span<float> prices);

/// Fills each byte from its lowest bit.
class BitWriter {
 public:
  static_assert(std::endian::native == std::endian::little);

  /// At most 56 bits.
  void put(std::uint64_t value, int bits) {
    if (size_ + sizeof pending_ > bytes_.size()) [[unlikely]] {
      bytes_.resize(2 * size_ + sizeof pending_);
    }
    const std::uint64_t word = pending_ | value << pending_bits_;
    const unsigned filled = pending_bits_ + bits;
    const std::size_t at = size_;
    size_ += filled / 8;
    pending_bits_ = filled % 8;
    pending_ = word >> (filled - filled % 8);
    std::memcpy(&bytes_[at], &word, sizeof word);
  }

  void append(const BitWriter& other) {
    for (const std::uint8_t byte : std::span(other.bytes_).first(other.size_)) put(byte, 8);
    put(other.pending_, static_cast<int>(other.pending_bits_));
  }

  /// Pads the last byte with zeros.
  Bytes finish();

 private:
  Bytes bytes_;
  std::size_t size_ = 0;
  std::uint64_t pending_ = 0;
  unsigned pending_bits_ = 0;
};

/// A code's lengths, as runs in a code of their own.
class LengthsCode {
 public:
  static constexpr int kSymbols = 19;
  /// In which a format lists that code's own lengths.
  using Order = std::array<int, kSymbols>;

  explicit LengthsCode(std::span<const std::uint8_t> lengths = {});

  /// Of both parts.
  [[nodiscard]] std::size_t bits(const Order& order) const;
  void write_code(const Order& order, BitWriter& out) const;
  void write_lengths(BitWriter& out) const;

 private:
  void add_run(int length, int count);
  [[nodiscard]] int listed(const Order& order) const;

  std::vector<Symbol> symbols_;
  std::array<std::uint8_t, kSymbols> lengths_{};
};

}  // namespace palettize::lz
