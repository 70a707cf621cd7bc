#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace palettize::app {

using Json = nlohmann::ordered_json;

/// A line on standard error, after the program's name. Like every function here that prints, it
/// may be called from any thread, and shows control characters as escapes.
void print_message(std::string_view text);

/// Prints `text` to standard output unescaped, so it must hold none of a user's.
void print_text(std::string_view text);

void print_line(std::string_view text, std::FILE* stream = stdout);
void print_json(const Json& value, std::FILE* stream = stdout);

/// A message of the library's, with its options spelt as the command takes them.
std::string with_flags(std::string_view message);

/// What to tell the user about an exception.
std::string cause_of(const std::exception& error);

/// That of an Error's code, or "usage".
std::string_view get_code_name(const std::exception& error);

/// For a failure that ends a command.
void print_json_failure(const std::string& message, std::string_view code,
                        std::FILE* stream = stdout);

/// Such as "736.5 kB".
std::string format_bytes(double bytes);

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// A bar on standard error, if that is a terminal and the work takes a while.
class ProgressBar {
 public:
  explicit ProgressBar(bool wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// `files` adds a count and a rate. While the share is 0, as for a stream, each call counts as a
  /// frame.
  void update(double share_done, std::size_t files = 0);

 private:
  bool shown_;
  Stopwatch watch_;
  double next_draw_ = 0;
  int updates_ = 0;
};

}  // namespace palettize::app
