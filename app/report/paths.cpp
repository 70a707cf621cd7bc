#include "report/paths.hpp"

#include <algorithm>

#include "base/format_text.hpp"
#include "writing.hpp"

namespace palettize::app {
namespace {

// The longest first, since one may start another.
std::vector<fs::path> list_given_paths(const Arguments& a) {
  std::vector<fs::path> paths = a.inputs;
  paths.append_range(std::array{a.output, a.codebook, a.labels, a.report, a.regions, a.masks,
                                a.mask_file, a.batch.files_from});
  // These may be names or lists of colours.
  for (const fs::path& palette : {a.palette_file, a.device_palette_file}) {
    if (std::error_code ignored; fs::exists(palette, ignored)) paths.push_back(palette);
  }
  std::erase_if(paths, [](const fs::path& path) { return path.empty() || path == "-"; });
  std::ranges::sort(paths, std::greater(),
                    [](const fs::path& path) { return path.native().size(); });
  return paths;
}

std::string quote_for_shell(std::string_view word) {
  constexpr std::string_view kPlain = "+,-./:=@_";
  const bool is_plain = !word.empty() && std::ranges::all_of(word, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || kPlain.contains(c);
  });
  if (is_plain) return std::string(word);
  std::string quoted;
  for (const char c : word) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return format_text("'{}'", quoted);
}

}  // namespace

fs::path get_page_relative_path(const fs::path& path, const Arguments& arguments) {
  const fs::path relative =
      resolved(path).lexically_relative(resolved(arguments.report).parent_path());
  return path.has_filename() ? relative : relative / "";
}

std::string replace_absolute_paths(std::string message, const Arguments& arguments) {
  for (const fs::path& path : list_given_paths(arguments)) {
    if (path.is_relative()) continue;
    const std::string relative = get_page_relative_path(path, arguments);
    for (std::size_t index = message.find(path); index != std::string::npos;
         index = message.find(path, index + 1)) {
      if (index == 0 || message[index - 1] == ' ')
        message.replace(index, path.native().size(), relative);
    }
  }
  return message;
}

std::string format_command_line(const Arguments& arguments) {
  const std::vector<fs::path> paths = list_given_paths(arguments);
  std::string line = "palettize " + arguments.words[0];
  for (std::string word : std::span(arguments.words).subspan(1)) {
    // A value may be joined to its option, as in --output=PATH and -qoPATH.
    const auto found = std::ranges::find_if(paths, [&](const fs::path& path) {
      if (!word.ends_with(path.native())) return false;
      const std::string_view option =
          std::string_view(word).substr(0, word.size() - path.native().size());
      return option.empty() ||
             (option.starts_with("--") ? option.ends_with('=')
                                       : option.starts_with('-') && option.ends_with('o'));
    });
    if (found != paths.end())
      word.replace(word.size() - found->native().size(), std::string::npos,
                   get_page_relative_path(*found, arguments));
    line += " " + quote_for_shell(word);
  }
  return line;
}

}  // namespace palettize::app
