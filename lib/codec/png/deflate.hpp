#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "palettize/image.hpp"

struct libdeflate_compressor;

namespace palettize {

/// Below libdeflate's levels of 1 to 12: ISA-L, at twice the speed of level 1 and a sixth more
/// bytes.
inline constexpr int kFastestLevel = 0;
/// Between levels 6 and 10 in bytes, and near 6 in time, for the labels of a lossy parse.
inline constexpr int kParsedLevel = -1;
/// As small as level 11 in a tenth of its time, for labels that are mostly runs.
inline constexpr int kSparseLevel = -2;
/// Above them: the search in codec/lz, which holds all the data in memory.
inline constexpr int kSmallestLevel = 13;

/// Data that is made as it is needed, so that no more than a piece per thread is ever in memory.
struct RowSource {
  int rows;
  std::size_t row_size;
  std::function<void(int begin, int end, std::uint8_t* out)> fill;  ///< Called from many threads.
};

/// A zlib stream. Large inputs are packed in parallel.
Bytes zlib_compress(const RowSource& source, int level);

/// For choosing between ways to lay out the same data.
class DeflateMeter {
 public:
  explicit DeflateMeter(int level);
  std::size_t size_of(ByteView data);

 private:
  std::shared_ptr<libdeflate_compressor> compressor_;
  Bytes room_;
};

/// How many bytes the stream gave, or more than `out` holds if it has more. Empty if damaged.
std::optional<std::size_t> zlib_decompress(ByteView stream, std::span<std::uint8_t> out);

std::uint32_t checksum(ByteView data, std::uint32_t crc_so_far = 0);

}  // namespace palettize
