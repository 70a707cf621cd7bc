#include "output_names.hpp"

namespace palettize::app {

std::uint64_t size_of(const fs::path& path) {
  std::error_code error;
  const std::uint64_t size = fs::file_size(path, error);
  return error ? 0 : size;
}

bool keeps_animations(const Settings& settings) {
  return holds_animations(settings.options.format) && !settings.options.frame;
}

std::string image_suffix(Format format) {
  const FormatInfo& info = describe(format);
  return (info.is_pair ? ".labels" : "") + std::string(info.extension);
}

std::vector<fs::path> output_names(const fs::path& name, Format format) {
  const fs::path image = name.native() + image_suffix(format);
  if (!describe(format).is_pair) return {image};
  return {name.native() + kCodebookSuffix, image};
}

fs::path base_name(const fs::path& input, const Arguments& arguments) {
  return (arguments.output.empty() ? input.parent_path() : arguments.output) /
         (input == "-" ? "stdin" : input.stem());
}

std::vector<fs::path> named_outputs(const fs::path& input, const Arguments& arguments) {
  if (!arguments.codebook.empty()) return {arguments.codebook, arguments.labels};
  return output_names(base_name(input, arguments), arguments.options.format);
}

std::optional<fs::path> pair_name(const fs::path& file) {
  static const std::array kSuffixes{std::string(kCodebookSuffix), image_suffix(Format::pair),
                                    image_suffix(Format::pair_npy)};
  const std::string& text = file.native();
  for (const std::string& suffix : kSuffixes) {
    if (text.ends_with(suffix)) return text.substr(0, text.size() - suffix.size());
  }
  return std::nullopt;
}

bool is_named_as_pair(const fs::path& file) {
  const auto name = pair_name(file);
  std::error_code ignored;
  return name && fs::exists(name->native() + kCodebookSuffix, ignored);
}

RegionPaths region_paths(const fs::path& name, const Arguments& arguments) {
  const auto beside = [&](const fs::path& suffix) {
    return suffix.empty()
               ? suffix
               : fs::path(name.native() + "." + (suffix / "").parent_path().filename().native());
  };
  return {beside(arguments.regions), beside(arguments.masks)};
}

}  // namespace palettize::app
