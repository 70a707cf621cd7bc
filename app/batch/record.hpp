#pragma once

#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "arguments.hpp"
#include "batch/digest.hpp"

namespace palettize::app {

inline constexpr const char* kRecordName = ".palettize-record";

/// A file that palettize wrote. Names are kept as digests, as the folder may be published.
struct Entry {
  enum class State : char {
    intended = 'i',  ///< About to be renamed into place, so the entries before may still hold.
    written = 'w',   ///< Voids the entries before it.
    removed = 'r',   ///< Likewise, and itself.
  };

  Digest output = 0;  ///< Of its name below the output folder.
  Digest input = 0;   ///< Of its input's name below the input folder.
  Digest source = 0;  ///< Of that folder, and whether pairs or pictures were read from it.
  Digest recipe = 0;  ///< Of all that decided its bytes.
  Content content;
  State state = State::intended;

  friend bool operator==(const Entry&, const Entry&) = default;
};

/// Whether an input, by the digest of its name, is in this shard.
bool in_shard(Digest input, Shard shard);

/// What was written to an output folder: a file that runs append to, as docs/format.md specifies.
class Record {
 public:
  /// With `writable`, makes the folder, and waits for any run there whose shard overlaps.
  Record(const fs::path& folder, Shard shard, bool writable);
  Record(const Record&) = delete;
  Record& operator=(const Record&) = delete;
  /// The last run to leave rewrites the file without its void entries.
  ~Record();

  /// By output, as they stood at the start.
  using Entries = std::unordered_map<Digest, std::vector<Entry>>;
  [[nodiscard]] const Entries& entries() const { return entries_; }
  [[nodiscard]] std::span<const Entry> entries_for(Digest output) const;

  /// Throws Error if the record has been deleted or replaced, as with its directory.
  void check_in_place() const;

  /// May be called from several threads.
  void append(std::span<const Entry> entries);

 private:
  [[nodiscard]] bool is_still_in_place() const;
  [[nodiscard]] std::string read() const;
  [[noreturn]] void fail(std::string_view action) const;
  void compact();

  fs::path path_;
  int file_ = -1;
  bool writable_;
  bool made_folder_ = false;
  bool is_compact_ = true;
  std::mutex mutex_;
  Entries entries_;
};

}  // namespace palettize::app
