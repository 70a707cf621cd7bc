#include "base/byte_reader.hpp"
#include "codec/palette/adobe.hpp"
#include "codec/palette/text.hpp"
#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    if (palettize::is_ase({data, size})) palettize::read_ase({data, size});
    palettize::parse_palette_text(palettize::as_text({data, size}));
  } catch (const palettize::Error&) {
    return 0;
  }
  return 0;
}
