#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "internal/files.hpp"
#include "internal/formats.hpp"
#include "internal/option_table.hpp"
#include "internal/pictures.hpp"
#include "palettize/palettize.hpp"

namespace palettize::app {

namespace fs = std::filesystem;

inline constexpr int kDone = 0;
inline constexpr int kFailed = 1;
inline constexpr int kWrongUsage = 2;

struct Shard {
  unsigned index = 0;
  unsigned count = 1;
};

struct BatchArguments {
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  fs::path files_from;
  bool null_separated = false;
  Shard shard;
  bool dry_run = false;
  bool resume = false;
  bool copy_rest = false;
  bool shared_palette = false;
};

/// What decides how each file is converted.
struct Settings {
  Options options;
  DecodeOptions decode;
  PairOptions pair;
  std::string extension;  ///< Of the output's format, such as ".png".
  bool stats = false;
};

/// The command line, parsed. Paths that were not given are empty.
struct Arguments : Settings {
  int (*command)(const Arguments&) = nullptr;
  Command mode = Command::compress;  ///< For `batch`, that of --mode.
  std::vector<fs::path> inputs;
  fs::path output;
  fs::path codebook;
  fs::path labels;
  fs::path report;
  fs::path palette_file;
  std::vector<std::string> entry_names;
  fs::path device_palette_file;
  fs::path mask_file;
  fs::path regions;
  fs::path masks;
  ClusterOptions cluster;
  /// Everything on the line that can change an output's bytes, as text.
  std::string recipe;
  std::vector<std::string> words;  ///< Of the command line, after the program's name.

  BatchArguments batch;
  int threads = 0;
  bool format_given = false;
  bool output_is_folder = false;
  bool in_place = false;
  bool check = false;
  bool compare_labels = false;
  bool force = false;
  bool json = false;
  bool quiet = false;

  [[nodiscard]] bool writes() const { return !check && !batch.dry_run; }
  /// Whether an output that is right already counts as done, and not as being in the way.
  [[nodiscard]] bool updates() const { return check || batch.resume; }
  [[nodiscard]] Overwrite overwrite() const {
    return force ? Overwrite::replace : Overwrite::never;
  }
};

inline void refuse_if(bool wrong, const char* message) {
  if (wrong) throw UsageError(message);
}

/// Empty if the help or the version was asked for, and has been printed. Throws UsageError.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

int run_compress(const Arguments& arguments);
int run_quantize(const Arguments& arguments);
int run_animate(const Arguments& arguments);
/// The same for any command's inputs.
int animate_into(const fs::path& output, Arguments arguments);
int run_reconstruct(const Arguments& arguments);
int run_cluster(const Arguments& given);
int run_batch(const Arguments& arguments);
int run_palette(const Arguments& arguments);
int run_compare(const Arguments& arguments);

}  // namespace palettize::app
