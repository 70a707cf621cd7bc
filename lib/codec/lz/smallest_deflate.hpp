#pragma once

#include "palettize/image.hpp"

namespace palettize::lz {

/// A raw deflate stream, most often smaller than libdeflate's best. `data` is not empty.
Bytes smallest_deflate(ByteView data);

}  // namespace palettize::lz
