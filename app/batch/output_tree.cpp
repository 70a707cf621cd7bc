#include "batch/output_tree.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/format_text.hpp"
#include "batch/listing.hpp"
#include "conversion.hpp"
#include "writing.hpp"

namespace palettize::app {
namespace {

// Relative, so that a project can be moved with its output.
Digest source_of(const Arguments& arguments) {
  const fs::path way =
      (resolved(arguments.inputs[0]) / "").lexically_relative(resolved(arguments.output) / "");
  return digest_of_text(way.native(), arguments.mode == Command::reconstruct ? 1 : 0);
}

// It can be read only by setting it, so this comes before any thread writes.
mode_t current_umask() {
  const mode_t mask = umask(0);
  umask(mask);
  return mask;
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool is_start_of(const fs::path& path, std::size_t size, const MadeFile& whole) {
  if (size >= whole.content.size) return false;
  const Bytes start = read_file(path, size);
  return whole.copy_of.empty() ? std::ranges::equal(start, ByteView(whole.data).first(size))
                               : start == read_file(whole.copy_of, size);
}

bool ends_too_soon(const fs::path& path) {
  try {
    if (extension_of(path) == ".npy") {
      load_labels(path);
    } else {
      load_image(path, {.frame = 0});
    }
  } catch (const Error& error) {
    return error.code() == ErrorCode::cut_off;
  }
  return false;
}

// Such a directory may be on a disk that is not mounted, with all its files.
bool is_behind_dangling_link(fs::path path, const fs::path& file) {
  std::error_code ignored;
  return std::ranges::any_of(file.parent_path(), [&](const fs::path& name) {
    path /= name;
    return fs::is_symlink(path, ignored) && !fs::exists(path, ignored);
  });
}

void remove_with_empty_folders(const fs::path& root, const fs::path& file) {
  std::error_code error;
  fs::remove(root / file, error);
  if (error)
    throw Error(format_text("{}: cannot remove: {}", (root / file).string(), error.message()));
  for (fs::path folder = file.parent_path();
       !folder.empty() && rmdir((root / folder).c_str()) == 0;)
    folder = folder.parent_path();
}

}  // namespace

OutputTree::OutputTree(const Arguments& arguments, Record* record)
    : arguments_(arguments),
      record_(record),
      folder_length_((arguments.output / "").native().size()),
      umask_(current_umask()),
      source_(record == nullptr ? 0 : source_of(arguments)) {
  if (record == nullptr) return;
  settled_inputs_.reserve(record->entries().size());
  kept_outputs_.reserve(record->entries().size());
}

Digest OutputTree::name_of(const fs::path& output) const {
  return record_ == nullptr
             ? 0
             : digest_of_text(std::string_view(output.native()).substr(folder_length_));
}

std::span<const Entry> OutputTree::entries_for(const fs::path& output) const {
  return record_ == nullptr ? std::span<const Entry>() : record_->entries_for(name_of(output));
}

// Which files there are is part of what a recipe makes.
Digest OutputTree::recipe_with(Digest recipe, const std::vector<fs::path>& outputs) const {
  for (const fs::path& output : outputs)
    recipe = digest_of_text(std::to_string(name_of(output)), recipe);
  return recipe;
}

bool OutputTree::is_own_output(const fs::path& path) const {
  return std::ranges::any_of(entries_for(path), [&](const Entry& entry) {
    return entry.source == source_ && content_of_file(path) == entry.content;
  });
}

std::optional<std::vector<fs::path>> OutputTree::current_outputs(const Task& task, Digest recipe) {
  std::vector<std::vector<fs::path>> choices;
  choices.push_back(task.destinations());
  if (!task.copy.empty() && choices[0].size() > 1) choices.push_back({task.copy});
  recipe = recipe_with(recipe, choices[0]);
  std::error_code absent;
  const std::set<fs::path> masks(fs::directory_iterator(task.extras.masks, absent), {});
  if (!task.extras.masks.empty() && masks.empty()) return std::nullopt;
  choices[0].insert(choices[0].end(), masks.begin(), masks.end());
  for (std::vector<fs::path>& outputs : choices) {
    const Digest wanted = recipe_with(recipe, outputs);
    std::vector<Entry> found;
    for (const fs::path& output : outputs) {
      const auto entries = entries_for(output);
      const auto match = std::ranges::find_if(entries, [&](const Entry& entry) {
        return entry.recipe == wanted && content_of_file(output) == entry.content;
      });
      if (match != entries.end()) found.push_back(*match);
    }
    if (found.size() < outputs.size()) continue;
    confirm(task, std::move(found));
    return std::move(outputs);
  }
  return std::nullopt;
}

void OutputTree::check_room(const Task& task) const {
  if (arguments_.force || arguments_.updates()) return;
  for (const fs::path& path : task.destinations()) {
    if (!is_there(path)) continue;
    throw Error(
        format_text("{}: already exists; {}--force replaces it", path.string(),
                    record_ == nullptr ? "" : "--resume updates palettize's own outputs, and "),
        ErrorCode::exists);
  }
}

bool OutputTree::is_from_this_source(const fs::path& output) const {
  return std::ranges::contains(entries_for(output), source_, &Entry::source);
}

const char* OutputTree::explain_refusal(const fs::path& output) const {
  if (entries_for(output).empty()) return "already exists, with no record that palettize wrote it";
  return is_from_this_source(output) ? "was edited after palettize wrote it"
                                     : "was written from another input directory";
}

// It has to be as it was written, or the start of that.
bool OutputTree::may_replace(const fs::path& path, const std::optional<Content>& found,
                             const MadeFile* file) const {
  const auto entries = entries_for(path);
  if (!found || !is_from_this_source(path)) return false;
  if (std::ranges::count(entries, *found, &Entry::content) > 0) return true;
  if (std::ranges::none_of(entries,
                           [&](const Entry& entry) { return found->size < entry.content.size; }))
    return false;
  return (file != nullptr && is_start_of(path, found->size, *file)) || ends_too_soon(path);
}

bool OutputTree::has_good_output(const Task& task) const {
  return std::ranges::any_of(entries_for(task.copy), [&](const Entry& entry) {
    return entry.recipe != 0 && content_of_file(task.copy) == entry.content;
  });
}

bool OutputTree::publish(const Task& task, const Product& product, Digest recipe) {
  // A failure has to be reported again by the next run.
  const bool failed = product.outcome.status == Status::failed;
  if (failed && product.is_damaged && has_good_output(task)) throw Error(product.outcome.error);
  recipe =
      failed ? 0 : recipe_with(recipe_with(recipe, task.destinations()), product.outcome.outputs);
  std::vector<OutputFile> files;
  std::vector<Entry> entries;
  Overwrite overwrite = arguments_.overwrite();
  for (const MadeFile& file : product.files) {
    entries.push_back({name_of(file.path), task.name, source_, recipe, file.content});
    if (arguments_.updates() && is_there(file.path)) {
      const std::optional<Content> found = content_of_file(file.path);
      if (found == file.content) continue;
      if (!arguments_.force && arguments_.batch.resume && !may_replace(file.path, found, &file)) {
        throw Error(format_text("{}: {}; --force replaces it", file.path.string(),
                                explain_refusal(file.path)),
                    ErrorCode::exists);
      }
      overwrite = Overwrite::replace;
    }
    files.push_back({file.path, file.data, file.copy_of});
  }
  if (record_ != nullptr) record_->check_in_place();
  // The record comes first, so that no kill leaves a file of ours that it does not know.
  if (!files.empty() && !arguments_.check)
    write_outputs(files, overwrite, [&] {
      if (record_ != nullptr) record_->append(entries);
    });
  for (const MadeFile& file : product.files) {
    if (file.copy_of.empty() || arguments_.check || entries_for(file.path).empty()) continue;
    // An earlier copy has the permissions that its original had then.
    fs::permissions(file.path, fs::status(file.copy_of).permissions() & fs::perms::all &
                                   ~static_cast<fs::perms>(umask_));
  }
  confirm(task, std::move(entries));
  return !files.empty();
}

void OutputTree::settle(const Task& task) { confirm(task, {}); }

void OutputTree::settle_if_copied(const Task& task) {
  if (record_ != nullptr && !record_->entries_for(task.name).empty()) settle(task);
}

void OutputTree::confirm(const Task& task, std::vector<Entry> entries) {
  if (record_ == nullptr) return;
  const std::lock_guard lock(mutex_);
  settled_inputs_.insert(task.name);
  for (Entry& entry : entries) {
    kept_outputs_.insert(entry.output);
    // An equal file from another source stays that one's, so that this one cannot replace it later.
    const std::span<const Entry> recorded = record_->entries_for(entry.output);
    if (!arguments_.force && !recorded.empty() &&
        !std::ranges::contains(recorded, source_, &Entry::source) &&
        std::ranges::contains(recorded, entry.content, &Entry::content))
      continue;
    if (entry.state == Entry::State::written && entry.source == source_ &&
        record_->entries_for(entry.output).size() == 1)
      continue;
    entry.state = Entry::State::written;
    entry.source = source_;
    confirmed_.push_back(entry);
  }
}

std::set<Digest> OutputTree::recorded(const std::function<bool(const Entry&)>& wanted) const {
  std::set<Digest> outputs;
  for (const auto& [output, entries] : record_->entries()) {
    const Entry& last = entries.back();
    if (last.source == source_ && in_shard(last.input, arguments_.batch.shard) && wanted(last))
      outputs.insert(output);
  }
  return outputs;
}

void OutputTree::sweep_orphans(const std::vector<Task>& all_tasks, const Tell& tell) {
  std::unordered_set<Digest> inputs(all_tasks.size());
  for (const Task& task : all_tasks) inputs.insert(task.name);
  const auto is_orphan = [&](const Entry& entry) { return !inputs.contains(entry.input); };
  if (recorded(is_orphan).empty()) return;
  // A file that a filter left out, or that could not be listed, is not gone.
  // One that is private now is, though, since its copy must not stay published.
  BatchArguments unfiltered{.include = arguments_.batch.include};
  unfiltered.include.emplace_back("*");
  const bool is_mirror = arguments_.batch.copy_rest;
  const Listing listing =
      list_files(arguments_.inputs[0], arguments_.output, unfiltered,
                 is_mirror ? TraversalPolicy::site : TraversalPolicy::everything);
  if (!listing.failures.empty()) return;
  if (is_mirror && listing.files.empty())
    throw Error("it has no files, as if its disk were not mounted, so the outputs were kept",
                ErrorCode::file_system, arguments_.inputs[0]);
  const bool pairs = arguments_.mode == Command::reconstruct;
  for (const fs::path& file : listing.files)
    inputs.insert(digest_of_text((pairs ? pair_name(file).value_or(file) : file).native()));
  std::set<Digest> outputs = recorded(is_orphan);
  for (const Task& task : all_tasks) {
    if (!task.copy.empty()) outputs.erase(name_of(task.copy));
  }
  sweep(std::move(outputs), is_mirror, "its input is gone or private", tell);
}

void OutputTree::sweep_stale(const std::vector<Task>& all_tasks, const Tell& tell) {
  std::set<Digest> outputs = recorded([&](const Entry& entry) {
    return settled_inputs_.contains(entry.input) && !kept_outputs_.contains(entry.output);
  });
  if (outputs.empty()) return;
  // A name may have passed to a file of another shard.
  for (const Task& task : all_tasks) {
    if (settled_inputs_.contains(task.name)) continue;
    for (const fs::path& path : task.destinations()) outputs.erase(name_of(path));
  }
  sweep(std::move(outputs), true, "it is stale: the current options do not produce this file",
        tell);
}

void OutputTree::sweep(std::set<Digest> outputs, bool remove, const char* reason,
                       const Tell& tell) {
  if (outputs.empty() || !is_there(arguments_.output)) return;
  const Listing listing = list_files(arguments_.output, {}, {}, TraversalPolicy::everything);
  for (const fs::path& folder : listing.with_temporary_files) {
    if (arguments_.writes()) remove_abandoned_files(arguments_.output / folder);
  }
  for (const fs::path& file : listing.files) {
    const fs::path path = arguments_.output / file;
    if (!outputs.contains(name_of(path))) continue;
    // What lies behind a link may be anybody's, even if it has the same bytes.
    const bool behind_link = resolved(path) != resolved(arguments_.output) / file;
    const bool removable = remove && !behind_link &&
                           !is_behind_dangling_link(arguments_.inputs[0], file) &&
                           may_replace(path, content_of_file(path), nullptr);
    if (removable && arguments_.writes()) {
      remove_with_empty_folders(arguments_.output, file);
    } else {
      outputs.erase(name_of(path));
    }
    tell({.input = path,
          .status = !removable            ? Status::orphaned
                    : arguments_.writes() ? Status::removed
                                          : Status::planned,
          .reason = reason});
  }
  if (!listing.failures.empty()) return;
  std::vector<Entry> entries;
  entries.reserve(outputs.size());
  for (const Digest output : outputs)
    entries.push_back({.output = output, .state = Entry::State::removed});
  record_->append(entries);
}

void OutputTree::finish() {
  if (record_ == nullptr) return;
  record_->check_in_place();
  record_->append(confirmed_);
}

}  // namespace palettize::app
