#pragma once

#include "palettize/image.hpp"

namespace palettize::lz {

/// Deflates rows of labels, from `begin` on; what comes before may be copied from. Unless it is the
/// `last` piece, another may follow its bytes.
///
/// The lossy parse plants short copies of the rows above. A lazy matcher misses many of them, and a
/// full search is slow, so this takes the cheapest path through a few candidates for each place.
Bytes quick_deflate(ByteView data, std::size_t begin, std::size_t row_size, bool last);

/// The same for rows that are mostly runs, with SparseParser.
Bytes sparse_deflate(ByteView data, std::size_t begin, std::size_t row_size, bool last);

}  // namespace palettize::lz
