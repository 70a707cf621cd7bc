#pragma once

#include <CLI/App.hpp>
#include <string>

namespace palettize::app {

/// The options that most jobs need, which the help lists first.
inline constexpr const char* kEverydayGroup = "Everyday options";

/// The man page and the completion read this layout, which CLI11's own changes between versions.
std::string help_text(const CLI::App& command);

}  // namespace palettize::app
