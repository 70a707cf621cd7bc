#include "console.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <mutex>
#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>
#include <print>

#include "base/format_text.hpp"
#include "internal/option_table.hpp"
#include "palettize/error.hpp"

namespace palettize::app {
namespace {

constexpr double kSecondsBeforeBar = 0.3;
constexpr double kSecondsBetweenDraws = 0.1;

struct Terminal {
  std::mutex mutex;
  bool bar_visible = false;

  void erase_bar() {
    if (std::exchange(bar_visible, false)) std::fputs("\r\033[K", stderr);
  }
};

Terminal& terminal() {
  static Terminal instance;
  return instance;
}

void put_line(const std::string& line, std::FILE* stream) {
  const std::lock_guard lock(terminal().mutex);
  terminal().erase_bar();
  std::fputs((line + '\n').c_str(), stream);
  std::fflush(stream);
}

}  // namespace

void print_text(std::string_view text) { std::print("{}", text); }

void print_line(std::string_view text, std::FILE* stream) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    shown += std::iscntrl(byte) != 0 ? format_text("\\x{:02x}", byte) : std::string(1, c);
  }
  put_line(shown, stream);
}

void print_message(std::string_view text) {
  print_line(format_text("palettize: {}", text), stderr);
}

void print_json(const Json& value, std::FILE* stream) {
  put_line(value.dump(-1, ' ', false, Json::error_handler_t::replace), stream);
}

std::string with_flags(std::string_view message) {
  std::string text(message);
  const auto respell = [&](std::string_view field, std::string_view flag) {
    for (std::size_t index = text.find(field); index != std::string::npos;
         index = text.find(field, index))
      text.replace(index, field.size(), format_text("--{}", flag));
  };
  for (const OptionSpec& spec : get_option_specs()) respell(spec.quote_field(), spec.name);
  for (const char* name : {"force", "format"}) respell(format_text("`{}`", name), name);
  respell("`allow_edited`", "allow-edited-codebook");
  return text;
}

std::string_view get_code_name(const std::exception& error) {
  if (const auto* ours = dynamic_cast<const Error*>(&error)) return get_name(ours->code());
  return dynamic_cast<const UsageError*>(&error) != nullptr ? "usage" : get_name(ErrorCode::other);
}

void print_json_failure(const std::string& message, std::string_view code, std::FILE* stream) {
  print_json({{"status", "failed"}, {"error", message}, {"code", code}}, stream);
}

std::string cause_of(const std::exception& error) {
  if (const auto* ours = dynamic_cast<const Error*>(&error)) {
    const std::string_view whole = ours->what();
    return std::string(whole.substr(0, whole.size() - ours->cause().size())) +
           with_flags(ours->cause());
  }
  if (dynamic_cast<const UsageError*>(&error) != nullptr) return with_flags(error.what());
  const auto* opencv = dynamic_cast<const cv::Exception*>(&error);
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
      (opencv != nullptr && opencv->code == cv::Error::StsNoMem)) {
    return "out of memory";
  }
  return opencv != nullptr ? opencv->err : error.what();
}

std::string format_bytes(double bytes) {
  if (std::abs(bytes) < 1e3) return format_text("{:.0f} B", bytes);
  if (std::abs(bytes) < 1e6) return format_text("{:.1f} kB", bytes / 1e3);
  return std::abs(bytes) < 1e9 ? format_text("{:.2f} MB", bytes / 1e6)
                               : format_text("{:.2f} GB", bytes / 1e9);
}

ProgressBar::ProgressBar(bool wanted) : shown_(wanted && isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  const std::lock_guard lock(terminal().mutex);
  if (shown_) terminal().erase_bar();
}

void ProgressBar::update(double share_done, std::size_t files) {
  if (!shown_) return;
  const std::lock_guard lock(terminal().mutex);
  ++updates_;
  const double seconds = watch_.seconds();
  if (seconds < kSecondsBeforeBar || (terminal().bar_visible && seconds < next_draw_)) return;
  next_draw_ = seconds + kSecondsBetweenDraws;
  terminal().bar_visible = true;
  if (share_done <= 0)
    return std::print(stderr, "\r{} frames, {:.1f}/s\033[K", updates_, updates_ / seconds);
  constexpr int kWidth = 24;
  const auto left = static_cast<int>(seconds * (1 - share_done) / share_done);
  const std::string rate =
      files == 0 ? ""
                 : format_text("{} files, {:.1f}/s, ", files, static_cast<double>(files) / seconds);
  std::print(stderr, "\r[{:-<{}}] {:3.0f}%  {}{}:{:02} left\033[K",
             std::string(static_cast<std::size_t>(share_done * kWidth), '#'), kWidth,
             100 * share_done, rate, left / 60, left % 60);
}

}  // namespace palettize::app
