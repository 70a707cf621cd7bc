#include "console.hpp"
#include "conversion.hpp"
#include "writing.hpp"

namespace palettize::app {

int run_reconstruct(const Arguments& arguments) {
  const Stopwatch watch;
  const fs::path& labels = arguments.inputs[1];
  fs::path output = arguments.output;
  if (arguments.output_is_folder)
    output /= pair_name(labels.filename()).value_or(labels.stem()).native() + arguments.extension;
  inputs_of(arguments).check_output(output, arguments.overwrite());
  Reconstruction made = reconstruct_file(arguments.inputs[0], labels, output, arguments);
  write_outputs(std::array{OutputFile{output, made.file}}, arguments.overwrite());
  made.outcome.seconds = watch.seconds();
  print_outcome(made.outcome, arguments);
  return kDone;
}

}  // namespace palettize::app
