#pragma once

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "palettize/error.hpp"
#include "palettize/image.hpp"

namespace palettize {

/// Throws the Error for what `errno` holds.
[[noreturn]] inline void fail_file(const std::filesystem::path& path, std::string_view action,
                                   ErrorCode code = ErrorCode::file_system) {
  const std::string cause = std::generic_category().message(errno);
  throw Error("cannot " + std::string(action) + ": " + cause, code, path.string());
}

/// An open file, or the -1 of a failed open().
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { finish(); }

  [[nodiscard]] int get() const { return number_; }

  [[nodiscard]] bool write_all(ByteView data) const {
    while (!data.empty()) {
      const ssize_t count = write(number_, data.data(), data.size());
      if (count < 0 && errno != EINTR) return false;
      data = data.subspan(std::max<ssize_t>(count, 0));
    }
    return true;
  }

  /// Network file systems report a failed write only here.
  bool finish() { return number_ >= 0 && close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

}  // namespace palettize
