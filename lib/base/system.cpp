#include "base/system.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#if PALETTIZE_HAS_MALLOPT
#include <malloc.h>
#endif
#if PALETTIZE_HAS_XATTR
#include <sys/xattr.h>
#endif

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

#include "base/text.hpp"
#include "palettize/process.hpp"

namespace palettize {

#if PALETTIZE_HAS_XATTR
namespace {

constexpr const char* kAccessControlList = "system.posix_acl_access";

// Each call gives the size when it is offered no room.
template <class Call>
std::optional<std::string> fetch(Call call) {
  ssize_t size = call(nullptr, 0);
  std::string value(std::max<ssize_t>(size, 0), '\0');
  if (size > 0) size = call(value.data(), value.size());
  if (size < 0) return std::nullopt;
  value.resize(size);
  return value;
}

bool copy_attribute(const char* from, int to, const char* name) {
  const auto value =
      fetch([&](char* out, std::size_t room) { return getxattr(from, name, out, room); });
  // A security label that is right already may be one that users cannot set.
  const auto present =
      fetch([&](char* out, std::size_t room) { return fgetxattr(to, name, out, room); });
  return value && (value == present || fsetxattr(to, name, value->data(), value->size(), 0) == 0);
}

}  // namespace

bool copy_attributes(const std::filesystem::path& from, int to) {
  const auto list =
      fetch([&](char* out, std::size_t room) { return listxattr(from.c_str(), out, room); });
  if (!list) return errno == ENOTSUP;
  fremovexattr(to, kAccessControlList);  // The folder's default may have given it one.
  std::vector<std::string_view> names = split(*list, std::string_view("\0", 1));
  // The list comes last, as it may take away the right to set the others.
  std::partition(names.begin(), names.end(),
                 [](std::string_view name) { return name != kAccessControlList; });
  int failure = 0;
  for (const std::string_view name : names) {
    if (!copy_attribute(from.c_str(), to, std::string(name).c_str())) failure = errno;
  }
  errno = failure;
  return failure == 0;
}

#else

// What cannot be copied cannot be promised, so nothing is replaced in place.
bool copy_attributes(const std::filesystem::path& /*from*/, int /*to*/) {
  errno = ENOTSUP;
  return false;
}

#endif

bool rename_if_absent([[maybe_unused]] const std::filesystem::path& from,
                      [[maybe_unused]] const std::filesystem::path& to) {
#if PALETTIZE_HAS_RENAMEAT2
  return renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0;
#else
  return false;
#endif
}

std::array<timespec, 2> times_of(const struct stat& status) {
#if PALETTIZE_HAS_ST_MTIM
  return {status.st_atim, status.st_mtim};
#else
  return {status.st_atimespec, status.st_mtimespec};
#endif
}

void ask_for_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t size) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, start, size) != nullptr) madvise(start, size, MADV_HUGEPAGE);
#endif
}

void fault_in([[maybe_unused]] void* start, [[maybe_unused]] std::size_t size) {
#ifdef MADV_POPULATE_WRITE
  const auto page = static_cast<std::size_t>(getpagesize());
  if (std::align(page, page, start, size) != nullptr)
    madvise(start, size / page * page, MADV_POPULATE_WRITE);
#endif
}

#if PALETTIZE_HAS_AFFINITY

int current_core() { return sched_getcpu(); }

void leave_core(int core) {
  cpu_set_t allowed;
  if (core < 0 || sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof(others), &others) == 0)
    sched_setaffinity(0, sizeof(allowed), &allowed);
}

#else

int current_core() { return -1; }
void leave_core(int /*core*/) {}

#endif

// A job on a photograph would spend a quarter of its time faulting in 4 KiB pages. This sets
// aside one heap for all threads, in huge pages, and keeps freed memory for the next file.
void tune_heap() {
#if PALETTIZE_HAS_MALLOPT
  constexpr int kHeap = 16 << 20;
  constexpr int kOwnMapping = 4 << 20;
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_TRIM_THRESHOLD, 2 * kHeap);
  mallopt(M_MMAP_THRESHOLD, kHeap + kOwnMapping);
  void* heap = std::malloc(kHeap);
  ask_for_huge_pages(heap, kHeap);
  std::free(heap);
  mallopt(M_MMAP_THRESHOLD, kOwnMapping);
#endif
}

}  // namespace palettize
