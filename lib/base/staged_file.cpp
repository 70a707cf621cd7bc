#include "base/staged_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>

#include <cstdio>
#include <vector>

#include "base/format_text.hpp"
#include "base/system.hpp"
#include "internal/files.hpp"

namespace palettize {
namespace {

namespace fs = std::filesystem;

// After the mark come two numbers of 16 hex digits, with a hyphen between.
constexpr std::size_t kTemporaryNameSize = kTemporaryMark.size() + 33;

fs::path folder_or_here(const fs::path& folder) { return folder.empty() ? "." : folder; }

bool copy_content(const Descriptor& from, const Descriptor& to) {
  constexpr std::size_t kPiece = 1 << 16;
  Bytes piece(kPiece);
  while (const ssize_t count = read(from.get(), piece.data(), piece.size())) {
    if (count < 0 ? errno != EINTR : !to.write_all(ByteView(piece).first(count))) return false;
  }
  return true;
}

}  // namespace

void write_data(const OutputFile& content, const Descriptor& file) {
  const auto write = [&](ByteView piece) {
    if (!file.write_all(piece)) fail_file(content.path, "write");
  };
  if (content.pieces) return content.pieces(write);
  write(content.data);
}

StagedFile::StagedFile(const fs::path& path, Overwrite overwrite)
    : path_(path), target_(path), overwrite_(overwrite) {
  // Replacing through a link means replacing what it points to.
  std::error_code error;
  if (overwrite != Overwrite::never && fs::is_symlink(path, error) && fs::exists(path, error))
    target_ = fs::canonical(path);
}

StagedFile::~StagedFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

// Until the file is locked, another run may take it for abandoned and remove it.
void StagedFile::create(mode_t mode) {
  struct stat status{};
  do {
    std::uint64_t random = 0;
    if (getentropy(&random, sizeof(random)) != 0) fail_file(path_, "write");
    const fs::path name =
        target_.parent_path() / format_text("{}{:016x}", temporary_prefix(target_), random);
    if (lock_.emplace(open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)).get() < 0)
      fail_file(path_, "write");
    temporary_ = name;
    flock(lock_->get(), LOCK_EX);
  } while (fstat(lock_->get(), &status) == 0 && status.st_nlink == 0);
}

void StagedFile::write(const OutputFile& content) {
  constexpr mode_t kBeforeUmask = 0666;
  const bool copies = !content.copy_of.empty();
  const Descriptor source(copies ? open(content.copy_of.c_str(), O_RDONLY | O_CLOEXEC) : -1);
  struct stat original{};
  if (copies && (source.get() < 0 || fstat(source.get(), &original) != 0))
    fail_file(content.copy_of, "read");

  struct stat old{};
  replaces_ = stat(target_.c_str(), &old) == 0;
  const mode_t mode = copies ? original.st_mode & ACCESSPERMS : kBeforeUmask;
  create(replaces_ ? S_IRUSR | S_IWUSR : mode);
  Descriptor file(fcntl(lock_->get(), F_DUPFD_CLOEXEC, 0));
  if (copies && !copy_content(source, file)) fail_file(path_, "write");
  if (!copies) write_data(content, file);
  if (replaces_) inherit(file, old);
  if (!file.finish()) fail_file(path_, "write");
}

void StagedFile::inherit(const Descriptor& file, const struct stat& old) const {
  const bool in_place = overwrite_ == Overwrite::in_place;
  // Only root may give a file away; others can still keep its group.
  if (fchown(file.get(), in_place ? old.st_uid : static_cast<uid_t>(-1), old.st_gid) != 0 &&
      in_place)
    fail_file(path_, "keep its owner", ErrorCode::attributes);
  if (!copy_attributes(target_, file.get()) && in_place)
    fail_file(path_, "keep its extended attributes", ErrorCode::attributes);
  fchmod(file.get(), old.st_mode & ALLPERMS);
  const std::array times = times_of(old);
  if ((in_place && futimens(file.get(), times.data()) != 0) || fsync(file.get()) != 0)
    fail_file(path_, "write");
}

void StagedFile::publish() {
  if (overwrite_ != Overwrite::never || !rename_if_absent(temporary_, target_)) {
    // NFS has no exclusive rename.
    if (overwrite_ == Overwrite::never) check_absent(path_);
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_file(path_, "write");
  }
  temporary_.clear();
}

void StagedFile::withdraw() const {
  if (temporary_.empty() && !replaces_) unlink(target_.c_str());
}

void StagedFile::sync_folder() const {
  if (!replaces_) return;
  const Descriptor folder(
      open(folder_or_here(target_.parent_path()).c_str(), O_RDONLY | O_CLOEXEC));
  // Some folders cannot be opened or synced at all; only the disk's own failure is news.
  if (fsync(folder.get()) != 0 && errno == EIO) fail_file(path_, "write");
}

std::string temporary_prefix(const fs::path& path) {
  // A hash, since the name itself may already be as long as names can be.
  return format_text("{}{:016x}-", kTemporaryMark,
                     std::hash<std::string>()(path.filename().native()));
}

void remove_abandoned_files(const fs::path& directory) {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(folder_or_here(directory), ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kTemporaryMark) && name.size() == kTemporaryNameSize)
      found.push_back(entry.path());
  }
  for (const fs::path& path : found) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (flock(file.get(), LOCK_SH | LOCK_NB) == 0) unlink(path.c_str());
  }
}

}  // namespace palettize
