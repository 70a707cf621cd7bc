#pragma once

#include <CLI/App.hpp>

#include "arguments/line.hpp"

namespace palettize::app {

/// Adds every command, with options that write to `line` as they are parsed.
void add_commands(CLI::App& app, Line& line);

}  // namespace palettize::app
