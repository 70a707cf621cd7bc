#pragma once

#include "codec/decode_request.hpp"

namespace palettize {

/// What comes before the block in a JPEG, and by mistake in some other files.
inline constexpr std::string_view kExifPrefix("Exif\0\0", 6);

/// Takes the orientation, the density if there is none yet, and whether there is GPS data.
/// Like viewers, it uses what comes before any damage and ignores the rest.
inline void apply_exif(ByteView exif, RawImage& image) {
  if (as_text(exif).starts_with(kExifPrefix)) exif = exif.subspan(kExifPrefix.size());
  image.metadata.annotations.exif.assign(exif.begin(), exif.end());
  enum Tag {
    kOrientation = 0x112,
    kXResolution = 0x11A,
    kYResolution = 0x11B,
    kUnit = 0x128,
    kGps = 0x8825
  };
  constexpr int kLongType = 4;
  constexpr int kInch = 2;
  constexpr int kCentimetre = 3;
  const Endian endian = as_text(exif).starts_with("II") ? Endian::little : Endian::big;
  std::array<double, 2> resolution{};
  std::uint32_t unit = kInch;
  try {
    ByteReader reader(exif, endian);
    reader.seek(4);
    reader.seek(reader.u32());
    for (int entries = reader.u16(); entries > 0; --entries) {
      const int tag = reader.u16();
      const int type = reader.u16();
      reader.take(4);
      ByteReader field(reader.take(4), endian);
      if (tag == kXResolution || tag == kYResolution) {
        const std::size_t offset = field.u32();
        if (!lies_within(offset, 8, exif)) continue;
        ByteReader fraction(exif.subspan(offset), endian);
        const double numerator = fraction.u32();
        resolution[tag - kXResolution] = numerator / std::max(fraction.u32(), 1U);
        continue;
      }
      const std::uint32_t value = type == kLongType ? field.u32() : field.u16();
      if (tag == kOrientation && value >= 1 && value <= 8)
        image.orientation = static_cast<int>(value);
      if (tag == kUnit) unit = value;
      if (tag == kGps) image.has_location = true;
    }
  } catch (const Error&) {
    image.has_location = true;  // What could not be read may hold it.
  }
  if (!image.metadata.pixels_per_metre && (unit == kInch || unit == kCentimetre)) {
    set_density(image.metadata, resolution[0], resolution[1],
                unit == kInch ? kInchesPerMetre : kCentimetresPerMetre);
  }
}

}  // namespace palettize
