#include <utility>

#include "arguments/line.hpp"
#include "base/format_text.hpp"
#include "batch/digest.hpp"
#include "batch/listing.hpp"

namespace palettize::app {
namespace {

bool names_folder(const Arguments& a) {
  if (a.command == run_animate) return false;
  if (a.command != run_quantize && a.command != run_reconstruct) return true;
  if (a.output.empty()) return false;
  std::error_code ignored;
  if (!a.output.has_filename() || fs::is_directory(a.output, ignored)) return true;
  if (a.command == run_reconstruct || a.inputs.size() == 1) return false;
  if (a.output == "-" || has_image_extension(a.output)) {
    throw UsageError(format_text("{} and {} cannot both go to {}; give -o a folder, such as small/",
                                 a.inputs[0].string(), a.inputs[1].string(), a.output.string()));
  }
  return true;
}

// The extension that decides the format: the output's own, or that of --format.
std::string output_extension(const Arguments& a) {
  std::string named = extension_of(a.output_is_folder ? a.labels : a.output);
  if (a.extension.empty()) return named;
  if (!named.empty() && named != a.extension)
    throw UsageError("--format contradicts the output's extension");
  return a.extension;
}

void check_destination(const Arguments& a) {
  refuse_if(a.in_place && a.mode != Command::quantize, "--in-place needs --mode quantize");
  refuse_if(a.in_place && a.options.format != Format::png,
            "--in-place keeps each file's format, so it excludes --format");
  if (a.in_place) check_in_place(a.options);
  refuse_if(a.options.lossless && (a.stats || a.batch.shared_palette || !a.report.empty()),
            "--lossless builds no palette, so it excludes --stats, --report and --shared-palette");
  refuse_if(
      !(a.regions.empty() && a.masks.empty()) &&
          (a.in_place || a.options.lossless || a.batch.copy_rest || a.mode == Command::reconstruct),
      "--regions and --masks exclude --in-place, --lossless, --copy-rest and --mode reconstruct");
  refuse_if(!a.regions.empty() && extension_of(a.regions) != ".npy",
            "--regions writes a .npy file");
  refuse_if(
      (a.command == run_batch || a.inputs.size() > 1) &&
          (a.regions.has_parent_path() || (a.masks / "").parent_path().has_parent_path()),
      "for several images, --regions and --masks end each output's name, so they take no folder");
  refuse_if(a.command == run_quantize && !a.in_place && a.output.empty(),
            "name a file or a folder with --output, or give --in-place");
  refuse_if(a.check && (a.output == "-" || a.codebook == "-" || a.labels == "-"),
            "--check needs a file to compare with, not standard output");
}

void apply_option(const OptionSpec& spec, const std::string& text, Arguments& a) {
  if (!spec.is_for(a.mode))
    throw UsageError(format_text("--{} does not apply to this --mode", spec.name));
  if (spec.type == ValueType::palette) {
    NamedPalette named =
        load_named_palette(text, a.options.channel_order, get_decode_options(a.options));
    a.options.palette = std::move(named.palette);
    a.entry_names = std::move(named.names);
  } else {
    set_option(a.options, spec.name, text);
  }
}

// A palette and a mask count by their content, whatever their files are called. Files that share a
// palette in place store a digest of this text, so its form has to stay as it is.
std::string make_recipe(const Line& line) {
  const Arguments& a = line.arguments;
  std::string text = format_text("{} {} {} {} {} {} {}", static_cast<int>(a.mode), a.extension,
                                 a.options.frame.value_or(-1),
                                 a.options.metadata ? a.decode.keep_annotations : a.in_place,
                                 a.pair.allow_edited, a.batch.shared_palette, a.batch.copy_rest);
  if (!a.mask_file.empty())
    text += format_text(" mask={}", content_of(read_file(a.mask_file)).digest);
  if (a.options.lossless) text += " lossless";
  for (const auto& [name, values] : line.given) {
    const OptionSpec& spec = *std::ranges::find(get_option_specs(), name, &OptionSpec::name);
    if (spec.has(kKeepsBytes) || spec.has(kForFiles) || spec.type == ValueType::palette ||
        spec.type == ValueType::mask)
      continue;
    for (const std::string& value : values) text += format_text(" {}={}", name, value);
  }
  for (const auto& palette : {a.options.palette, a.options.device_palette}) {
    if (!palette) continue;
    for (const Color color : palette->colors()) text += to_hex(color);
  }
  return text;
}

}  // namespace

Arguments resolve(Line line) {
  Arguments& a = line.arguments;
  Options& options = a.options;
  options.defaults = a.mode;
  a.output_is_folder = names_folder(a);
  a.extension = output_extension(a);
  a.format_given = !a.extension.empty();
  if (a.extension.empty()) a.extension = a.command == run_animate ? ".gif" : ".png";
  if (a.mode != Command::reconstruct)
    options.format =
        format_for(a.extension, a.mode != Command::quantize && a.mode != Command::animate);
  for (const OptionSpec& spec : get_option_specs()) {
    for (const std::string& text : line.given[spec.name]) apply_option(spec, text, a);
  }
  validate(options);
  if (a.command == run_cluster && line.given["init"].empty()) options.init = ClusterOptions().init;
  if (!line.given["channel-order"].empty()) a.pair.channel_order = options.channel_order;
  if (options.palette) a.palette_file = line.given["palette"].back();
  if (options.device_palette) a.device_palette_file = line.given["device-palette"].back();
  if (!options.mask.empty()) a.mask_file = line.given["mask"].back();
  a.threads = std::exchange(options.threads, 0);  // The limit is set once, for the process.
  a.decode = get_decode_options(options);
  a.pair.max_pixels = options.max_pixels;
  a.recipe = make_recipe(line);
  check_destination(a);
  return std::move(a);
}

}  // namespace palettize::app
