#pragma once

#include <array>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace palettize {

/// What kind of failure an Error is, for programs that treat some kinds differently.
enum class ErrorCode {
  other,
  file_system,     ///< A file or a folder could not be read or written.
  exists,          ///< An output exists, and may not be replaced.
  attributes,      ///< A replacement could not be given its original's owner or attributes.
  cut_off,         ///< The file ends too soon.
  damaged,         ///< The file breaks its format's rules, or is in no known format.
  foreign_form,    ///< One maker's own variant of a format.
  left_out,        ///< This build lacks the format.
  pixel_limit,     ///< A header declares more pixels than `DecodeOptions::max_pixels` allows.
  several_frames,  ///< `DecodeOptions::frame` has to pick one.
  low_quality,     ///< The result is below `Options::min_quality`.
  too_many_bytes,  ///< No result fits `Options::max_bytes`.
  not_colors,      ///< A pair holds data, which reconstruct_data() takes.
  location,        ///< A file may hold GPS data that cannot be removed.
};

/// The enumerator's own name, such as "cut_off".
inline std::string_view get_name(ErrorCode code) {
  constexpr std::array kNames{"other",       "file_system",    "exists",       "attributes",
                              "cut_off",     "damaged",        "foreign_form", "left_out",
                              "pixel_limit", "several_frames", "low_quality",  "too_many_bytes",
                              "not_colors",  "location"};
  static_assert(kNames.size() == static_cast<std::size_t>(ErrorCode::location) + 1);
  return kNames.at(static_cast<std::size_t>(code));
}

/// The first option that a message names, such as "max_pixels", or an empty string. Messages give
/// options by their fields' names, between backticks.
inline std::string_view option_named_in(std::string_view message) {
  const std::size_t start = message.find('`');
  if (start == std::string_view::npos) return {};
  return message.substr(start + 1, message.find('`', start + 1) - start - 1);
}

/// A file or an image could not be read, processed or written.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause, ErrorCode code = ErrorCode::other,
                 const std::string& file = {})
      : std::runtime_error(file.empty() ? cause : file + ": " + cause),
        code_(code),
        cause_at_(file.empty() ? 0 : file.size() + 2) {}

  [[nodiscard]] ErrorCode code() const { return code_; }
  /// what(), without the file's name before it.
  [[nodiscard]] std::string_view cause() const {
    return std::string_view(what()).substr(cause_at_);
  }
  /// The option that would change the outcome, if there is one.
  [[nodiscard]] std::string_view option() const { return option_named_in(cause()); }

 private:
  ErrorCode code_;
  std::size_t cause_at_;
};

/// The Error with the code `pixel_limit`.
class PixelLimitError : public Error {
 public:
  explicit PixelLimitError(const std::string& cause, const std::string& file = {})
      : Error(cause, ErrorCode::pixel_limit, file) {}
};

/// An option or an argument is out of range, or contradicts another.
class UsageError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;

  /// The option at fault, if there is one.
  [[nodiscard]] std::string_view option() const { return option_named_in(what()); }
};

/// Runs `body`, and gives any Error that it throws this file's name.
template <class Body>
auto naming(const std::filesystem::path& path, Body body) {
  try {
    return body();
  } catch (const Error& error) {
    const std::string file = path == "-" ? "standard input" : path.string();
    if (error.code() == ErrorCode::pixel_limit) throw PixelLimitError(error.what(), file);
    throw Error(error.what(), error.code(), file);
  }
}

}  // namespace palettize
#pragma GCC visibility pop
