#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "palettize/image.hpp"

namespace palettize::app {

/// The 64-bit XXH3 hash. A CRC would not do: that of a PNG's chunk and its own CRC is a constant.
using Digest = std::uint64_t;

Digest digest_of_text(std::string_view text, Digest seed = 0);

/// Tells one file's bytes from another's.
struct Content {
  std::uint64_t size = 0;
  Digest digest = 0;

  friend bool operator==(const Content&, const Content&) = default;
};

Content content_of(ByteView data);

/// The same in bounded memory. Empty if there is no ordinary file there that can be read.
std::optional<Content> content_of_file(const std::filesystem::path& path);

}  // namespace palettize::app
