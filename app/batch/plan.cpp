#include "batch/plan.hpp"

#include <unistd.h>

#include <set>

#include "batch/listing.hpp"
#include "conversion.hpp"
#include "writing.hpp"

namespace palettize::app {
namespace {

constexpr const char* kUnnamedSuffix = ".image";

// Whether dropping ".png", in any case, leaves a name that no other file's outputs can have.
bool is_plain_png(const fs::path& file) {
  const fs::path stem = file.stem();
  return extension_of(file) == ".png" && !has_image_extension(stem) &&
         stem.extension() != kUnnamedSuffix;
}

// a.png gives "a", and a.jpg gives "a.jpg", whether or not the other exists.
fs::path name_for(const fs::path& file) {
  if (file.extension() == ".png" && is_plain_png(file)) return fs::path(file).replace_extension();
  return has_image_extension(file) ? file : fs::path(file.native() + kUnnamedSuffix);
}

// B.PNG stays B.PNG.
fs::path picture_for(const fs::path& name, const std::string& extension) {
  const bool keeps_name =
      extension == ".png" && name.extension() != extension && is_plain_png(name);
  return keeps_name ? name : fs::path(name.native() + extension);
}

Task plan_pair(const fs::path& name, const Arguments& arguments) {
  const fs::path base = arguments.inputs[0] / name;
  const std::vector<fs::path> with_png = output_names(base, Format::pair);
  const fs::path npy = output_names(base, Format::pair_npy).back();
  const bool use_npy = !fs::exists(with_png.back()) && fs::exists(npy);
  return {.input = use_npy ? npy : with_png.back(),
          .outputs = {picture_for(arguments.output / name, arguments.extension)},
          .work = Work::reconstruct,
          .name = digest_of_text(name.native()),
          .codebook = with_png.front()};
}

// Pages refer to a file by its own name, so it keeps that, and no other file's output takes it.
void plan_copy(Task& task, const fs::path& file, const Arguments& arguments) {
  std::error_code ignored;
  if (fs::is_other(task.input, ignored)) return;
  task.copy = arguments.output / file;
  if (extension_of(file) == arguments.extension) task.outputs = {task.copy};
  const fs::path rival = task.input.parent_path() / task.outputs[0].filename();
  if (!is_selected(file, arguments.batch, TraversalPolicy::visible) ||
      (task.outputs[0] != task.copy && fs::exists(rival, ignored)))
    task.work = Work::none;
}

// Only these are looked into, so that a run over stills opens no file for its name's sake.
bool keeps_format(const fs::path& input, const Arguments& arguments) {
  constexpr std::array kExtensions{".gif", ".webp", ".apng"};
  if (arguments.format_given || !keeps_animations(arguments) ||
      !std::ranges::contains(kExtensions, extension_of(input)))
    return false;
  return access(input.c_str(), R_OK) == 0 && is_animation(input);
}

Task plan_image(const fs::path& file, const Arguments& arguments) {
  const Format format = arguments.options.format;
  const fs::path name = arguments.output / name_for(file);
  Task task{.input = arguments.inputs[0] / file,
            .outputs = format == Format::png ? std::vector{picture_for(name, ".png")}
                                             : output_names(name, format),
            .name = digest_of_text(file.native()),
            .extras = region_paths(name, arguments)};
  task.keeps_format = keeps_format(task.input, arguments);
  if (task.keeps_format) task.outputs = {arguments.output / file};
  // The labels of a pair are not a picture, and quantizing them would ruin them.
  if (is_named_as_pair(task.input)) task.work = Work::none;
  if (arguments.batch.copy_rest) plan_copy(task, file, arguments);
  if (task.work == Work::none) {
    task.outputs.clear();
    task.extras = {};
  }
  return task;
}

// `real` is where the file lies, relative to the folder that the user gave.
Task plan_rewrite(const fs::path& input, const fs::path& real) {
  Task task{.input = input,
            .outputs = {input},
            .work = Work::none,
            .name = digest_of_text(real.native())};
  std::error_code ignored;
  if (!has_image_extension(input) && !fs::is_directory(input, ignored)) return task;
  if (!is_within(real)) {
    task.reason = "a link leads out of the folder";
  } else if (!fs::exists(input, ignored) && fs::is_symlink(input, ignored)) {
    task.reason = "its link leads nowhere";
  } else if (is_named_as_pair(input)) {
    task.reason = "it holds the labels of a pair";
  } else if (has_image_extension(real)) {
    task.work = Work::rewrite;
  }
  return task;
}

// A file that has several names through links is done once, under its own if that is listed.
std::vector<Task> plan_rewrites(const std::vector<fs::path>& files, const Arguments& arguments) {
  const fs::path root = resolved(arguments.inputs[0]);
  // A link's target need not match an --include, but must not be passed over.
  const BatchArguments for_targets{.exclude = arguments.batch.exclude};
  std::set<fs::path> seen;
  std::vector<Task> tasks;
  for (const fs::path& file : files) {
    const fs::path input = arguments.inputs[0] / file;
    const fs::path real = resolved(input).lexically_relative(root);
    Task task = plan_rewrite(input, real);
    if (real != file && task.work == Work::rewrite) {
      if (std::ranges::binary_search(files, real.native(), {}, &fs::path::native) ||
          !seen.insert(real).second)
        continue;
      if (!is_selected(real, for_targets, TraversalPolicy::in_place)) {
        task.work = Work::none;
        task.reason = "it links to a file that is passed over";
      }
    }
    tasks.push_back(std::move(task));
  }
  return tasks;
}

}  // namespace

std::vector<fs::path> Task::destinations() const {
  std::vector<fs::path> all = outputs;
  if (!copy.empty() && std::ranges::count(all, copy) == 0) all.push_back(copy);
  if (!extras.regions.empty()) all.push_back(extras.regions);
  return all;
}

std::vector<Task> plan_tasks(const std::vector<fs::path>& files, const Arguments& arguments) {
  if (arguments.in_place) return plan_rewrites(files, arguments);
  std::vector<Task> tasks;
  tasks.reserve(files.size());
  std::set<fs::path> pairs;
  for (const fs::path& file : files) {
    if (arguments.mode != Command::reconstruct) {
      tasks.push_back(plan_image(file, arguments));
    } else if (const auto pair = pair_name(file); !pair) {
      tasks.push_back({.input = arguments.inputs[0] / file,
                       .work = Work::none,
                       .name = digest_of_text(file.native())});
    } else if (pairs.insert(*pair).second) {
      tasks.push_back(plan_pair(*pair, arguments));
    }
  }
  return tasks;
}

Task plan_named_rewrite(const fs::path& file) {
  std::error_code error;
  if (fs::is_directory(file, error))
    throw UsageError(file.string() + " is a folder, which 'batch --mode quantize' works through");
  if (!fs::exists(fs::symlink_status(file, error)))
    return {.input = file, .outputs = {file}, .work = Work::rewrite};
  const fs::path real =
      resolved(file).lexically_relative(resolved(fs::absolute(file).parent_path()));
  Task task = plan_rewrite(file, real);
  if (task.reason.empty() && (task.work == Work::none || !may_be_rewritten(file))) {
    task.work = Work::none;
    task.reason = has_image_extension(real) ? "it is not a PNG or an animation"
                                            : "it is not named like an image";
  }
  return task;
}

}  // namespace palettize::app
