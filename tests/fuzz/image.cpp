// The PNG, BMP, PNM and metadata parsers, the rewriting of PNGs, and our own part in reading JPEG,
// GIF and TIFF.

#include <algorithm>

#include "palettize/palettize.hpp"
#include "png_checksums.hpp"
#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace palettize;
  Bytes file(data, data + size);
  const std::string_view format = image_format(file);
  constexpr std::array kFuzzed{"PNG", "BMP", "PNM", "JPEG", "GIF", "TIFF"};
  if (std::ranges::count(kFuzzed, format) == 0) return 0;
  if (format == "PNG") mend_checksums(file);
  try {
    strip_metadata(file);
    probe(file);
    if (format == "PNG" && size % 4 == 0) rewrite_png(file, {.max_pixels = 1 << 8});
  } catch (const Error&) {
    // Decoding may still succeed.
  }
  for (const int frame : {0, 1}) {
    try {
      decode_image(Bytes(file), {.max_pixels = 1 << 14,
                                 .frame = frame,
                                 .force_srgb = size % 2 == 0,
                                 .keep_annotations = size % 3 == 0});
    } catch (const Error&) {
      break;
    }
  }
  return 0;
}
