#include "conversion.hpp"

#include <opencv2/core.hpp>

#include "base/format_text.hpp"

namespace palettize::app {
namespace {

void add_regions(const RegionPaths& paths, const Result& result, ConvertedFile& converted) {
  Outcome& outcome = converted.outcome;
  if (!paths.regions.empty()) {
    const cv::Mat regions = find_regions(result.image.labels());
    outcome.figures.push_back(
        make_figure("regions", "regions", cv::norm(regions, cv::NORM_INF) + 1, "{:.0f}"));
    outcome.outputs.push_back(paths.regions);
    converted.extras.push_back(encode_regions(regions));
  }
  if (paths.masks.empty()) return;
  for (EntryMask& entry : entry_masks(result.image, converted.conversion.reference.metadata)) {
    outcome.outputs.push_back(paths.masks / entry.name);
    converted.extras.push_back(std::move(entry.file));
  }
}

}  // namespace

std::vector<OutputFile> ConvertedFile::list_files() const {
  std::vector<OutputFile> all;
  const auto add = [&](const Bytes& file) { all.push_back({outcome.outputs[all.size()], file}); };
  if (!conversion.encoded.codebook.empty()) add(conversion.encoded.codebook);
  add(conversion.encoded.image);
  std::ranges::for_each(extras, add);
  return all;
}

ConvertedFile convert_input(const fs::path& input, Bytes file, std::vector<fs::path> outputs,
                            const RegionPaths& region_paths, const Settings& settings,
                            ConversionRequest request) {
  request.options = settings.options;
  request.needs_labels = !region_paths.regions.empty() || !region_paths.masks.empty();
  request.needs_reference = request.needs_reference || settings.stats;
  Outcome outcome{.input = input, .outputs = std::move(outputs), .bytes_in = file.size()};
  ConvertedFile converted{naming(input, [&] { return convert_file(std::move(file), request); }),
                          std::move(outcome)};
  const Conversion& conversion = converted.conversion;
  describe_conversion(conversion, settings, converted.outcome);
  if (conversion.result) add_regions(region_paths, *conversion.result, converted);
  return converted;
}

Bytes reload_input(const fs::path& input, const Content& expected) {
  Bytes file = read_file(input);
  if (content_of(file) != expected)
    throw Error("it changed while it was read", ErrorCode::file_system, input);
  return file;
}

Reconstruction reconstruct_file(const fs::path& codebook, const fs::path& labels,
                                const fs::path& output, const Settings& settings) {
  const Color background = settings.options.background.value_or(kDefaultBackground);
  ReconstructedFile made =
      reconstruct_pair(codebook, labels, output, settings.extension, settings.pair, background);
  Outcome outcome{.input = labels,
                  .outputs = {output},
                  .size = made.size,
                  .colors = made.color_count,
                  .bytes_in = size_of(codebook) + size_of(labels),
                  .bytes_out = made.picture.file.size()};
  if (made.picture.flattened)
    outcome.notes.push_back(
        format_text("{} cannot hold this transparency, so the picture was laid over {}",
                    settings.extension, to_hex(background)));
  return {std::move(made.picture.file), std::move(outcome)};
}

}  // namespace palettize::app
