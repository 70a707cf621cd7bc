#include "codec/pair/npy.hpp"
#include "palettize/error.hpp"
#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace palettize;
  constexpr std::uint64_t kMaxPixels = 1 << 16;
  const ByteView file(data, size);
  const std::array<std::function<void()>, 4> readers{
      [&] { read_npy_codebook(file); }, [&] { read_npy_labels(file, kMaxPixels, true); },
      [&] { read_npy_data(file, kMaxPixels); }, [&] { read_npy_weights(file, kMaxPixels); }};
  for (const auto& read : readers) {
    try {
      read();
    } catch (const Error&) {
      continue;
    }
  }
  return 0;
}
