#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/format_text.hpp"
#include "batch/listing.hpp"
#include "batch/schedule.hpp"
#include "console.hpp"
#include "conversion.hpp"
#include "writing.hpp"

namespace palettize::app {
namespace {

// Files that are named must be images; those found in folders may be anything.
std::vector<fs::path> find_images(const Arguments& arguments) {
  std::vector<fs::path> images;
  for (const fs::path& input : arguments.inputs) {
    std::error_code ignored;
    if (!fs::is_directory(input, ignored)) {
      images.push_back(input);
      continue;
    }
    const Listing listing = list_files(input, {}, {}, TraversalPolicy::visible);
    if (!listing.failures.empty()) throw Error(listing.failures[0].second);
    const std::size_t before = images.size();
    for (const fs::path& file : listing.files) {
      // An earlier run's swatches are not one of the pictures.
      if (is_image(input / file) && !is_named_as_pair(input / file) &&
          !holds_labels(read_file(input / file)) &&
          !fs::equivalent(input / file, arguments.output, ignored))
        images.push_back(input / file);
    }
    if (images.size() == before) throw Error(input.string() + ": the folder holds no images");
  }
  return images;
}

// What the command shows. Only a given palette has names, and counts of pixels.
struct Listed : SharedPalette {
  std::vector<std::string> names = {};
  std::vector<std::uint64_t> counts = {};
};

Bytes encoded(const Listed& found, std::string_view extension, const Arguments& arguments) {
  return encode_palette(found.palette, found.shares, extension, arguments.options.channel_order,
                        found.names);
}

void print_colors(const Listed& found, const Arguments& arguments) {
  if (arguments.json) {
    Json json = Json::parse(encoded(found, ".json", arguments));
    for (std::size_t i = 0; i < found.counts.size(); ++i)
      json["colors"][i]["pixels"] = found.counts[i];
    if (found.clustering.modes)
      json.update({{"bandwidth", *found.clustering.bandwidth}, {"modes", *found.clustering.modes}});
    print_json(json);
    return;
  }
  if (arguments.quiet) return;
  const bool swatches = isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  for (std::size_t i = 0; i < found.palette.size(); ++i) {
    const Color c = found.palette[i];
    if (swatches) print_text(format_text("\033[48;2;{};{};{}m      \033[0m ", c.r, c.g, c.b));
    std::string line = to_hex(c);
    if (!found.shares.empty()) line += format_text(" {:5.1f}%", 100 * found.shares[i]);
    if (!found.counts.empty()) line += format_text(" {:9}", found.counts[i]);
    if (!found.names.empty() && !found.names[i].empty()) line += "  " + found.names[i];
    print_line(line);
  }
  if (found.clustering.modes)
    print_message(format_text("bandwidth {:.2f}, modes {}", *found.clustering.bandwidth,
                              *found.clustering.modes));
}

// False if any failed, which has been reported.
bool for_each_picture(const std::vector<fs::path>& images, const Arguments& arguments,
                      const std::function<void(const cv::Mat&)>& use) {
  DecodeOptions decode = arguments.decode;
  decode.force_srgb = true;
  std::atomic<bool> failed = false;
  schedule(
      images.size(), arguments.decode.frame, !arguments.quiet,
      [&](std::size_t i, PixelBudget& budget) {
        Bytes file = read_file(images[i]);
        if (!budget.admits(file)) return;
        use(naming(images[i], [&] { return decode_image(std::move(file), decode); }).pixels);
      },
      [&](std::size_t i, const std::exception& error) {
        print_message(failure_text(images[i], error));
        if (arguments.json)
          print_json_failure(failure_text(images[i], error), get_code_name(error));
        failed = true;
      });
  return !failed;
}

// Picked entries come in the chart's order.
std::vector<std::string> names_of(const Palette& picked, const Palette& chart,
                                  const std::vector<std::string>& names) {
  std::vector<std::string> found;
  for (std::size_t i = 0; i < chart.size() && found.size() < picked.size(); ++i) {
    if (chart[i] == picked[found.size()]) found.push_back(names[i]);
  }
  return found;
}

bool count_pixels(const std::vector<fs::path>& images, const Arguments& arguments, Listed& found) {
  Options options = arguments.options;
  options.palette = found.palette;
  options.goal = Goal::squared;
  found.counts.resize(found.palette.size());
  std::mutex mutex;
  const bool is_whole = for_each_picture(images, arguments, [&](const cv::Mat& pixels) {
    const Result result = quantize(pixels, options);
    const std::lock_guard lock(mutex);
    for (std::size_t i = 0; i < found.counts.size(); ++i)
      found.counts[i] += found.palette[i].a == 0 ? 0 : result.counts[i];
  });
  const double total = std::accumulate(found.counts.begin(), found.counts.end(), 0.0);
  found.shares.clear();
  for (const std::uint64_t count : found.counts)
    found.shares.push_back(static_cast<double>(count) / std::max(total, 1.0));
  return is_whole;
}

std::optional<Listed> list_colors(const std::vector<fs::path>& images, const Arguments& arguments) {
  const Options& options = arguments.options;
  std::optional<Listed> found;
  if (options.palette && !picks_entries(options)) {
    found = Listed{{*options.palette, {}, {}}};
  } else {
    PaletteBuilder builder(options);
    if (!for_each_picture(images, arguments, [&](const cv::Mat& pixels) { builder.add(pixels); }))
      return std::nullopt;
    found = Listed{options.colors ? builder.dominant() : builder.distinct()};
  }
  if (!options.palette) return found;
  found->names = names_of(found->palette, *options.palette, arguments.entry_names);
  return images.empty() || count_pixels(images, arguments, *found) ? found : std::nullopt;
}

}  // namespace

int run_palette(const Arguments& arguments) {
  const Options& options = arguments.options;
  refuse_if(arguments.inputs.empty() && (!options.palette || picks_entries(options)),
            "name an IMAGE or a folder; without one, --palette is only converted");
  refuse_if(options.palette && !options.mask.empty(),
            "--palette counts every pixel, so it excludes --mask");
  refuse_if(picks_entries(options) && std::ranges::count(arguments.inputs, "-") > 0,
            "picking from --palette reads each image twice, so it cannot take standard input");
  const std::string extension = arguments.output == "-" ? ".hex" : extension_of(arguments.output);
  // Refuses an unknown extension before the work, not after it.
  if (!arguments.output.empty()) check_palette_format(extension);
  const std::vector<fs::path> images = find_images(arguments);
  Inputs inputs;
  for (const fs::path& image : images) inputs.add(image);
  inputs.add(arguments.palette_file);
  inputs.add(arguments.mask_file);
  inputs.check_output(arguments.output, arguments.overwrite());

  const std::optional<Listed> found = list_colors(images, arguments);
  if (!found) return kFailed;
  if (!arguments.output.empty()) {
    const Bytes file =
        naming(arguments.output, [&] { return encoded(*found, extension, arguments); });
    write_outputs(std::array{OutputFile{arguments.output, file}}, arguments.overwrite());
  }
  if (arguments.output != "-") print_colors(*found, arguments);
  return kDone;
}

}  // namespace palettize::app
