#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "palettize/image.hpp"

#pragma GCC visibility push(default)
namespace palettize {

/// The whole of a file, or at most `limit` bytes of it. `-` is standard input.
Bytes read_file(const std::filesystem::path& path, std::size_t limit = SIZE_MAX);

/// A file that may be too large for memory. It hands its pieces, in order, to the function given.
using Pieces = std::function<void(const std::function<void(ByteView)>&)>;

struct OutputFile {
  std::filesystem::path path;  ///< `-` is standard output.
  ByteView data;
  /// If not empty, the file to copy, with its permissions, in place of `data`.
  std::filesystem::path copy_of = {};
  Pieces pieces = {};  ///< If not empty, in place of `data`.
};

enum class Overwrite {
  never,
  replace,
  /// Replace the only copy: keep its times too, and fail with the code `attributes` unless its
  /// owner and every extended attribute can be kept.
  in_place,
};

/// Writes every file under a temporary name, then renames them in order. No reader, kill or full
/// disk ever sees part of a file. A replaced file keeps its permissions, ACL and extended
/// attributes, and it and its folder reach the disk before this returns. `before_renames` may
/// throw, which leaves everything as it was.
void write_files(std::span<const OutputFile> files, Overwrite overwrite = Overwrite::never,
                 const std::function<void()>& before_renames = {});

}  // namespace palettize
#pragma GCC visibility pop
