#include "console.hpp"
#include "conversion.hpp"
#include "report/report.hpp"
#include "writing.hpp"

namespace palettize::app {

int animate_into(const fs::path& output, Arguments arguments) {
  const Stopwatch watch;
  const std::vector<fs::path>& paths = arguments.inputs;
  const Clip clip = Clip::from_files(paths, arguments.decode);
  Inputs inputs = inputs_of(arguments);
  Outcome outcome{.input = paths[0], .outputs = {output}};
  for (const fs::path& file : clip.files()) {
    inputs.add(file);
    outcome.bytes_in += size_of(file);
  }
  for (const fs::path& path : {output, arguments.report})
    inputs.check_output(path, arguments.overwrite());

  const Animation made = [&] {
    ProgressBar bar(!arguments.quiet);
    arguments.options.progress = [&](double share) { bar.update(share); };
    return animate(clip, arguments.options);
  }();
  arguments.options.progress = nullptr;
  describe_animation(made, arguments, outcome);
  std::vector files{OutputFile{.path = output, .pieces = made.pieces}};
  const Bytes page = arguments.report.empty()
                         ? Bytes()
                         : animation_report(outcome, clip, made, made.file(), arguments);
  if (!page.empty()) files.push_back({arguments.report, page});
  write_outputs(files, arguments.overwrite());
  outcome.seconds = watch.seconds();
  print_outcome(outcome, arguments);
  return kDone;
}

int run_animate(const Arguments& arguments) {
  std::error_code ignored;
  refuse_if(!arguments.output.has_filename() || fs::is_directory(arguments.output, ignored),
            "an animation is one file; name it with --output");
  return animate_into(arguments.output, arguments);
}

}  // namespace palettize::app
