#include "codec/metadata/exif_copy.hpp"

#include <algorithm>
#include <array>

#include "codec/metadata/exif.hpp"

namespace palettize {
namespace {

// From TIFF 6.0 and CIPA DC-008.
enum Tag : std::uint16_t {
  kOrientation = 0x112,
  kExifDirectory = 0x8769,
  kGpsDirectory = 0x8825,
  kInteroperabilityDirectory = 0xA005
};
constexpr std::uint16_t kShort = 3;
constexpr std::uint16_t kLong = 4;
constexpr std::array<std::uint8_t, 13> kBytesOfType{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8};
constexpr int kBigTiffVersion = 43;

bool is_descriptive(int tag, int depth) {
  // Names, description, make, model, orientation, software, time, artist, computer and copyright;
  // rating; Windows' title, comment, author, keywords and subject.
  constexpr std::array kOfFirstDirectory{0x10D,  0x10E,  0x10F,  0x110,  0x112,  0x11D,
                                         0x131,  0x132,  0x13B,  0x13C,  0x8298, 0x4746,
                                         0x4749, 0x9C9B, 0x9C9C, 0x9C9D, 0x9C9E, 0x9C9F};
  constexpr std::array kOfOldPixels{0xA001, 0xA002, 0xA003};  // Colour space, width and height.
  return depth == 0 ? std::ranges::count(kOfFirstDirectory, tag) > 0
                    : std::ranges::count(kOfOldPixels, tag) == 0;
}

struct Field {
  std::uint16_t tag;
  std::uint16_t type;
  std::uint64_t count;
  ByteView value;
  std::vector<Field> directory;
};

// Keeps the byte order, so that values are copied as they are.
class Copier {
 public:
  explicit Copier(ByteView tiff)
      : tiff_(tiff), endian_(as_text(tiff).starts_with("II") ? Endian::little : Endian::big) {}

  Bytes copy() {
    ByteReader header(tiff_, endian_);
    put(header.u16(), 2);
    if (header.u16() == kBigTiffVersion) {
      offset_size_ = 8;
      header.take(4);
    }
    const std::vector<Field> fields = read_directory(header.number(offset_size_), 0);
    if (fields.empty()) return {};
    constexpr int kVersion = 42;
    put(kVersion, 2);
    put(out_.size() + 4, 4);
    write_directory(fields);
    return out_;
  }

 private:
  std::vector<Field> read_directory(std::uint64_t offset, int depth) {
    std::vector<Field> fields;
    try {
      ByteReader reader(tiff_, endian_);
      reader.seek(offset);
      for (std::uint64_t left = reader.number(offset_size_ == 8 ? 8 : 2); left > 0; --left) {
        Field field{reader.u16(), reader.u16(), reader.number(offset_size_)};
        if (read_value(field, reader.take(offset_size_), depth)) fields.push_back(std::move(field));
      }
    } catch (const Error&) {
      return fields;
    }
    return fields;
  }

  bool read_value(Field& field, ByteView slot, int depth) {
    const std::uint64_t offset = ByteReader(slot, endian_).number(slot.size());
    const bool leads_on = depth == 0 ? field.tag == kExifDirectory || field.tag == kGpsDirectory
                                     : depth == 1 && field.tag == kInteroperabilityDirectory;
    if (leads_on) {
      constexpr int kKindsOfDirectory = 3;
      if (++directories_ <= kKindsOfDirectory) field.directory = read_directory(offset, depth + 1);
      return !field.directory.empty();
    }
    if (!is_descriptive(field.tag, depth) || field.type >= kBytesOfType.size() ||
        field.count > room_)
      return false;
    const std::uint64_t size = field.count * kBytesOfType[field.type];
    const bool fits_slot = size <= slot.size();
    if (size == 0 || size > room_ || (!fits_slot && !lies_within(offset, size, tiff_)))
      return false;
    room_ -= size;
    field.value = fits_slot ? slot.first(size) : tiff_.subspan(offset, size);
    return true;
  }

  void set(std::size_t at, std::uint64_t value, std::size_t size) {
    for (std::size_t i = 0; i < size; ++i)
      out_[at + (endian_ == Endian::little ? i : size - 1 - i)] =
          static_cast<std::uint8_t>(value >> (8 * i));
  }
  void put(std::uint64_t value, std::size_t size) {
    out_.resize(out_.size() + size);
    set(out_.size() - size, value, size);
  }

  void write_directory(const std::vector<Field>& fields) {
    constexpr std::size_t kEntrySize = 12;
    put(fields.size(), 2);
    std::size_t entry = out_.size();
    out_.resize(entry + fields.size() * kEntrySize + 4);
    for (const Field& field : fields) {
      const bool is_orientation = field.tag == kOrientation;
      const bool leads_on = !field.directory.empty();
      set(entry, field.tag, 2);
      set(entry + 2, is_orientation ? kShort : leads_on ? kLong : field.type, 2);
      set(entry + 4, is_orientation || leads_on ? 1 : field.count, 4);
      if (is_orientation) {
        set(entry + 8, 1, 2);
      } else if (!leads_on && field.value.size() <= 4) {
        std::ranges::copy(field.value, &out_[entry + 8]);
      } else {
        out_.resize(out_.size() + out_.size() % 2);
        set(entry + 8, out_.size(), 4);
        if (leads_on) write_directory(field.directory);
        append(out_, field.value);
      }
      entry += kEntrySize;
    }
  }

  ByteView tiff_;
  Endian endian_;
  std::size_t offset_size_ = 4;
  int directories_ = 0;
  std::uint64_t room_ = kMaxMetadataBytes;  // Many fields may point to one long value.
  Bytes out_;
};

}  // namespace

Bytes upright_exif(ByteView tiff) {
  constexpr std::size_t kLongestHeader = 16;
  return tiff.size() < kLongestHeader ? Bytes() : Copier(tiff).copy();
}

Bytes orientation_only(ByteView exif) {
  RawImage image;
  apply_exif(exif, image);
  if (image.orientation == 1) return {};
  // A big-endian TIFF header, then a directory with one entry: tag 0x112, one 16-bit value.
  const auto value = static_cast<std::uint8_t>(image.orientation);
  return {'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, value, 0, 0, 0, 0, 0, 0};
}

}  // namespace palettize
