#pragma once

#include <map>
#include <mutex>
#include <string>

#include "conversion.hpp"

namespace palettize::app {

/// Self-contained pages about one result. The conversion has its `reference`.
Bytes image_report(const ConvertedFile& converted, ByteView original, const Arguments& arguments);
Bytes animation_report(const Outcome& outcome, const Clip& source, const Animation& made,
                       ByteView output, const Arguments& arguments);
Bytes data_report(const Data& data, const Partition& found, std::span<const double> weights,
                  const Outcome& outcome, const Arguments& arguments);

/// A sortable page with a row per file. Rows may be added from several threads.
class ContactSheet {
 public:
  explicit ContactSheet(const Arguments& arguments) : arguments_(arguments) {}

  /// Reads the pictures back, so that a file that was done earlier has the same row. `original`
  /// stands in for an input that has been replaced.
  void add(const Outcome& outcome, ByteView original);
  [[nodiscard]] Bytes page() const;

  /// Whether the file is a page() that nobody has changed.
  static bool is_unedited(const fs::path& path);

 private:
  const Arguments& arguments_;
  std::mutex mutex_;
  std::map<fs::path, std::string> rows_;
  std::uint64_t bytes_in_ = 0;
  std::uint64_t bytes_out_ = 0;
  std::size_t failures_ = 0;
};

}  // namespace palettize::app
