#pragma once

// What libheif 1.15 does not tell of a file's items (ISO/IEC 23008-12). Only the module uses it.

#include <optional>
#include <vector>

#include "codec/boxes.hpp"

namespace palettize {

class HeifItems {
 public:
  explicit HeifItems(ByteView file) : file_(file) {
    const ByteView meta = find_box(file, "meta");
    meta_ = meta.subspan(std::min<std::size_t>(kVersionAndFlags, meta.size()));
  }

  /// The items that one, or any, is put together from, such as the tiles of a grid.
  [[nodiscard]] std::vector<std::uint32_t> parts_of(std::optional<std::uint32_t> whole) const {
    std::vector<std::uint32_t> parts;
    const ByteView references = find_box(meta_, "iref");
    if (references.size() < kVersionAndFlags) return parts;
    const std::size_t id_size = references[0] == 0 ? 2 : 4;
    for (const FileBox& box : boxes_in(references.subspan(kVersionAndFlags))) {
      if (box.type != "dimg") continue;
      ByteReader reader(box.data, Endian::big);
      if (const auto from = reader.number(id_size); whole && from != *whole) continue;
      for (int count = reader.u16(); count > 0; --count)
        parts.push_back(static_cast<std::uint32_t>(reader.number(id_size)));
    }
    return parts;
  }

  /// An item's first extent, if that lies in the file by its offset.
  [[nodiscard]] ByteView data_of(std::uint32_t item) const {
    ByteReader reader(find_box(meta_, "iloc"), Endian::big);
    const int version = reader.u8();
    reader.take(3);
    const unsigned sizes = reader.u16();  // In bytes: of an offset, a length, a base and an index.
    const std::size_t id_size = version < 2 ? 2 : 4;
    for (std::uint64_t entries = reader.number(id_size); entries > 0; --entries) {
      const bool is_wanted = reader.number(id_size) == item;
      const bool by_offset = version == 0 || reader.u16() % 16 == 0;
      reader.take(2);
      const std::uint64_t base = reader.number((sizes >> 4U) % 16);
      for (int extents = reader.u16(); extents > 0; --extents) {
        reader.take(version == 0 ? 0 : sizes % 16);
        const std::uint64_t start = base + reader.number(sizes >> 12U);
        const std::uint64_t length = reader.number((sizes >> 8U) % 16);
        if (!is_wanted || !by_offset || start > file_.size()) continue;
        const ByteView rest = file_.subspan(static_cast<std::size_t>(start));
        return length == 0 || length > rest.size() ? rest
                                                   : rest.first(static_cast<std::size_t>(length));
      }
    }
    return {};
  }

  struct Link {
    std::uint32_t item;
    FileBox property;
    ByteView index;  // Where the file gives the property to the item; all zeros would give none.
  };

  /// An item's properties are in the order in which they apply.
  [[nodiscard]] std::vector<Link> links() const {
    const std::vector<FileBox> all = boxes_in(find_box(find_box(meta_, "iprp"), "ipco"));
    ByteReader reader(find_box(find_box(meta_, "iprp"), "ipma"), Endian::big);
    const std::size_t id_size = reader.u8() == 0 ? 2 : 4;
    const std::size_t index_size = reader.number(3) % 2 == 0 ? 1 : 2;
    std::vector<Link> found;
    for (std::uint32_t entries = reader.u32(); entries > 0; --entries) {
      const auto item = static_cast<std::uint32_t>(reader.number(id_size));
      for (int count = reader.u8(); count > 0; --count) {
        const ByteView field = reader.take(index_size);
        // The top bit says whether it is essential.
        const std::uint64_t index =
            ByteReader(field, Endian::big).number(index_size) % (1U << (8 * index_size - 1));
        if (index > 0 && index <= all.size()) found.push_back({item, all[index - 1], field});
      }
    }
    return found;
  }

  [[nodiscard]] std::vector<FileBox> properties_of(std::uint32_t item) const {
    std::vector<FileBox> found;
    for (const Link& link : links())
      if (link.item == item) found.push_back(link.property);
    return found;
  }

 private:
  static constexpr std::size_t kVersionAndFlags = 4;
  ByteView file_;
  ByteView meta_;
};

inline bool is_turn_or_mirror(const FileBox& box) {
  return (box.type == "irot" || box.type == "imir") && !box.data.empty();
}

/// As in EXIF.
inline int orientation_of(const std::vector<FileBox>& properties) {
  // Any of them is a mirroring from left to right, or none, and then quarter turns anticlockwise.
  bool mirrored = false;
  int turns = 0;
  for (const FileBox& box : properties) {
    if (!is_turn_or_mirror(box)) continue;
    if (box.type == "irot") {
      turns += box.data[0];
    } else {
      mirrored = !mirrored;
      turns = (box.data[0] % 2 == 0 ? 6 : 4) - turns % 4;
    }
  }
  constexpr std::array<std::array<int, 4>, 2> kOrientations{{{1, 8, 3, 6}, {2, 5, 4, 7}}};
  return kOrientations[mirrored ? 1 : 0][turns % 4];
}

/// By the decoder's configuration, which has a bit for it in AV1 and a format of 0 in HEVC.
inline bool is_monochrome(const std::vector<FileBox>& properties) {
  return std::ranges::any_of(properties, [](const FileBox& box) {
    return (box.type == "av1C" && box.data.size() > 2 && (box.data[2] & 0x10U) != 0) ||
           (box.type == "hvcC" && box.data.size() > 16 && box.data[16] % 4 == 0);
  });
}

}  // namespace palettize
