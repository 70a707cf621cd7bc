#pragma once

// The calls that POSIX lacks. Each stands in system.cpp, behind a test in cmake/System.cmake.

#include <sys/stat.h>

#include <array>
#include <filesystem>

namespace palettize {

/// Faulting a large image in 4 KiB at a time takes as long as decoding it.
void ask_for_huge_pages(void* start, std::size_t size);

/// Gives memory its pages before they are first written, and leaves what it holds.
void fault_in(void* start, std::size_t size);

/// The core that this thread is on, or -1.
int current_core();
/// Moves this thread to any other core that it may use. It is free to come back.
void leave_core(int core);

/// Of the last access and the last change, as futimens() takes them.
std::array<timespec, 2> times_of(const struct stat& status);

/// Gives an open file exactly the extended attributes of another, its ACL among them. False, with
/// `errno` set, if any could not be copied; the others still are.
bool copy_attributes(const std::filesystem::path& from, int to);

/// False if `to` exists, or if the file system cannot promise that it does not.
bool rename_if_absent(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace palettize
