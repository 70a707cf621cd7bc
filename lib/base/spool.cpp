#include "base/spool.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include "base/byte_reader.hpp"

namespace palettize {

void Spool::append(ByteView bytes) {
  constexpr std::size_t kMostInMemory = 8 << 20;
  palettize::append(latest_, bytes);
  if (latest_.size() < kMostInMemory) return;
  const std::filesystem::path folder = std::filesystem::temp_directory_path();
  if (!file_) {
    std::string name = folder / "palettize-XXXXXX";
    if (file_.emplace(mkostemp(name.data(), O_CLOEXEC)).get() >= 0) unlink(name.c_str());
  }
  if (file_->get() < 0 || !file_->write_all(latest_)) fail_file(folder, "write a temporary file");
  stored_ += latest_.size();
  latest_.clear();
}

Bytes Spool::read(std::uint64_t offset, std::size_t count) const {
  Bytes bytes(std::min<std::uint64_t>(count, size() - offset));
  std::span rest(bytes);
  while (!rest.empty() && offset < stored_) {
    const ssize_t got = pread(file_->get(), rest.data(), rest.size(), static_cast<off_t>(offset));
    if (got <= 0) fail_file({}, "read a temporary file");
    rest = rest.subspan(got);
    offset += got;
  }
  if (!rest.empty())
    std::ranges::copy(ByteView(latest_).subspan(offset - stored_, rest.size()), rest.begin());
  return bytes;
}

}  // namespace palettize
