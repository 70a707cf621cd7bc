#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "arguments/help.hpp"
#include "arguments/syntax.hpp"
#include "base/format_text.hpp"
#include "console.hpp"
#include "embedded.hpp"

namespace palettize::app {
namespace {

// Other tools' -q takes a quality.
void refuse_quality_after_q(std::span<const char* const> words) {
  for (std::size_t i = 1; i < words.size() && std::string_view(words[i]) != "--"; ++i) {
    std::string number(words[i]);
    if (!number.starts_with("-q")) continue;
    number = number == "-q" && i + 1 < words.size() ? words[i + 1] : number.substr(2);
    std::error_code ignored;
    if (number.empty() || std::isdigit(static_cast<unsigned char>(number[0])) == 0 ||
        number.find_first_not_of("0123456789.-") != std::string::npos ||
        fs::exists(number, ignored))
      continue;
    throw UsageError(format_text(
        "-q means --quiet; for a smaller picture, use 'quantize IMAGE -o FILE --quality {}'",
        number));
  }
}

std::string command_names(const CLI::App& app) {
  std::vector<std::string> names;
  std::ranges::transform(app.get_subcommands({}), std::back_inserter(names), &CLI::App::get_name);
  return join_alternatives(names);
}

// A misspelt word shifts those after it, and CLI11 would blame them.
std::optional<std::string> unknown_word(const CLI::App& app, bool has_command) {
  const std::vector<std::string> before_command = app.remaining();
  if (!before_command.empty() && !before_command[0].starts_with('-'))
    return format_text("'{}' is not a command: {}", before_command[0], command_names(app));
  if (!before_command.empty() && has_command)
    return format_text("{} must come after the command", before_command[0]);
  for (const std::string& word : app.remaining(true)) {
    if (word.starts_with('-') && word != "-" && word != "--")
      return word + " is not an option here";
  }
  return std::nullopt;
}

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) {
  const std::span words(argv, argc);
  refuse_quality_after_q(words);
  Line line;
  CLI::App app(
      "Reduces an image's colours, fast: to a NumPy codebook and labels, or an indexed file.",
      "palettize");
  app.set_version_flag("--version", std::string("palettize ") + kVersion);
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n"
      "  palettize quantize photo.jpg -o photo.png\n"
      "  palettize animate clip.mp4 -o clip.gif --max-bytes 8M\n"
      "  palettize compress photo.jpg -k 16 -o pairs\n"
      "  palettize batch pictures -o small --mode quantize\n\n"
      "'palettize COMMAND --help' lists a command's options. '-' is standard input or output.\n"
      "Exit status: 0 done, 1 a file failed, 2 wrong usage.");
  add_commands(app, line);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    const std::vector<CLI::App*> named = app.get_subcommands();
    print_text(help_text(named.empty() ? app : *named[0]));
    return std::nullopt;
  } catch (const CLI::Success& success) {
    app.exit(success);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(unknown_word(app, line.arguments.command != nullptr).value_or(error.what()));
  }
  if (line.arguments.command == nullptr) throw UsageError("name a command: " + command_names(app));
  line.arguments.words.assign_range(words.subspan(1));
  return resolve(std::move(line));
}

}  // namespace palettize::app
