// The tuner's inner loop: one parse of each image, with other constants.
// Usage: bench_trial [NAME=VALUE]... [IMAGE RATE_WEIGHT OUTPUT]... Prints each result's score.

#include <map>
#include <print>

#include "base/parallel.hpp"
#include "internal/files.hpp"
#include "palettize/palettize.hpp"
#include "perception/tuning.hpp"
#include "program.hpp"
#include "still/optimiser.hpp"

namespace {

using namespace palettize;

void set_constant(const std::string& setting) {
  const std::map<std::string, float Tuning::*> constants{
      {"half_masking_variance", &Tuning::half_masking_variance},
      {"step_share", &Tuning::step_share},
      {"edge_discount", &Tuning::edge_discount},
      {"own_share", &Tuning::own_share},
      {"exposed_weight", &Tuning::exposed_weight},
      {"smooth_weight", &Tuning::smooth_weight},
      {"error_per_weight", &Tuning::error_per_weight},
      {"light_contrast", &Tuning::light_contrast},
      {"color_weight", &Tuning::color_weight},
      {"grey_weight", &Tuning::grey_weight},
      {"parse_blur", &Tuning::parse_blur},
      {"along_row", &Tuning::along_row},
      {"drift_decay", &Tuning::drift_decay},
      {"light_drift", &Tuning::light_drift},
      {"color_drift", &Tuning::color_drift},
      {"literal_share_in_texture", &Tuning::literal_share_in_texture},
      {"literal_share_if_exposed", &Tuning::literal_share_if_exposed},
      {"run_bits", &Tuning::run_bits},
      {"rate_memory", &Tuning::rate_memory},
      {"rate_margin", &Tuning::rate_margin},
      {"floor_share", &Tuning::floor_share},
  };
  const std::size_t equals = setting.find('=');
  tuning().*constants.at(setting.substr(0, equals)) = std::stof(setting.substr(equals + 1));
}

double run_trial(const std::string& input, float rate_weight, const std::string& output) {
  Options options = Options::for_quantize();
  options.format = format_for(extension_of(output), false);
  options.quality = 0;  // Any target gives the plan of a search.
  const Job job(load_image(input).pixels, make_plan(options));
  PaletteSizes palettes(job);
  Optimiser optimiser(job, palettes);
  Trial trial = optimiser.run(rate_weight, Effort::normal);
  const Bytes file =
      encode({Palette(trial.assignment.colors), trial.assignment.labels}, options).image;
  write_files(std::vector<OutputFile>{{output, file}}, Overwrite::replace);
  return optimiser.quality_of(trial);
}

void run(const std::vector<std::string>& arguments) {
  std::size_t first = 1;
  for (; first < arguments.size() && arguments[first].contains('='); ++first)
    set_constant(arguments[first]);
  std::vector<double> scores((arguments.size() - first) / 3);
  parallel_for(scores.size(), [&](std::size_t i) {
    const std::string* job = &arguments[first + 3 * i];
    scores[i] = run_trial(job[0], std::stof(job[1]), job[2]);
  });
  for (const double score : scores) std::println("{}", score);
}

}  // namespace

int main(int argc, char** argv) { return bench::run_program(run, argc, argv); }
