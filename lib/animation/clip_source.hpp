#pragma once

#include "codec/format.hpp"
#include "palettize/animation.hpp"

namespace palettize {

struct Clip::Source {
  std::function<Frames(const Options& options)> open;
  bool opens_once = false;
  DecodeOptions decode = {};
  std::filesystem::path name = {};  ///< For errors, if it is one file.
  std::vector<std::filesystem::path> files = {};
  /// If it is an animation that can be read again.
  const FileFormat* format = nullptr;
  std::function<Bytes()> whole_file = {};
  std::uint64_t file_size = 0;
  /// Its samples are taken as they are, and the blocks that give them their meaning are kept.
  bool as_stored = false;
  Color invisible = kTransparent;  ///< What to store under alpha 0.

  /// Runs `body`, and gives its errors the file's name.
  template <class Body>
  auto named(Body body) const {  // NOLINT(*-nodiscard): `body` may return nothing.
    return name.empty() ? body() : naming(name, body);
  }
};

Clip::Source source_of_bytes(ByteView file, const DecodeOptions& decode);

}  // namespace palettize
