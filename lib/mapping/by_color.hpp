#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "image/colors.hpp"
#include "mapping/mapping.hpp"

namespace palettize {

template <class Value>
struct Remembered {
  Color color{1, 1, 1, 0};  ///< Matches no pixel, since invisible ones are all zero.
  Value value{};
};

/// Maps an image where the work depends on the colour alone, and remembers recent colours.
/// `make_solver()` gives each thread a function (colours, count, out) that finds a `Value` for
/// each of some padded colours; `pick(value, x, y)` makes a label of it.
template <class Value, class MakeSolver, class Pick>
cv::Mat map_by_color(const MapRequest& request, MakeSolver make_solver, Pick pick) {
  constexpr int kMaxCacheBits = 16;
  const PixelSource& source = request.source;
  const int width = source.width();
  const int cache_bits =
      std::clamp(static_cast<int>(std::bit_width(source.area() / 8)), 4, kMaxCacheBits);

  cv::Mat labels = allocate_image(source.height(), width, label_type(request.palette.size()));
  const Bands bands(width, source.height());
  parallel_workers(bands.count(), [&](WorkQueue& queue) {
    auto solve = make_solver();
    std::vector<Remembered<Value>> cache(std::size_t{1} << cache_bits);
    std::vector<Color> row = source.row_buffer();
    std::vector<Color> missed = source.row_buffer();
    std::vector<int> missed_at(width);
    std::vector<Value> solved(padded(width));
    while (const auto band = queue.next()) {
      for (int y = bands.begin(*band); y < bands.end(*band); ++y) {
        source.read(y, row.data());
        with_label_row(labels, y, [&]<class Label>(Label* __restrict out) {
          std::size_t misses = 0;
          // Branch-free, since hits and misses alternate unpredictably.
          for (int x = 0; x < width; ++x) {
            const auto& entry = cache[hash_bits(packed(row[x]), cache_bits)];
            out[x] = static_cast<Label>(pick(entry.value, x, y));
            missed_at[misses] = x;
            misses += static_cast<std::size_t>(packed(entry.color) != packed(row[x]));
          }
          for (std::size_t i = 0; i < misses; ++i) missed[i] = row[missed_at[i]];
          solve(missed.data(), misses, solved.data());
          for (std::size_t i = 0; i < misses; ++i) {
            cache[hash_bits(packed(missed[i]), cache_bits)] = {missed[i], solved[i]};
            out[missed_at[i]] = static_cast<Label>(pick(solved[i], missed_at[i], y));
          }
        });
      }
    }
  });
  return labels;
}

}  // namespace palettize
