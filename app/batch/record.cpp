#include "batch/record.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <map>

#include "base/format_text.hpp"
#include "console.hpp"
#include "writing.hpp"

namespace palettize::app {
namespace {

constexpr int kRecordVersion = 1;
constexpr std::size_t kDigits = 16;
constexpr std::size_t kNumbers = 6;
constexpr std::size_t kLineSize = 3 + kNumbers * (1 + kDigits);

// Each input has a place, and a shard is a range of places. A run locks its range in the file,
// and the byte after them all while it appends.
constexpr int kPlaceBits = 30;
constexpr off_t kPlaces = off_t{1} << kPlaceBits;

off_t first_place(std::uint64_t index, Shard shard) {
  return static_cast<off_t>((index << kPlaceBits) / shard.count);
}

bool set_lock(int file, short type, off_t start, off_t end, int command) {
  struct flock range{};
  range.l_type = type;
  range.l_start = start;
  range.l_len = std::max<off_t>(end - start, 1);
  return fcntl(file, command, &range) == 0;
}

// Appending is not atomic on network file systems, unless under a lock.
class AppendLock {
 public:
  explicit AppendLock(int file) : file_(file) {
    set_lock(file_, F_WRLCK, kPlaces, kPlaces + 1, F_SETLKW);
  }
  AppendLock(const AppendLock&) = delete;
  AppendLock& operator=(const AppendLock&) = delete;
  ~AppendLock() { set_lock(file_, F_UNLCK, kPlaces, kPlaces + 1, F_SETLK); }

 private:
  int file_;
};

// The line break comes first, to end whatever a full disk left of the line before.
void add_line(std::string& text, const Entry& e) {
  text += format_text("\n{} {} {:016x} {:016x} {:016x} {:016x} {:016x} {:016x}", kRecordVersion,
                      static_cast<char>(e.state), e.output, e.input, e.source, e.recipe,
                      e.content.size, e.content.digest);
}

std::optional<Entry> parse_line(std::string_view line, const fs::path& path) {
  if (line.ends_with('\r')) line.remove_suffix(1);  // As Git may check it out.
  int version = 0;
  std::from_chars(line.data(), line.data() + line.size(), version);
  if (version > kRecordVersion)
    throw Error(
        format_text("{}: record version {} needs a newer palettize", path.string(), version));
  if (version != kRecordVersion || line.size() != kLineSize) return std::nullopt;
  std::array<std::uint64_t, kNumbers> n{};
  for (std::size_t i = 0; i < kNumbers; ++i) {
    const char* end = line.data() + kLineSize - (kNumbers - 1 - i) * (1 + kDigits);
    if (std::from_chars(end - kDigits, end, n[i], 16).ptr != end) return std::nullopt;
  }
  return Entry{n[0], n[1], n[2], n[3], {n[4], n[5]}, static_cast<Entry::State>(line[2])};
}

Record::Entries parse(std::string_view text, const fs::path& path) {
  Record::Entries entries(text.size() / kLineSize);
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    if (const auto entry = parse_line(text.substr(0, end), path)) {
      if (entry->state != Entry::State::intended) entries.erase(entry->output);
      if (entry->state != Entry::State::removed) entries[entry->output].push_back(*entry);
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return entries;
}

}  // namespace

bool in_shard(Digest input, Shard shard) {
  const auto place = static_cast<off_t>(input >> (64 - kPlaceBits));
  return place >= first_place(shard.index, shard) && place < first_place(shard.index + 1ULL, shard);
}

Record::Record(const fs::path& folder, Shard shard, bool writable)
    : path_(folder / kRecordName), writable_(writable) {
  constexpr mode_t kBeforeUmask = 0666;
  if (!writable) file_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  // The run that was waited for may have replaced the file, or removed an empty folder.
  while (writable && !is_still_in_place()) {
    if (file_ >= 0) close(file_);
    made_folder_ = !fs::exists(folder);
    make_folder(folder);
    file_ = open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, kBeforeUmask);
    if (file_ < 0 && errno == ENOENT && !fs::exists(folder)) continue;
    if (file_ < 0) fail("write");
    const off_t start = first_place(shard.index, shard);
    const off_t end = first_place(shard.index + 1ULL, shard);
    if (!set_lock(file_, F_WRLCK, start, end, F_SETLK) && (errno == EAGAIN || errno == EACCES)) {
      print_message(folder.string() + ": waiting for another run");
      set_lock(file_, F_WRLCK, start, end, F_SETLKW);
    }
  }
  if (file_ < 0) return;
  const std::string text = read();
  entries_ = parse(text, path_);
  is_compact_ = !text.empty() && text.size() == entries_.size() * (kLineSize + 1);
}

Record::~Record() {
  try {
    if (writable_ && !is_compact_) compact();
  } catch (const std::exception& error) {
    print_message(cause_of(error));  // The record is longer than it need be, but still right.
  }
  if (file_ >= 0) close(file_);
}

std::span<const Entry> Record::entries_for(Digest output) const {
  const auto found = entries_.find(output);
  return found == entries_.end() ? std::span<const Entry>() : found->second;
}

void Record::check_in_place() const {
  if (writable_ && !is_still_in_place())
    throw Error("it was deleted or replaced during the run; run again", ErrorCode::file_system,
                path_.parent_path());
}

void Record::append(std::span<const Entry> entries) {
  if (entries.empty() || !writable_) return;
  std::string text;
  for (const Entry& entry : entries) add_line(text, entry);
  const std::lock_guard lock(mutex_);
  const AppendLock among_runs(file_);
  is_compact_ = false;
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t count = write(file_, rest.data(), rest.size());
    if (count < 0) fail("write");
    rest.remove_prefix(count);
  }
}

bool Record::is_still_in_place() const {
  struct stat opened{};
  struct stat named{};
  return file_ >= 0 && fstat(file_, &opened) == 0 && stat(path_.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

// Through the one descriptor, since closing another would drop this process's locks.
std::string Record::read() const {
  std::string text;
  std::array<char, 1 << 16> piece{};
  while (const ssize_t count =
             pread(file_, piece.data(), piece.size(), static_cast<off_t>(text.size()))) {
    if (count < 0) fail("read");
    text.append(piece.data(), count);
  }
  return text;
}

void Record::fail(std::string_view action) const {
  throw Error(format_text("{}: cannot {}: {}", path_.string(), action,
                          std::generic_category().message(errno)),
              ErrorCode::file_system);
}

void Record::compact() {
  // Letting go first means that of two runs that end together, one gets the whole file.
  set_lock(file_, F_UNLCK, 0, kPlaces, F_SETLK);
  if (!set_lock(file_, F_WRLCK, 0, kPlaces, F_SETLK) || !is_still_in_place()) return;
  std::string text;
  const Entries entries = parse(read(), path_);
  for (const auto& output : std::map(entries.begin(), entries.end())) {
    for (const Entry& entry : output.second) add_line(text, entry);
  }
  if (text.empty()) {
    unlink(path_.c_str());
    if (made_folder_) rmdir(path_.parent_path().c_str());
    return;
  }
  const Bytes file(text.begin(), text.end());
  write_outputs(std::array{OutputFile{path_, file}}, Overwrite::replace);
}

}  // namespace palettize::app
