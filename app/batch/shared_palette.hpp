#pragma once

#include <span>

#include "batch/plan.hpp"

namespace palettize::app {

/// The options that map each of the tasks' pictures to one palette. Files that fail here are left
/// out, and fail again, with their causes, when they are converted.
Options share_palette(std::span<const Task> tasks, const Arguments& arguments);

}  // namespace palettize::app
