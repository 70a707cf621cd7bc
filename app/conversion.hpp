#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "batch/digest.hpp"
#include "outcome.hpp"
#include "output_names.hpp"

namespace palettize::app {

/// An input and what became of it, in memory.
struct ConvertedFile {
  Conversion conversion;
  Outcome outcome;
  std::vector<Bytes> extras = {};  ///< For the outputs after the conversion's own.

  [[nodiscard]] std::vector<OutputFile> list_files() const;
};

/// Converts `file`, which was read from `input`, and describes the result. Errors name it.
ConvertedFile convert_input(const fs::path& input, Bytes file, std::vector<fs::path> outputs,
                            const RegionPaths& region_paths, const Settings& settings,
                            ConversionRequest request);

/// Reads the file again, and throws Error unless it still has this content.
Bytes reload_input(const fs::path& input, const Content& expected);

struct Reconstruction {
  Bytes file;
  Outcome outcome;
};

Reconstruction reconstruct_file(const fs::path& codebook, const fs::path& labels,
                                const fs::path& output, const Settings& settings);

}  // namespace palettize::app
