#include "image/histogram.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "image/colors.hpp"
#include "palettize/error.hpp"

namespace palettize {
namespace {

// Moves bit i of a byte to bit 4i.
std::uint32_t spread(std::uint32_t byte) {
  byte = (byte | byte << 12U) & 0x000F000FU;
  byte = (byte | byte << 6U) & 0x03030303U;
  return (byte | byte << 3U) & 0x11111111U;
}

// The Morton code of the premultiplied colour, under which faint colours are all close.
std::uint32_t curve_position(Color color) {
  const Color shown = color.a == kOpaque ? color : flatten(color, {0, 0, 0});
  return spread(color.a) << 3U | spread(shown.g) << 2U | spread(shown.r) << 1U | spread(shown.b);
}

void radix_sort_by_position(std::vector<Histogram::Entry>& entries) {
  constexpr std::uint32_t kDigits = 256;
  std::vector<Histogram::Entry> sorted(entries.size());
  for (std::uint32_t shift = 0; shift < 32; shift += 8) {
    std::array<std::uint32_t, kDigits> starts{};
    for (const auto& entry : entries) ++starts[(entry.curve_position >> shift) % kDigits];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (const auto& entry : entries) {
      sorted[starts[(entry.curve_position >> shift) % kDigits]++] = entry;
    }
    entries.swap(sorted);
  }
}

}  // namespace

Histogram::Histogram(std::vector<Entry> entries, bool exact, bool has_invisible)
    : entries_(std::move(entries)), exact_(exact), has_invisible_(has_invisible) {
  std::vector<Entry> translucent;
  std::size_t opaque = 0;
  for (Entry entry : entries_) {
    if (entry.color.a == 0 || !(entry.weight > 0)) {
      throw UsageError("a histogram holds visible colours with positive weights");
    }
    entry.curve_position = curve_position(entry.color);
    if (entry.color.a == kOpaque) {
      entries_[opaque++] = entry;
    } else {
      translucent.push_back(entry);
    }
  }
  entries_.resize(opaque);
  radix_sort_by_position(entries_);
  // Translucent colours can share a position, and their order must not depend on the input's.
  std::sort(translucent.begin(), translucent.end(), [](const Entry& a, const Entry& b) {
    return std::pair(a.curve_position, packed(a.color)) <
           std::pair(b.curve_position, packed(b.color));
  });
  entries_.insert(entries_.end(), translucent.begin(), translucent.end());
}

}  // namespace palettize
