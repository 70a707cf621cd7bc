#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"

namespace palettize::app {

enum class Status {
  written,
  copied,
  unchanged,
  skipped,
  withheld,  ///< Skipped as private.
  planned,
  removed,
  orphaned,
  not_image,
  failed
};

const char* name_of(Status status);

/// A measurement, for the summary line, the JSON and the report alike.
struct Figure {
  const char* key;
  const char* title;
  std::optional<double> value;
  std::string text;
};

/// `pattern` formats the value, as "{:.2f} dB" does.
Figure make_figure(const char* key, const char* title, std::optional<double> value,
                   const char* pattern);

/// What happened to one image.
struct Outcome {
  fs::path input;
  std::vector<fs::path> outputs;
  Status status = Status::written;
  std::optional<Action> action;
  cv::Size size;
  std::size_t colors = 0;
  std::uint64_t bytes_in = 0;
  std::uint64_t bytes_out = 0;
  std::vector<Figure> figures;
  Losses losses;
  bool is_exact = false;  ///< It holds all that its input's pixels did.
  double seconds = 0;
  std::vector<std::string> notes;
  std::string reason;  ///< Why it was not converted, such as "it would have grown".
  std::string error;
  std::string_view error_code;
};

void describe_conversion(const Conversion& conversion, const Settings& settings, Outcome& outcome);

void describe_animation(const Animation& made, const Settings& settings, Outcome& outcome);

/// The figures of --stats.
std::vector<Figure> stats_of(const cv::Mat& pixels, const Result& result);
std::vector<Figure> stats_of(const Clustering& clustering, const ClusterQuality& quality);

std::vector<Figure> figures_of(const Difference& difference, const Losses& unseen = {});

std::vector<Figure> figures_of(const ClipDifference& difference);

/// Prints the summary line or its JSON, and any notes and error.
void print_outcome(const Outcome& outcome, const Arguments& arguments);

/// Prints a line per figure, or one JSON object.
void print_figures(const std::vector<Figure>& figures, const Losses& losses, bool json);

}  // namespace palettize::app
