#include "internal/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <list>
#include <set>
#include <system_error>

#include "base/byte_reader.hpp"
#include "base/staged_file.hpp"
#include "base/text.hpp"
#include "palettize/error.hpp"

namespace palettize {
namespace {

namespace fs = std::filesystem;

// A pipe or a device is written to, never replaced.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return path == "-" || fs::is_other(path, ignored);
}

}  // namespace

Bytes read_file(const fs::path& path, std::size_t limit) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) fail_file(path, "read");
  constexpr std::size_t kSpare = 4096;
  Bytes data(std::min(limit, static_cast<std::size_t>(status.st_size) + kSpare));
  std::size_t size = 0;
  while (size < limit) {
    if (size == data.size()) data.resize(std::min(limit, 2 * size));
    const ssize_t count = read(file.get(), &data[size], data.size() - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_file(path, "read");
    size += std::max<ssize_t>(count, 0);
  }
  data.resize(size);
  return data;
}

std::string read_text_file(const fs::path& path) {
  const Bytes file = read_file(path);
  return naming(path, [&] { return std::string(utf8_text(as_text(file))); });
}

void check_absent(const fs::path& path) {
  std::error_code ignored;
  if (!is_stream(path) && fs::exists(fs::symlink_status(path, ignored)))
    throw Error("already exists; `force` replaces it", ErrorCode::exists, path.string());
}

void check_distinct(std::span<const fs::path> paths) {
  if (paths.size() < 2) return;
  std::set<fs::path> seen;
  for (const fs::path& path : paths) {
    // A name that cannot be resolved cannot be written either, and fails there with its cause.
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
    if (!error && !fs::is_other(path, error) && !seen.insert(resolved).second)
      throw UsageError(path.string() + " is named for two outputs");
  }
}

void write_files(std::span<const OutputFile> files, Overwrite overwrite,
                 const std::function<void()>& before_renames) {
  std::vector<fs::path> paths;
  for (const OutputFile& file : files) paths.push_back(file.path);
  check_distinct(paths);
  std::list<StagedFile> staged;
  for (const OutputFile& file : files) {
    if (overwrite == Overwrite::never) check_absent(file.path);
    std::error_code ignored;
    if (fs::is_directory(file.path, ignored))
      throw Error(file.path.string() + ": is a folder", ErrorCode::file_system);
    if (!is_stream(file.path)) staged.emplace_back(file.path, overwrite).write(file);
  }
  for (const OutputFile& file : files) {
    if (!is_stream(file.path)) continue;
    Descriptor stream(file.path == "-" ? dup(STDOUT_FILENO)
                                       : open(file.path.c_str(), O_WRONLY | O_CLOEXEC));
    if (stream.get() < 0) fail_file(file.path, "write");
    write_data(file.copy_of.empty() ? file : OutputFile{file.path, read_file(file.copy_of)},
               stream);
    if (!stream.finish()) fail_file(file.path, "write");
  }
  if (before_renames) before_renames();
  try {
    for (StagedFile& file : staged) file.publish();
  } catch (const Error&) {
    for (const StagedFile& file : staged) file.withdraw();
    throw;
  }
  for (const StagedFile& file : staged) file.sync_folder();
}

std::string extension_of(const fs::path& path) { return lowercase(path.extension().native()); }

}  // namespace palettize
