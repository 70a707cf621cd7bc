#include "batch/in_place.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <expected>

#include "conversion.hpp"
#include "writing.hpp"

namespace palettize::app {
namespace {

struct ChangedMeanwhile {};

bool may_give_to(uid_t owner, gid_t group) {
  std::vector<gid_t> groups(std::max(getgroups(0, nullptr), 0));
  groups.resize(std::max(getgroups(static_cast<int>(groups.size()), groups.data()), 0));
  return geteuid() == 0 ||
         (owner == geteuid() && (group == getegid() || std::ranges::count(groups, group) > 0));
}

// The error says why the file was left after all.
std::expected<void, const char*> replace_file(const fs::path& path, ByteView original,
                                              ByteView smaller) {
  const Content expected = content_of(original);
  try {
    write_outputs(std::array{OutputFile{path, smaller}}, Overwrite::in_place, [&] {
      if (content_of_file(path) != expected) throw ChangedMeanwhile();
    });
  } catch (const ChangedMeanwhile&) {
    return std::unexpected("another program changed it meanwhile");
  } catch (const Error& error) {
    if (error.code() != ErrorCode::attributes) throw;
    return std::unexpected("its owner or attributes could not be kept");
  }
  return {};
}

}  // namespace

std::optional<std::string> reason_not_to_replace(const fs::path& path, const Arguments& arguments) {
  std::error_code ignored;
  if (fs::equivalent(path, arguments.palette_file, ignored)) return "it is the palette";
  if (fs::equivalent(path, arguments.mask_file, ignored)) return "it is the mask";
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;  // Reading it gives the cause.
  // Root may write anything, so the owner's wish counts too.
  if ((status.st_mode & S_IWUSR) == 0 || access(path.c_str(), W_OK) != 0) return "it is read-only";
  if (access(resolved(path).parent_path().c_str(), W_OK) != 0) return "its folder is read-only";
  if (!may_give_to(status.st_uid, status.st_gid))
    return "you could not give a new file its owner and group";
  if (status.st_nlink > 1) return "it has other hard links";
  return std::nullopt;
}

ConversionRequest make_in_place_request(const Arguments& arguments) {
  ConversionRequest request{.options = arguments.options, .preserve = Preserve::everything};
  if (arguments.batch.shared_palette) {
    for (int shift = 0; shift < 32; shift += 8)
      request.shared_mark.push_back(
          static_cast<std::uint8_t>(digest_of_text(arguments.recipe) >> shift));
  }
  return request;
}

Outcome rewrite_file(const fs::path& path, ByteView original, const Settings& settings,
                     const Arguments& arguments) {
  ConvertedFile converted = convert_input(path, {original.begin(), original.end()}, {path}, {},
                                          settings, make_in_place_request(arguments));
  Outcome& outcome = converted.outcome;
  const Bytes& smaller = converted.conversion.encoded.image;
  const auto leave = [&](std::string reason) {
    return Outcome{.input = path,
                   .outputs = {path},
                   .status = Status::unchanged,
                   .action = Action::kept,
                   .bytes_in = original.size(),
                   .bytes_out = original.size(),
                   .reason = reason.empty() ? "it would not have shrunk" : std::move(reason)};
  };
  if (smaller.size() >= original.size()) return leave(outcome.reason);
  if (outcome.action == Action::kept) outcome.action = Action::repacked;  // Its metadata went.
  if (arguments.check) {
    outcome.status = Status::planned;
    outcome.reason.clear();
  } else if (const auto replaced = replace_file(path, original, smaller); !replaced) {
    return leave(replaced.error());
  }
  return outcome;
}

}  // namespace palettize::app
