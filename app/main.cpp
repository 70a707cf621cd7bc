#include <algorithm>
#include <cstdio>
#include <iostream>
#include <optional>

#include "arguments.hpp"
#include "base/parallel.hpp"
#include "console.hpp"
#include "writing.hpp"

namespace {

using namespace palettize::app;

int run(int argc, const char* const* argv) {
  const std::optional<Arguments> arguments = parse_arguments(argc, argv);
  if (!arguments) return kDone;
  int status = kDone;
  palettize::with_process_threads(arguments->threads,
                                  [&] { status = arguments->command(*arguments); });
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw palettize::Error("cannot write to standard output");
  return status;
}

}  // namespace

int main(int argc, char** argv) try {
  palettize::tune_heap();
  std::cerr.rdbuf(nullptr);  // Only OpenCV writes there, about failures that are reported anyway.
  handle_signals();
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    const bool is_usage = dynamic_cast<const palettize::UsageError*>(&error) != nullptr;
    print_message(cause_of(error) + (is_usage ? " (see --help)" : ""));
    // The line may not have been parsed, so its words decide.
    const std::span<const char* const> words(argv, argc);
    const auto has_word = [&](std::string_view word) { return std::ranges::contains(words, word); };
    if (has_word("--json"))
      print_json_failure(cause_of(error), get_code_name(error),
                         has_word("-") || has_word("/dev/stdout") ? stderr : stdout);
    return is_usage ? kWrongUsage : kFailed;
  }
} catch (...) {
  return kFailed;  // The failure could not be printed either.
}
