#include "codec/metadata/annotations.hpp"

#include <bit>

#include "codec/metadata/exif_copy.hpp"
#include "codec/png/annotations.hpp"

namespace palettize {
namespace {

bool is_utf8(std::string_view text) {
  int owed = 0;
  for (const char c : text) {
    const int ones = std::countl_one(static_cast<std::uint8_t>(c));
    if ((ones == 1) != (owed > 0) || ones > 4) return false;
    owed = ones == 1 ? owed - 1 : std::max(ones - 1, 0);
  }
  return owed == 0;
}

std::string from_latin1(std::string_view text) {
  std::string utf8;
  for (const std::uint8_t byte : as_bytes(text)) {
    if (byte >= 0x80) utf8 += static_cast<char>(0xC0U | byte >> 6U);
    utf8 += static_cast<char>(byte >= 0x80 ? 0x80U | (byte & 0x3FU) : byte);
  }
  return utf8;
}

// The property is an attribute or an element, and its value is one digit.
void reset_orientation(std::string& xmp) {
  constexpr std::string_view kProperty = "tiff:Orientation";
  const std::size_t name = xmp.find(kProperty);
  if (name == std::string::npos) return;
  const std::size_t value = xmp.find_first_not_of("=\"'> \t\r\n", name + kProperty.size());
  if (value != std::string::npos && xmp[value] >= '2' && xmp[value] <= '8') xmp[value] = '1';
}

}  // namespace

std::string as_utf8(std::string_view text) {
  return is_utf8(text) ? std::string(text) : from_latin1(text);
}

void settle_annotations(RawImage& image) {
  Annotations& annotations = image.metadata.annotations;
  annotations.exif = upright_exif(annotations.exif);
  reset_orientation(annotations.xmp);
  for (const TextField& field : image.text)
    add_png_text(annotations.png_chunks, field.keyword, field.text);
}

}  // namespace palettize
