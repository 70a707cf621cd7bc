#include "batch/run.hpp"

#include <atomic>

#include "batch/in_place.hpp"
#include "batch/listing.hpp"
#include "batch/shared_palette.hpp"
#include "embedded.hpp"

namespace palettize::app {

namespace {

// For steps whose failures show again when the file's turn comes.
void for_each_quietly(std::size_t count, const std::function<void(std::size_t)>& work) {
  schedule(
      count, std::nullopt, false, [&](std::size_t i, PixelBudget&) { work(i); },
      [](std::size_t, const std::exception&) {});
}

}  // namespace

Run::Run(const std::vector<Task>& tasks, const Arguments& arguments, OutputTree& tree,
         std::function<Inputs()> find_inputs)
    : all_tasks_(tasks),
      arguments_(arguments),
      settings_(arguments),
      recipe_(digest_of_text(kVersion + arguments.recipe)),
      tree_(tree),
      clashes_(tasks, std::move(find_inputs)),
      summary_(arguments),
      report_overwrite_(arguments.overwrite()) {
  for (const Task& task : tasks) {
    if (in_shard(task.name, arguments.batch.shard)) tasks_.push_back(&task);
  }
  if (arguments.report.empty()) return;
  clashes_.check_report(arguments.report);
  if ((arguments.updates() || arguments.in_place) && ContactSheet::is_unedited(arguments.report))
    report_overwrite_ = Overwrite::replace;
  if (fs::is_directory(arguments.report)) throw Error(arguments.report.string() + ": is a folder");
  if (!arguments.writes()) return;
  if (report_overwrite_ == Overwrite::never) check_absent(arguments.report);
  sheet_.emplace(arguments);
}

void Run::tell(const Outcome& outcome, ByteView original) {
  summary_.add(outcome);
  if (sheet_ && outcome.status != Status::not_image) sheet_->add(outcome, original);
}

void Run::add_failure(const fs::path& input, std::string error, std::string_view code) {
  if (!error.starts_with(input.native())) error = input.string() + ": " + error;
  tell({.input = input, .status = Status::failed, .error = std::move(error), .error_code = code});
}

// The report leaves these out, since even their names may be private.
void Run::add_withheld(const fs::path& input, std::string reason) {
  summary_.add({.input = input, .status = Status::withheld, .reason = std::move(reason)});
}

Digest Run::recipe_for(const Input& input) const {
  return digest_of_text(std::to_string(input.content.digest),
                        input.is_picture ? recipe_ : input.handling);
}

// The palette depends on every picture, and is not built if every output is current.
void Run::prepare_shared_palette() {
  bool needed = true;
  if (!arguments_.in_place) {
    std::vector<Input> inputs(tasks_.size());
    for_each_quietly(tasks_.size(), [&](std::size_t i) {
      inputs[i] = read_input(*tasks_[i], settings_);
      inputs[i].file = Bytes();
    });
    for (const Input& input : inputs) recipe_ += input.is_picture ? input.content.digest : 0;
    std::atomic<bool> any_stale = !arguments_.updates();
    for_each_quietly(tasks_.size(), [&](std::size_t i) {
      if (!any_stale && inputs[i].is_picture && !skip_if_current(*tasks_[i], inputs[i]))
        any_stale = true;
    });
    needed = any_stale;
  }
  if (needed && !arguments_.batch.dry_run)
    settings_.options = share_palette(all_tasks_, arguments_);
}

void Run::remove_leftovers() const {
  std::set<std::string_view> folders;
  for (const Task* task : tasks_) {
    if (task->outputs.empty() && task->copy.empty()) continue;
    const std::string_view path = (task->copy.empty() ? task->outputs[0] : task->copy).native();
    folders.insert(path.substr(0, path.rfind('/') + 1));
  }
  if (!arguments_.output.empty()) folders.insert(arguments_.output.native());
  const std::vector list(folders.begin(), folders.end());
  for_each_quietly(list.size(), [&](std::size_t i) { remove_abandoned_files(list[i]); });
}

Outcome Run::rewrite(const Task& task, PixelBudget& budget, Bytes& original) const {
  Outcome outcome{.input = task.input,
                  .outputs = task.outputs,
                  .status = Status::unchanged,
                  .reason = task.reason};
  if (!task.reason.empty()) return outcome;
  if (task.work == Work::none || (fs::exists(task.input) && !may_be_rewritten(task.input)))
    return {.input = task.input, .status = Status::not_image};
  if (const auto reason = reason_not_to_replace(task.input, arguments_)) {
    outcome.reason = *reason;
    return outcome;
  }
  if (arguments_.batch.dry_run)
    return {.input = task.input, .outputs = task.outputs, .status = Status::planned};
  original = read_file(task.input);
  if (!budget.admits(original)) return {};
  return rewrite_file(task.input, original, settings_, arguments_);
}

std::optional<Outcome> Run::skip_if_current(const Task& task, const Input& input) {
  auto outputs = tree_.current_outputs(task, recipe_for(input));
  if (!outputs) return std::nullopt;
  return Outcome{.input = task.input, .outputs = std::move(*outputs), .status = Status::skipped};
}

Outcome Run::convert(const Task& task, PixelBudget& budget) {
  // Only a picture can have been recorded as one, so a current one need not be looked into.
  const bool likely_done =
      arguments_.updates() && task.work == Work::convert && has_image_extension(task.input);
  if (const auto content = likely_done ? content_of_file(task.input) : std::nullopt) {
    if (auto done = skip_if_current(task, {.is_picture = true, .content = *content}))
      return std::move(*done);
  }
  Input input = read_input(task, settings_);
  if (!input.is_picture && task.copy.empty()) {
    if (!has_image_extension(task.input) && fs::is_regular_file(task.input))
      tree_.settle_if_copied(task);
    return {.input = task.input, .status = Status::not_image};
  }
  const Digest recipe = recipe_for(input);
  if (auto done = arguments_.updates() ? skip_if_current(task, input) : std::nullopt)
    return std::move(*done);
  clashes_.check(task);
  tree_.check_room(task);
  if (arguments_.batch.dry_run) {
    return {.input = task.input,
            .outputs = input.is_picture ? task.destinations() : std::vector{task.copy},
            .status = Status::planned};
  }
  if (input.is_picture && !budget.admits(input.file)) return {};
  if (arguments_.batch.shared_palette && input.is_picture && !settings_.options.palette) {
    // Unless this fails, the palette was thought not to be needed.
    naming(task.input, [&] { decode_image(std::move(input.file), settings_.decode); });
    throw Error("it or its output changed during the run; run again");
  }
  Product product = make_product(task, std::move(input), settings_);
  const bool changes = tree_.publish(task, product, recipe);
  Outcome& outcome = product.outcome;
  if (outcome.status == Status::failed) return outcome;
  if (!changes) return {.input = task.input, .outputs = outcome.outputs, .status = Status::skipped};
  if (arguments_.check) {
    outcome.status = Status::planned;
    outcome.reason.clear();
  }
  return outcome;
}

void Run::do_task(const Task& task, PixelBudget& budget) {
  const Stopwatch watch;
  Bytes original;
  Outcome outcome = arguments_.in_place ? rewrite(task, budget, original) : convert(task, budget);
  if (budget.has_refused()) return;
  outcome.seconds = watch.seconds();
  tell(outcome, original);
}

int Run::finish() {
  const auto sweep = [this](const Outcome& outcome) { summary_.add(outcome); };
  const bool sweeps =
      arguments_.command == run_batch && arguments_.updates() && !arguments_.in_place;
  if (arguments_.writes()) remove_leftovers();
  if (sweeps) tree_.sweep_orphans(all_tasks_, sweep);
  if (arguments_.batch.shared_palette) prepare_shared_palette();
  schedule(
      tasks_.size(), arguments_.decode.frame, !arguments_.quiet,
      [&](std::size_t i, PixelBudget& budget) { do_task(*tasks_[i], budget); },
      [&](std::size_t i, const std::exception& error) {
        // An earlier output that misses today's limits is out of date. That of an input which can
        // no longer be read may be the only good copy.
        const auto* known = dynamic_cast<const Error*>(&error);
        if (known != nullptr &&
            (known->code() == ErrorCode::too_many_bytes ||
             known->code() == ErrorCode::low_quality || known->code() == ErrorCode::location))
          tree_.settle(*tasks_[i]);
        add_failure(tasks_[i]->input, failure_text(tasks_[i]->input, error), get_code_name(error));
      });
  if (sweeps) tree_.sweep_stale(all_tasks_, sweep);
  const int status = summary_.finish();
  tree_.finish();
  if (sheet_)
    write_outputs(std::array{OutputFile{arguments_.report, sheet_->page()}}, report_overwrite_);
  return status;
}

int run_named(const std::vector<Task>& tasks, const Arguments& arguments) {
  OutputTree tree(arguments, nullptr);
  return Run(tasks, arguments, tree, [&] { return inputs_of(arguments); }).finish();
}

}  // namespace palettize::app
