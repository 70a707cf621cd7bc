#include "codec/jpeg/jpeg.hpp"
#include "codec/metadata/exif.hpp"
#include "codec/metadata/exif_copy.hpp"

namespace palettize {
namespace {

// ITU-T T.81, table B.1.
enum JpegMarker : std::uint8_t {
  kFirstRestart = 0xD0,
  kEndOfImage = 0xD9,
  kJfif = 0xE0,
  kExif = 0xE1,
  kProfile = 0xE2,
  kAdobe = 0xEE,
  kFill = 0xFF
};

void add_segment(Bytes& file, std::uint8_t marker, ByteView data) {
  append_big_endian(file,
                    static_cast<std::uint32_t>(kFill << 24U | marker << 16U | (data.size() + 2)));
  append(file, data);
}

void add_unless_metadata(Bytes& file, std::uint8_t marker, ByteView data) {
  const std::string_view text = as_text(data);
  if (marker == kExif && text.starts_with(kExifPrefix)) {
    Bytes exif = orientation_only(data);
    if (exif.empty()) return;
    exif.insert(exif.begin(), kExifPrefix.begin(), kExifPrefix.end());
    add_segment(file, marker, exif);
  } else if (marker < kJfif || marker == kAdobe || (marker == kJfif && text.starts_with("JFIF")) ||
             (marker == kProfile && text.starts_with("ICC_PROFILE"))) {
    add_segment(file, marker, data);
  }
}

Bytes strip_jpeg(ByteView file) {
  Bytes stripped;
  ByteReader reader(file, Endian::big);
  while (true) {
    // Coded data runs up to the next marker.
    append(stripped, reader.take(std::ranges::find(reader.rest(), kFill) - reader.rest().begin()));
    if (reader.rest().size() < 2) return stripped;
    const std::uint8_t marker = reader.rest()[1];
    if (marker == kFill) {
      reader.take(1);
    } else if (marker <= 1 || (marker >= kFirstRestart && marker <= kEndOfImage)) {
      append(stripped, reader.take(2));  // These have no length.
      if (marker == kEndOfImage) return stripped;
    } else {
      reader.take(2);
      add_unless_metadata(stripped, marker,
                          reader.take(std::max<std::size_t>(reader.u16(), 2) - 2));
    }
  }
}

}  // namespace

constexpr FileFormat kJpeg{
    .name = "JPEG",
    .extensions = ".jpg .jpeg .jpe .jfif",
    .recognises = [](std::string_view head) { return head.starts_with("\xFF\xD8\xFF"); },
    .probe = probe_jpeg,
    .read = read_jpeg,
    .is_lossless = false,
    .strip_metadata = strip_jpeg,
    .write_picture = write_jpeg,
};

}  // namespace palettize
