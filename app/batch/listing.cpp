#include "batch/listing.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "base/format_text.hpp"

namespace palettize::app {
namespace {

// A pattern with a slash is for the whole relative path, and one without for the last name in it.
bool matches(std::string pattern, const fs::path& relative) {
  if (pattern.ends_with('/')) pattern.pop_back();
  const fs::path subject = pattern.contains('/') ? relative : relative.filename();
  if (pattern.starts_with("./")) pattern.erase(0, 2);
  return fnmatch(pattern.c_str(), subject.c_str(), FNM_CASEFOLD) == 0;
}

bool matches_any(const std::vector<std::string>& patterns, const fs::path& relative) {
  return std::ranges::any_of(patterns,
                             [&](const auto& pattern) { return matches(pattern, relative); });
}

bool is_version_control(const fs::path& name) {
  constexpr std::array kNames{".git",   ".hg", ".svn",   ".bzr", ".jj",
                              ".pijul", ".sl", "_darcs", "CVS",  ".fslckout"};
  return std::ranges::count(kNames, name.native()) > 0;
}

// git-annex keeps the user's own files there.
bool is_annexed(const fs::path& real) { return real.native().contains("/.git/annex/objects/"); }

bool is_of_version_control(const fs::path& real) {
  return std::ranges::any_of(real, is_version_control) && !is_annexed(real);
}

bool takes_hidden(TraversalPolicy policy) {
  return policy == TraversalPolicy::site || policy == TraversalPolicy::everything;
}

bool needs_naming(const fs::path& folder, TraversalPolicy policy) {
  return folder.native().starts_with('.') ||
         (policy == TraversalPolicy::in_place && folder == "node_modules");
}

// A wildcard alone names no folder: the pattern has to spell out its dot, or its whole name.
bool names(const fs::path& pattern, const fs::path& folder) {
  return std::ranges::any_of(pattern, [&](const fs::path& part) {
    return folder.native().starts_with('.')
               ? fnmatch(part.c_str(), folder.c_str(), FNM_PERIOD | FNM_CASEFOLD) == 0
               : part == folder;
  });
}

bool may_enter(const fs::path& folder, const BatchArguments& arguments, TraversalPolicy policy) {
  const fs::path name = folder.filename();
  if (matches_any(arguments.exclude, folder)) return false;
  if (takes_hidden(policy)) return !is_version_control(name);
  return !needs_naming(name, policy) || !arguments.files_from.empty() ||
         std::ranges::any_of(arguments.include,
                             [&](const auto& pattern) { return names(pattern, name); });
}

// A pattern that is a hidden folder's name takes all that the folder holds.
bool includes(const std::string& pattern, const fs::path& file, bool must_name,
              TraversalPolicy policy) {
  bool matched = matches(pattern, file);
  for (fs::path folder = file.parent_path(); !folder.empty(); folder = folder.parent_path()) {
    const bool is_hidden = needs_naming(folder.filename(), policy);
    if (!is_hidden && policy != TraversalPolicy::site) continue;  // There it may be a link.
    const bool named = names(pattern, folder.filename());
    if (must_name && !named) return false;
    matched = matched || (named && matches(pattern, folder));
  }
  return matched;
}

std::string trimmed(std::string_view line) {
  while (!line.empty() && std::isspace(static_cast<unsigned char>(line.front())) != 0)
    line.remove_prefix(1);
  while (!line.empty() && std::isspace(static_cast<unsigned char>(line.back())) != 0)
    line.remove_suffix(1);
  return std::string(line);
}

class Lister {
 public:
  Lister(const fs::path& root, const fs::path& output, const BatchArguments& arguments,
         TraversalPolicy policy)
      : root_(root), real_root_(fs::canonical(root)), arguments_(arguments), policy_(policy) {
    if (!output.empty())
      real_output_ = (fs::weakly_canonical(fs::absolute(output)) / "").parent_path();
    // Nothing can be left out for an output folder that holds the whole input.
    listing_.holds_outputs = is_within(real_root_.lexically_relative(real_output_));
    if (listing_.holds_outputs) real_output_.clear();
  }

  Listing list() {
    if (arguments_.files_from.empty()) {
      walk({}, {real_root_});
    } else {
      read_list();
    }
    std::ranges::sort(listing_.files, {}, &fs::path::native);
    listing_.files.erase(std::unique(listing_.files.begin(), listing_.files.end()),
                         listing_.files.end());
    return std::move(listing_);
  }

 private:
  [[nodiscard]] bool is_named(const fs::path& name) const {
    return std::ranges::any_of(arguments_.include,
                               [&](const auto& pattern) { return names(pattern, name); });
  }

  [[nodiscard]] bool is_private(const fs::path& name) const {
    constexpr std::array kPublic{".well-known", ".htaccess", ".nojekyll"};
    return name.native().starts_with('.') && name != "." &&
           !std::ranges::contains(kPublic, name.native()) && !is_named(name);
  }

  [[nodiscard]] const char* find_reason_to_withhold(const fs::path& relative) const {
    fs::path path = root_;
    for (const fs::path& name : relative) {
      path /= name;
      if (is_private(name)) return "its name starts with a dot; --include can name it";
      std::error_code error;
      if (!fs::is_symlink(path, error) || is_named(name)) continue;
      const fs::path real = fs::canonical(path, error);
      if (error || is_annexed(real)) continue;  // A dangling link fails when it is read.
      const fs::path target = real.lexically_relative(real_root_);
      if (!is_within(target)) return "its link leads out of the tree; --include can name it";
      if (std::ranges::any_of(target, [&](const fs::path& part) { return is_private(part); }))
        return "its link leads to a dot file; --include can name it";
    }
    return nullptr;
  }

  bool withhold(const fs::path& relative) {
    const char* reason =
        policy_ == TraversalPolicy::site ? find_reason_to_withhold(relative) : nullptr;
    if (reason != nullptr) listing_.withheld.emplace_back(relative, reason);
    return reason != nullptr;
  }

  void add(fs::path relative) {
    if (is_selected(relative, arguments_, policy_)) {
      if (withhold(relative)) return;
      listing_.files.push_back(std::move(relative));
    } else if (relative.filename().native().starts_with(kTemporaryMark)) {
      listing_.with_temporary_files.push_back(relative.parent_path());
    }
  }

  void fail(const fs::path& path, std::string_view cause) {
    listing_.failures.emplace_back(path, format_text("{}: {}", path.string(), cause));
  }

  [[nodiscard]] bool is_output(const fs::path& real) const {
    return !real_output_.empty() && is_within(real.lexically_relative(real_output_));
  }

  // `chain` holds the real paths of the folders that led here.
  void walk(const fs::path& folder, const std::vector<fs::path>& chain) {
    std::error_code error;
    for (fs::directory_iterator entry(root_ / folder, error);
         !error && entry != fs::directory_iterator(); entry.increment(error)) {
      fs::path relative = folder / entry->path().filename();
      std::error_code ignored;
      if (takes_hidden(policy_) && entry->is_symlink(ignored) &&
          is_of_version_control(fs::canonical(entry->path(), ignored)))
        continue;
      if (!entry->is_directory(ignored)) {
        add(std::move(relative));
        continue;
      }
      const fs::path real = fs::canonical(entry->path(), ignored);
      const bool loops = std::ranges::any_of(chain, [&](const fs::path& visited) {
        return is_within(visited.lexically_relative(real));
      });
      if (loops || is_output(real) || !may_enter(relative, arguments_, policy_) ||
          withhold(relative))
        continue;
      if (policy_ == TraversalPolicy::in_place && !is_within(real.lexically_relative(real_root_))) {
        listing_.files.push_back(relative);  // So that the user is told.
        continue;
      }
      std::vector<fs::path> longer = chain;
      longer.push_back(real);
      walk(relative, longer);
    }
    if (error) fail(root_ / folder, "cannot read the folder: " + error.message());
  }

  // A listed name may start from the root, as ls prints it, or from here, as find does.
  [[nodiscard]] std::vector<fs::path> readings_of(const fs::path& name) const {
    std::vector<fs::path> readings;
    const fs::path from_here = fs::absolute(name).lexically_normal();
    for (const fs::path& relative :
         {name.is_relative() ? name.lexically_normal() : fs::path(),
          from_here.lexically_relative(fs::absolute(root_).lexically_normal()),
          from_here.lexically_relative(real_root_)}) {
      std::error_code ignored;
      if (is_within(relative) && fs::exists(root_ / relative, ignored) &&
          std::ranges::find(readings, relative) == readings.end())
        readings.push_back(relative);
    }
    return readings;
  }

  void add_listed(std::string_view line, std::size_t number) {
    std::vector<fs::path> readings = readings_of(line);
    if (readings.empty() && !arguments_.null_separated) {
      // Only a name that matches no file as it stands is taken to be decorated.
      std::string name = trimmed(line);
      if (name.empty() || name.starts_with('#')) return;
      if (name.size() > 2 && name.front() == '"' && name.back() == '"')
        name = name.substr(1, name.size() - 2);
      if (readings_of(name).empty()) std::ranges::replace(name, '\\', '/');
      readings = readings_of(name);
    }
    if (readings.size() != 1) {
      fail(trimmed(line),
           format_text("entry {} of {} {} {}", number, arguments_.files_from.string(),
                       readings.empty() ? "names no file inside"
                                        : "could mean two files; give its absolute path in",
                       root_.string()));
    } else if (!fs::is_directory(root_ / readings[0]) && !is_output(real_root_ / readings[0])) {
      add(readings[0]);
    }
  }

  void read_list() {
    const std::string file = read_text_file(arguments_.files_from);
    std::string_view text = file;
    if (!arguments_.null_separated && text.contains('\0')) {
      throw Error(arguments_.files_from.string() + ": the list holds NUL bytes; add --null");
    }
    const char separator = arguments_.null_separated ? '\0' : !text.contains('\n') ? '\r' : '\n';
    for (std::size_t number = 1; !text.empty(); ++number) {
      const std::size_t end = std::min(text.find(separator), text.size());
      if (end > 0) add_listed(text.substr(0, end), number);
      text.remove_prefix(std::min(end + 1, text.size()));
    }
  }

  fs::path root_;
  fs::path real_root_;
  fs::path real_output_;
  const BatchArguments& arguments_;
  TraversalPolicy policy_;
  Listing listing_;
};

}  // namespace

void check_is_folder(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error))
    throw Error(format_text("{}: {}", path.string(), error ? error.message() : "not a folder"));
}

Listing list_files(const fs::path& root, const fs::path& output, const BatchArguments& arguments,
                   TraversalPolicy policy) {
  check_is_folder(root);
  return Lister(root, output, arguments, policy).list();
}

bool is_selected(const fs::path& file, const BatchArguments& arguments, TraversalPolicy policy) {
  const fs::path name = file.filename();
  if (name.native().starts_with(kTemporaryMark) || matches_any(arguments.exclude, file) ||
      (takes_hidden(policy) && is_version_control(name)))
    return false;
  for (fs::path folder = file.parent_path(); !folder.empty(); folder = folder.parent_path()) {
    if (!may_enter(folder, arguments, policy)) return false;
  }
  const bool must_name = !takes_hidden(policy) && arguments.files_from.empty();
  return arguments.include.empty() ||
         std::ranges::any_of(arguments.include, [&](const auto& pattern) {
           return includes(pattern, file, must_name, policy);
         });
}

bool is_within(const fs::path& relative) { return !relative.empty() && *relative.begin() != ".."; }

bool has_image_extension(const fs::path& path) { return is_image_extension(extension_of(path)); }

bool is_image(const fs::path& path) {
  // Camera raw files start like TIFFs, but are not finished pictures.
  static constexpr std::array kRawExtensions{".arw", ".cr2", ".dng", ".nef",
                                             ".nrw", ".pef", ".sr2", ".srw"};
  std::error_code ignored;
  if (fs::is_other(path, ignored) ||
      std::ranges::find(kRawExtensions, extension_of(path)) != kRawExtensions.end())
    return false;
  // macOS leaves a "._name" file of attributes beside each file on a foreign disk.
  if (has_image_extension(path) && !path.filename().native().starts_with("._")) return true;
  return fs::exists(path, ignored) && !image_format(read_file(path, kSignatureBytes)).empty();
}

bool may_be_rewritten(const fs::path& path) {
  const FormatInfo& png = describe(Format::png);
  try {
    if (!is_image(path)) return false;
    const Bytes head = read_file(path, kSignatureBytes);
    return find_own_format(head) == Format::png || is_animation(path) ||
           (image_format(head).empty() && extension_of(path) == png.extension);
  } catch (const Error&) {
    return extension_of(path) == png.extension;
  }
}

}  // namespace palettize::app
