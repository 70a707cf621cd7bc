#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <string>

#include "palettize/image.hpp"

namespace palettize::app {

/// One worker's share of the pixels that may be in memory at once.
class PixelBudget {
 public:
  PixelBudget(std::uint64_t pixels, std::optional<int> frame) : pixels_(pixels), frame_(frame) {}

  /// If not, the work must end before it does anything, and is called again later.
  [[nodiscard]] bool admits(ByteView file);
  [[nodiscard]] bool has_refused() const { return has_refused_; }

 private:
  std::uint64_t pixels_;
  std::optional<int> frame_;
  bool has_refused_ = false;
};

/// Runs `work` for each of `count` files, several at once, in bounded memory: a file that is too
/// large for its budget is tried again with fewer beside it. `failed` gets any exception. Both are
/// called from several threads.
void schedule(std::size_t count, std::optional<int> frame, bool show_progress,
              const std::function<void(std::size_t, PixelBudget&)>& work,
              const std::function<void(std::size_t, const std::exception&)>& failed);

/// The cause of a failure, starting with a file's name.
std::string failure_text(const std::filesystem::path& input, const std::exception& error);

}  // namespace palettize::app
