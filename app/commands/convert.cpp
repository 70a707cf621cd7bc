#include <map>

#include "base/format_text.hpp"
#include "batch/run.hpp"
#include "console.hpp"
#include "conversion.hpp"
#include "report/report.hpp"
#include "writing.hpp"

namespace palettize::app {
namespace {

ConvertedFile convert_with_progress(Arguments arguments, Bytes file,
                                    const std::vector<fs::path>& outputs) {
  ProgressBar bar(!arguments.quiet);
  arguments.options.progress = [&](double share) { bar.update(share); };
  const fs::path& input = arguments.inputs[0];
  ConversionRequest request{.needs_reference = !arguments.report.empty()};
  if (std::error_code ignored; input != "-" && fs::is_regular_file(input, ignored))
    request.reload = [&input, content = content_of(file)] { return reload_input(input, content); };
  return convert_input(input, std::move(file), outputs, {arguments.regions, arguments.masks},
                       arguments, request);
}

int convert_one(const Arguments& arguments, const std::vector<fs::path>& outputs) {
  // From a file, it need not fit in memory.
  if (keeps_animations(arguments) && !arguments.options.lossless && arguments.regions.empty() &&
      arguments.masks.empty() && is_animation(arguments.inputs[0]))
    return animate_into(outputs[0], arguments);
  const Stopwatch watch;
  std::vector<fs::path> all = outputs;
  if (!arguments.report.empty()) all.push_back(arguments.report);
  if (!arguments.regions.empty()) all.push_back(arguments.regions);
  const Inputs inputs = inputs_of(arguments);
  for (const fs::path& output : all) inputs.check_output(output, arguments.overwrite());
  check_distinct(all);

  Bytes file = read_file(arguments.inputs[0]);
  const Bytes original = arguments.report.empty() ? Bytes() : file;
  ConvertedFile conversion = convert_with_progress(arguments, std::move(file), outputs);
  std::vector<OutputFile> files = conversion.list_files();
  for (const OutputFile& output : files) inputs.check_output(output.path, arguments.overwrite());
  Bytes page;
  if (!arguments.report.empty()) {
    page = image_report(conversion, original, arguments);
    files.push_back({arguments.report, page});
  }
  write_outputs(files, arguments.overwrite());
  conversion.outcome.seconds = watch.seconds();
  print_outcome(conversion.outcome, arguments);
  return kDone;
}

std::vector<fs::path> outputs_for(const fs::path& input, const Arguments& arguments) {
  return arguments.output_is_folder ? named_outputs(input, arguments)
                                    : std::vector{arguments.output};
}

int convert_files(const Arguments& arguments) {
  const std::vector<fs::path>& inputs = arguments.inputs;
  if (inputs.size() == 1 && !arguments.in_place && !arguments.check)
    return convert_one(arguments, outputs_for(inputs[0], arguments));
  refuse_if(std::ranges::count(inputs, "-") > 0 && (arguments.in_place || inputs.size() > 1),
            "standard input cannot be replaced, or be one of several images");
  std::vector<Task> tasks;
  std::map<fs::path, fs::path> sources;
  for (const fs::path& input : inputs) {
    const Task task =
        arguments.in_place
            ? plan_named_rewrite(input)
            : Task{.input = input,
                   .outputs = outputs_for(input, arguments),
                   .work = Work::convert_named,
                   .extras = inputs.size() == 1
                                 ? RegionPaths{arguments.regions, arguments.masks}
                                 : region_paths(base_name(input, arguments), arguments)};
    const auto [other, is_new] = sources.emplace(resolved(task.outputs.back()), input);
    if (is_new) {
      tasks.push_back(task);
    } else if (resolved(other->second) != resolved(input)) {
      throw UsageError(format_text(
          "{} and {} would both be written to {}; 'batch' gives each file a name of its own",
          other->second.string(), input.string(), task.outputs.back().string()));
    }
  }
  return run_named(tasks, arguments);
}

}  // namespace

int run_compress(const Arguments& arguments) {
  refuse_if(arguments.output == "-", "a pair is two files; name them with --codebook and --labels");
  refuse_if(!arguments.codebook.empty() && arguments.inputs.size() > 1,
            "--codebook and --labels are for one image; give several a folder with -o");
  if (arguments.options.quality && !arguments.options.colors && !arguments.options.palette) {
    print_message(
        "compress writes a NumPy codebook and labels; for a smaller picture, use 'quantize IMAGE "
        "-o FILE --quality Q'");
  }
  return convert_files(arguments);
}

int run_quantize(const Arguments& arguments) { return convert_files(arguments); }

}  // namespace palettize::app
