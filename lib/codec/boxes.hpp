#pragma once

// The boxes that JPEG 2000 and HEIF files are made of. Modules use this, so it is all inline.

#include <algorithm>
#include <vector>

#include "base/byte_reader.hpp"

namespace palettize {

struct FileBox {
  std::string_view type;
  ByteView data;
};

/// A box that is cut off has the data that there is.
inline std::vector<FileBox> boxes_in(ByteView data) {
  constexpr std::size_t kHeaderSize = 8;
  std::vector<FileBox> boxes;
  for (ByteReader reader(data, Endian::big); reader.rest().size() >= kHeaderSize;) {
    std::uint64_t size = reader.u32();
    const std::string_view type = as_text(reader.take(4));
    // 1 means that a longer size follows. 0, which means "to the end", wraps round to that.
    if (size == 1 && reader.rest().size() >= kHeaderSize)
      size = reader.number(kHeaderSize) - kHeaderSize;
    boxes.push_back(
        {type, reader.take(std::min<std::uint64_t>(size - kHeaderSize, reader.rest().size()))});
  }
  return boxes;
}

/// The data of the first box of this type, or none.
inline ByteView find_box(ByteView data, std::string_view type) {
  const std::vector<FileBox> boxes = boxes_in(data);
  const auto found = std::ranges::find(boxes, type, &FileBox::type);
  return found == boxes.end() ? ByteView() : found->data;
}

}  // namespace palettize
