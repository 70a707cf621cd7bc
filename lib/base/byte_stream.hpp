#pragma once

// Modules use this too, so it is all inline.

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>

#include "base/byte_reader.hpp"
#include "base/descriptor.hpp"

namespace palettize {

/// Reads a file, or bytes in memory, from start to end, holding no more than is asked for at once.
/// What it gives is valid until the next call.
class ByteStream {
 public:
  explicit ByteStream(ByteView data) : rest_(data), size_(data.size()) {}

  /// `-` is standard input. Errors do not name the file.
  static ByteStream open(const std::filesystem::path& path) {
    ByteStream stream({});
    stream.file_ = std::make_unique<Descriptor>(
        path == "-" ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    if (stream.file_->get() < 0 || fstat(stream.file_->get(), &status) != 0) fail_file({}, "read");
    stream.size_ = S_ISREG(status.st_mode) ? status.st_size : 0;
    return stream;
  }

  /// The next bytes, which are fewer only at the end.
  ByteView peek(std::size_t count) {
    if (rest_.size() < count && file_) fill(count);
    return rest_.first(std::min(count, rest_.size()));
  }

  ByteView take(std::size_t count) {
    const ByteView taken = peek(count);
    if (taken.size() < count) fail_cut_off();
    rest_ = rest_.subspan(count);
    position_ += count;
    return taken;
  }

  [[nodiscard]] bool at_end() { return peek(1).empty(); }
  [[nodiscard]] std::uint64_t position() const { return position_; }
  /// 0 for a pipe.
  [[nodiscard]] double share_read() const {
    return size_ == 0 ? 0 : static_cast<double>(position_) / static_cast<double>(size_);
  }

 private:
  // The buffer grows with what arrives, and not with what a damaged header claims.
  void fill(std::size_t count) {
    constexpr std::size_t kLeastRead = 1 << 16;
    std::size_t size = rest_.size();
    if (rest_.data() != buffer_.data()) std::ranges::copy(rest_, buffer_.begin());
    while (size < count && file_) {
      if (size == buffer_.size()) buffer_.resize(std::max(std::min(2 * size, count), kLeastRead));
      const ssize_t got = read(file_->get(), &buffer_[size], buffer_.size() - size);
      if (got < 0 && errno != EINTR) fail_file({}, "read");
      if (got == 0) file_.reset();
      size += std::max<ssize_t>(got, 0);
    }
    rest_ = ByteView(buffer_).first(size);
  }

  std::unique_ptr<Descriptor> file_;
  Bytes buffer_;
  ByteView rest_;
  std::uint64_t size_;
  std::uint64_t position_ = 0;
};

}  // namespace palettize
