#include "arguments/help.hpp"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/format_text.hpp"

namespace palettize::app {
namespace {

std::string row(const std::string& term, const std::string& meaning) {
  constexpr std::size_t kWidth = 32;
  return term.size() <= kWidth ? format_text("  {:<{}}  {}\n", term, kWidth, meaning)
                               : format_text("  {}\n  {:<{}}  {}\n", term, "", kWidth, meaning);
}

std::string term_of(const CLI::Option& option) {
  std::string term;
  for (const std::string& name : option.get_snames()) term += "-" + name + ",";
  term += "--" + option.get_lnames().front();
  return option.get_expected_max() == 0 ? term : term + " " + option.get_type_name();
}

}  // namespace

std::string help_text(const CLI::App& command) {
  const bool is_top = command.get_parent() == nullptr;
  std::string usage = is_top ? "COMMAND [OPTIONS]" : command.get_name() + " [OPTIONS]";
  // In the order of their first rows.
  std::vector<std::pair<std::string, std::string>> sections{{is_top ? "Commands" : "Arguments", ""},
                                                            {kEverydayGroup, ""}};
  for (const CLI::App* each : command.get_subcommands({}))
    sections[0].second += row(each->get_name(), each->get_description());
  for (const CLI::Option* option : command.get_options()) {
    if (!option->nonpositional()) {
      usage += " " + option->get_name(true) + (option->get_expected_max() > 1 ? "..." : "");
      sections[0].second += row(option->get_name(true), option->get_description());
      continue;
    }
    const std::string title = option->get_group() == "OPTIONS" ? "Options" : option->get_group();
    auto section = std::ranges::find(sections, title, &std::pair<std::string, std::string>::first);
    if (section == sections.end()) section = sections.emplace(section, title, "");
    section->second += row(term_of(*option), option->get_description());
  }
  std::string text = format_text("{}\nUsage: palettize {}\n", command.get_description(), usage);
  for (const auto& [title, rows] : sections) {
    if (!rows.empty()) text += format_text("\n{}:\n{}", title, rows);
  }
  return text + "\n" + command.get_footer() + "\n";
}

}  // namespace palettize::app
