#pragma once

#include <sys/stat.h>

#include <optional>

#include "base/descriptor.hpp"
#include "palettize/files.hpp"

namespace palettize {

/// Its `data` or its `pieces`.
void write_data(const OutputFile& content, const Descriptor& file);

/// A whole file under a temporary name, removed unless it is published. It stays locked
/// meanwhile, which tells it from one that a killed run left.
class StagedFile {
 public:
  StagedFile(const std::filesystem::path& path, Overwrite overwrite);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void write(const OutputFile& content);
  void publish();

  /// Removes a published file that replaced none.
  void withdraw() const;

  /// Makes the rename of a replacement last through a loss of power.
  void sync_folder() const;

 private:
  void create(mode_t mode);
  void inherit(const Descriptor& file, const struct stat& old) const;

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::optional<Descriptor> lock_;
  Overwrite overwrite_;
  bool replaces_ = false;
};

}  // namespace palettize
