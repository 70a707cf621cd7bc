#include <optional>
#include <variant>

#include "arrays.hpp"
#include "internal/files.hpp"
#include "internal/option_table.hpp"

namespace palettize {
namespace {

namespace fs = std::filesystem;

using Arrays = std::pair<py::object, py::object>;

Arrays as_arrays(IndexedImage image, ChannelOrder order) {
  const cv::Mat codebook = image.palette().codebook(order);
  return {as_array(codebook), as_array(std::move(image).take_labels())};
}

Options for_job(const Options& defaults, const Settings& settings,
                std::optional<py::buffer> codebook, std::optional<py::buffer> mask) {
  Options options = with_settings(defaults, settings);
  if (codebook)
    options.palette = Palette::from_codebook(as_matrix(*codebook), options.channel_order);
  if (mask) options.mask = as_matrix(*mask).clone();
  options.progress = check_signals;
  return options;
}

std::pair<Arrays, std::vector<std::string>> quantize_array(py::buffer image, bool visible,
                                                           const Settings& settings,
                                                           std::optional<py::buffer> codebook,
                                                           std::optional<py::buffer> mask) {
  const Options options = for_job(visible ? Options::for_quantize() : Options(), settings,
                                  std::move(codebook), std::move(mask));
  const cv::Mat pixels = as_matrix(image);
  Result result = without_gil([&] { return quantize(pixels, options); });
  return {as_arrays(std::move(result.image), options.channel_order), result.notes};
}

// `frames` yields each array with its seconds, or None.
Clip clip_of(const py::iterator& frames) {
  return Clip([&frames]() -> std::optional<Frame> {
    const py::gil_scoped_acquire acquired;
    const auto item = py::reinterpret_steal<py::object>(PyIter_Next(frames.ptr()));
    if (!item && PyErr_Occurred() != nullptr) throw py::error_already_set();
    if (!item) return std::nullopt;
    auto [array, seconds] = item.cast<std::pair<py::buffer, std::optional<double>>>();
    return Frame{as_matrix(array).clone(), seconds};
  });
}

std::pair<py::dict, std::vector<std::string>> animate_frames(
    const std::variant<fs::path, py::iterator>& input, const fs::path& path,
    const Settings& settings, std::optional<py::buffer> codebook, std::optional<py::buffer> mask,
    bool force) {
  Options options =
      for_job(Options::for_quantize(), settings, std::move(codebook), std::move(mask));
  options.format = format_for(extension_of(path), false);
  const Animation made = without_gil([&] {
    if (!force) check_absent(path);
    const auto* file = std::get_if<fs::path>(&input);
    const Clip clip = file != nullptr
                          ? Clip::from_files({*file}, {.max_pixels = options.max_pixels})
                          : clip_of(std::get<py::iterator>(input));
    std::error_code ignored;
    if (std::ranges::any_of(clip.files(), [&](const fs::path& read) {
          return fs::equivalent(read, path, ignored);
        }))
      throw Error("is an input, and is not replaced", ErrorCode::exists, path);
    Animation result = animate(clip, options);
    write_files(std::array{OutputFile{.path = path, .pieces = result.pieces}},
                force ? Overwrite::replace : Overwrite::never);
    return result;
  });
  const py::dict facts;
  facts["frames"] = made.frames;
  facts["duration"] = made.seconds;
  facts["size"] = made.bytes;
  facts["exact"] = made.is_exact;
  facts["quality"] = made.quality;
  facts["chosen_fps"] = made.chosen_fps;
  facts["chosen_width"] = made.chosen_width;
  return {facts, made.notes};
}

std::pair<py::object, std::vector<double>> shared_palette(const py::iterator& images,
                                                          const Settings& settings,
                                                          std::optional<py::buffer> codebook,
                                                          std::optional<py::buffer> mask) {
  const Options options =
      for_job({.defaults = Command::palette}, settings, std::move(codebook), std::move(mask));
  PaletteBuilder builder(options);
  for (const py::handle item : images) {
    auto image = item.cast<py::buffer>();
    const cv::Mat pixels = as_matrix(image);
    without_gil([&] { builder.add(pixels); });
  }
  const SharedPalette found =
      without_gil([&] { return options.colors ? builder.dominant() : builder.distinct(); });
  return {as_array(found.palette.codebook(options.channel_order)), found.shares};
}

std::vector<fs::path> save_masks(py::buffer codebook, py::buffer labels, const fs::path& folder,
                                 const Settings& settings, bool force) {
  const IndexedImage image(
      Palette::from_codebook(as_matrix(codebook), with_settings({}, settings).channel_order),
      as_matrix(labels));
  const py::gil_scoped_release released;
  const std::vector<EntryMask> masks = entry_masks(image);
  std::vector<OutputFile> files;
  std::vector<fs::path> paths;
  files.reserve(masks.size());
  for (const EntryMask& mask : masks)
    files.push_back({paths.emplace_back(folder / mask.name), mask.file});
  write_files(files, force ? Overwrite::replace : Overwrite::never);
  return paths;
}

py::object reconstruct_arrays(py::buffer codebook, py::buffer labels) {
  const Palette palette = Palette::from_codebook(as_matrix(codebook));
  const cv::Mat indices = as_matrix(labels);
  return as_array(without_gil([&] { return reconstruct(palette, indices); }));
}

void save(py::buffer codebook, py::buffer labels, const fs::path& path,
          const std::optional<fs::path>& labels_path, const Settings& settings, bool force) {
  Options options = with_settings(labels_path ? Options() : Options::for_quantize(), settings);
  options.format = format_for(extension_of(labels_path.value_or(path)), labels_path.has_value());
  const Palette palette = Palette::from_codebook(as_matrix(codebook), options.channel_order);
  const cv::Mat indices = as_matrix(labels);
  const py::gil_scoped_release released;
  const Encoded encoded = encode({palette, indices}, options);
  std::vector<OutputFile> files{{labels_path.value_or(path), encoded.image}};
  if (labels_path) files.insert(files.begin(), {path, encoded.codebook});
  write_files(files, force ? Overwrite::replace : Overwrite::never);
}

Arrays load(const fs::path& codebook, const fs::path& labels, const Settings& settings,
            const Settings& stored, bool allow_edited) {
  PairOptions options{.allow_edited = allow_edited};
  if (!stored.empty()) options.channel_order = with_settings({}, stored).channel_order;
  const ChannelOrder order = with_settings({}, settings).channel_order;
  return as_arrays(without_gil([&] { return load_pair(codebook, labels, options); }).image, order);
}

py::object read_image(const fs::path& path, std::optional<int> frame,
                      std::optional<std::uint64_t> max_pixels) {
  DecodeOptions options{.frame = frame, .force_srgb = true};
  options.max_pixels = max_pixels.value_or(options.max_pixels);
  return as_array(without_gil([&] { return load_image(path, options).pixels; }));
}

py::object decode_bytes(const py::bytes& file) {
  const Bytes data(std::from_range, std::string_view(file));
  return as_array(without_gil([&] { return decode_image(data, {.force_srgb = true}).pixels; }));
}

// `input` is a file's bytes, its path, or BGR pixels.
std::pair<py::dict, std::vector<std::string>> convert_input(
    std::variant<py::bytes, py::buffer, fs::path> input, const std::optional<std::string>& format,
    int preserve, const Settings& settings, std::optional<py::buffer> codebook,
    std::optional<py::buffer> mask) {
  ConversionRequest request{
      .options = for_job(Options::for_quantize(), settings, std::move(codebook), std::move(mask)),
      .preserve = Preserve{preserve},
      .keeps_animation_format = !format};
  request.options.input_order = ChannelOrder::bgr;
  if (format) request.options.format = format_for(extension_of("name." + *format), false);
  Conversion made;
  if (auto* array = std::get_if<py::buffer>(&input)) {
    const Image image{as_matrix(*array)};
    made = without_gil([&] { return convert_image(image, request); });
  } else if (const auto* path = std::get_if<fs::path>(&input)) {
    made = without_gil([&] {
      Bytes file = read_file(*path);
      return naming(*path, [&] { return convert_file(std::move(file), request); });
    });
  } else {
    Bytes file(std::from_range, std::string_view(std::get<py::bytes>(input)));
    made = without_gil([&] { return convert_file(std::move(file), request); });
  }
  const Bytes& data = made.encoded.image;
  const py::dict facts;
  facts["data"] = py::bytes(reinterpret_cast<const char*>(data.data()), data.size());
  facts["action"] = get_name(made.action);
  facts["reason"] = made.reason;
  facts["colors"] = made.colors;
  facts["psnr"] = psnr(made.mse);
  facts["quality"] = made.quality;
  facts["exact"] = made.is_exact;
  return {facts, made.notes};
}

py::list list_options() {
  py::list rows;
  for (const OptionSpec& spec : get_option_specs()) {
    const py::dict row;
    row["name"] = spec.name;
    row["value"] = spec.value;
    row["type"] = get_name(spec.type);
    row["help"] = spec.help;
    row["is_repeatable"] = spec.has(kRepeatable);
    row["is_for_files"] = spec.has(kForFiles);
    row["is_for_animations"] = spec.has(kForAnimations);
    py::list commands;
    for (const auto& [name, command] : {std::pair{"quantize", Command::quantize},
                                        {"animate", Command::animate},
                                        {"palette", Command::palette}}) {
      if (spec.is_for(command)) commands.append(name);
    }
    row["commands"] = commands;
    rows.append(row);
  }
  return rows;
}

py::object parse_colors(const std::vector<std::string>& texts, const Settings& settings) {
  std::vector<Color> colors(texts.size());
  std::ranges::transform(texts, colors.begin(), parse_color);
  return as_array(Palette(colors).codebook(with_settings({}, settings).channel_order));
}

}  // namespace
}  // namespace palettize

// NOLINTNEXTLINE: the macro's expansion is pybind11's.
PYBIND11_MODULE(_native, module) {
  using namespace palettize;
  py::register_exception<Error>(module, "Error", PyExc_RuntimeError);
  module.def("quantize", quantize_array);
  module.def("animate", animate_frames);
  module.def("shared_palette", shared_palette);
  module.def("save_masks", save_masks);
  module.attr("version") = PALETTIZE_VERSION;
  define_arrays(module);
  define_analysis(module);
  module.def("reconstruct", reconstruct_arrays);
  module.def("save", save);
  module.def("load", load);
  module.def("read_image", read_image);
  module.def("parse_colors", parse_colors);
  module.def("decode", decode_bytes);
  module.def("convert", convert_input);
  module.def("list_options", list_options);
}
