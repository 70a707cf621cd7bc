#pragma once

// Helpers of the front ends. Like all of internal/, they are neither installed nor exported.

#include "palettize/files.hpp"

namespace palettize {

/// A text file that a user saved, without any byte order mark. Throws Error for UTF-16.
std::string read_text_file(const std::filesystem::path& path);

/// Removes the temporary files that killed writers left in a directory, and none that is in use.
void remove_abandoned_files(const std::filesystem::path& directory);

/// Throws the Error that write_files() would for an existing file, so that callers can fail early.
void check_absent(const std::filesystem::path& path);

/// Likewise, the UsageError for one file that is named twice.
void check_distinct(std::span<const std::filesystem::path> paths);

inline constexpr std::string_view kTemporaryMark = ".palettize-";

/// How the name of every temporary file for `path` starts, in the same directory.
std::string temporary_prefix(const std::filesystem::path& path);

/// The extension in lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

}  // namespace palettize
