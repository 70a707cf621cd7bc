#pragma once

#include "batch/plan.hpp"
#include "outcome.hpp"

namespace palettize::app {

/// Why a file must not be replaced whatever it holds, if so.
std::optional<std::string> reason_not_to_replace(const fs::path& path, const Arguments& arguments);

ConversionRequest make_in_place_request(const Arguments& arguments);

/// Replaces a file, whose bytes are `original`, with a smaller one, or says why not.
Outcome rewrite_file(const fs::path& path, ByteView original, const Settings& settings,
                     const Arguments& arguments);

}  // namespace palettize::app
