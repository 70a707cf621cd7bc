#pragma once

// A page is passed on, so it gives paths as they are from its own directory.

#include <string>

#include "arguments.hpp"

namespace palettize::app {

fs::path get_page_relative_path(const fs::path& path, const Arguments& arguments);

/// `message` with every absolute path from the command line replaced.
std::string replace_absolute_paths(std::string message, const Arguments& arguments);

/// The command line, as a shell in the page's directory would take it.
std::string format_command_line(const Arguments& arguments);

}  // namespace palettize::app
