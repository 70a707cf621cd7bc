#pragma once

#include <optional>

#include "base/descriptor.hpp"

namespace palettize {

/// Bytes that may be too many for memory. Most of them then go to a file in the temporary folder,
/// which has no name, so that nothing is left however the process ends.
class Spool {
 public:
  void append(ByteView bytes);
  [[nodiscard]] std::uint64_t size() const { return stored_ + latest_.size(); }
  /// Fewer than `count` only at the end.
  [[nodiscard]] Bytes read(std::uint64_t offset, std::size_t count) const;

 private:
  std::optional<Descriptor> file_;
  std::uint64_t stored_ = 0;
  Bytes latest_;
};

}  // namespace palettize
