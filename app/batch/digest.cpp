#include "batch/digest.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#define XXH_INLINE_ALL  // Spares every job the time to load one more library.
#include <xxhash.h>

namespace palettize::app {
namespace {

// A run with nothing to do is mostly system calls, so a small file takes a single read. That
// fails on a pipe or a folder, and comes short only at an ordinary file's end.
std::optional<Content> read_content(int file) {
  thread_local std::array<std::uint8_t, 1 << 16> piece;
  ssize_t count = pread(file, piece.data(), piece.size(), 0);
  if (count < 0) return std::nullopt;
  if (count < std::ssize(piece)) return content_of(ByteView(piece).first(count));

  struct stat status{};
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  off_t size = 0;
  for (; count > 0; count = pread(file, piece.data(), piece.size(), size)) {
    XXH3_64bits_update(&state, piece.data(), count);
    size += count;
  }
  if (count < 0) return std::nullopt;
  return Content{static_cast<std::uint64_t>(size), XXH3_64bits_digest(&state)};
}

}  // namespace

Digest digest_of_text(std::string_view text, Digest seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

Content content_of(ByteView data) { return {data.size(), XXH3_64bits(data.data(), data.size())}; }

std::optional<Content> content_of_file(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return std::nullopt;
  const std::optional<Content> content = read_content(file);
  close(file);
  return content;
}

}  // namespace palettize::app
