// The Y4M parser, the players of APNG, GIF and WebP, and all that animate() does with their frames.

#include "palettize/palettize.hpp"
#include "png_checksums.hpp"
#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace palettize;
  constexpr std::uint64_t kMaxPixels = 1 << 9;
  Bytes file(data, data + size);
  if (image_format(file) == "PNG") mend_checksums(file);
  try {
    const Clip clip = Clip::from_bytes(file, {.max_pixels = kMaxPixels});
    for (const NextFrame next = clip.frames(); next();) continue;
    if (size % 4 != 0) return 0;
    Options options = Options::for_quantize();
    options.format = std::array{Format::gif, Format::png, Format::webp}[size % 3];
    if (size % 8 == 0) options.colors = 5;
    animate(clip, options);
    if (size % 5 == 0) rewrite_animation(file, {.max_pixels = kMaxPixels});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
