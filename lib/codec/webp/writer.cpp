#include "codec/webp/writer.hpp"

#include <algorithm>

#include "base/effort.hpp"
#include "codec/webp/tokens.hpp"
#include "image/colors.hpp"
#include "palettize/error.hpp"

namespace palettize::webp {
namespace {

// Writes its own description, and then symbols.
class PrefixCode {
 public:
  PrefixCode(std::span<const std::uint32_t> counts, lz::BitWriter& out) : lengths_(counts.size()) {
    constexpr lz::LengthsCode::Order kOrder{17, 18, 0, 1,  2,  3,  4,  5,  16, 6,
                                            7,  8,  9, 10, 11, 12, 13, 14, 15};
    const auto is_used = [](std::uint32_t count) { return count > 0; };
    const auto first =
        static_cast<std::size_t>(std::ranges::find_if(counts, is_used) - counts.begin()) %
        counts.size();
    // A lone symbol takes no bits.
    const bool is_simple = std::ranges::count_if(counts, is_used) <= 1 && first < lz::kLiterals;
    out.put(is_simple ? 1 : 0, 1);
    if (is_simple) {
      out.put(0, 1);
      out.put(first > 1 ? 1 : 0, 1);
      out.put(first, first > 1 ? 8 : 1);
    } else {
      lz::fit_lengths(counts, lz::kLongestCode, lengths_);
      const lz::LengthsCode description(lengths_);
      description.write_code(kOrder, out);
      out.put(0, 1);  // Every symbol's length follows.
      description.write_lengths(out);
    }
    words_ = lz::code_words(lengths_);
  }

  void put(int number, lz::BitWriter& out) const { out.put(words_[number], lengths_[number]); }

 private:
  std::vector<std::uint8_t> lengths_;
  std::vector<std::uint32_t> words_;
};

// As a picture of one row, each colour less the one before.
void write_palette(std::span<const Color> palette, lz::BitWriter& out) {
  constexpr std::array kChannels{&Color::g, &Color::r, &Color::b, &Color::a};
  const auto change = [&](std::size_t i, std::uint8_t Color::* channel) {
    return static_cast<std::uint8_t>(palette[i].*channel - (i == 0 ? 0 : palette[i - 1].*channel));
  };
  out.put(0, 1);  // No colour cache.
  std::vector<PrefixCode> codes;
  for (const auto channel : kChannels) {
    std::vector<std::uint32_t> counts(channel == &Color::g ? kFirstDistance : lz::kLiterals);
    for (std::size_t i = 0; i < palette.size(); ++i) ++counts[change(i, channel)];
    codes.emplace_back(counts, out);
  }
  codes.emplace_back(std::array<std::uint32_t, 1>{}, out);  // For distances.
  for (std::size_t i = 0; i < palette.size(); ++i) {
    for (std::size_t c = 0; c < kChannels.size(); ++c) codes[c].put(change(i, kChannels[c]), out);
  }
}

// The bytes are a picture's green channel.
void write_tokens(const Tokens& tokens, int width, lz::BitWriter& out) {
  std::vector<std::pair<PrefixCode, PrefixCode>> codes;
  for (const Counts& counts : tokens.counts) {
    PrefixCode green({counts.data(), kFirstDistance}, out);
    for (int unused = 0; unused < 3; ++unused)
      const PrefixCode channel(std::array<std::uint32_t, 1>{}, out);
    codes.emplace_back(std::move(green),
                       PrefixCode(std::span(counts).subspan(kFirstDistance), out));
  }
  tokens.for_each(width, [&](lz::Token token, int tile) {
    const auto& [green, distances] = codes[tokens.groups.data[tile]];
    const lz::Symbol first = first_symbol(token);
    green.put(first.number, out);
    if (token.distance == 0) return;
    out.put(first.extra, first.extra_bits);
    const lz::Symbol distance = distance_symbol(token.distance);
    distances.put(distance.number - kFirstDistance, out);
    out.put(distance.extra, distance.extra_bits);
  });
}

// Several to a byte, the first in the lowest bits.
cv::Mat bundled(const cv::Mat& labels, int depth) {
  const int per_byte = 8 / depth;
  cv::Mat bytes(labels.rows, divide_up(labels.cols, per_byte), CV_8UC1, cv::Scalar(0));
  for (int y = 0; y < labels.rows; ++y) {
    for (int x = 0; x < labels.cols; ++x)
      bytes.ptr(y)[x / per_byte] |=
          static_cast<std::uint8_t>(labels.ptr(y)[x] << x % per_byte * depth);
  }
  return bytes;
}

}  // namespace

Bytes write_labels(const cv::Mat& labels, std::span<const Color> palette, const Packing& packing) {
  constexpr int kSignature = 0x2F;
  constexpr int kSideBits = 14;
  constexpr int kColorIndexing = 3;
  constexpr int kLongestSide = (1 << kSideBits) - 1;
  if (std::max(labels.cols, labels.rows) > kLongestSide)
    throw Error("a WebP's sides are at most 16383 pixels");
  lz::BitWriter out;
  out.put(kSignature, 8);
  out.put(labels.cols - 1, kSideBits);
  out.put(labels.rows - 1, kSideBits);
  out.put(std::ranges::count(palette, kOpaque, &Color::a) < std::ssize(palette) ? 1 : 0, 1);
  out.put(0, 3);  // The version.

  out.put(1, 1);  // A transform follows.
  out.put(kColorIndexing, 2);
  out.put(palette.size() - 1, 8);
  write_palette(palette, out);
  out.put(0, 1);  // No more do.

  const cv::Mat bytes = bundled(labels, index_depth(palette.size()));
  const int rounds = is_quick(packing) ? 0 : by_effort(packing.effort, 1, 2, 5);
  const Tokens tokens = tokenise(bytes, rounds, true);
  out.put(0, 1);  // No colour cache.
  out.put(tokens.counts.size() > 1 ? 1 : 0, 1);
  if (tokens.counts.size() > 1) {
    out.put(tokens.tile_bits - 2, 3);
    out.put(0, 1);  // Nor for the picture of groups.
    write_tokens(tokenise(tokens.groups, std::max(rounds, 1), false), tokens.groups.cols, out);
  }
  write_tokens(tokens, bytes.cols, out);
  return out.finish();
}

}  // namespace palettize::webp
