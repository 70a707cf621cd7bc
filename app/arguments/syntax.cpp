#include "arguments/syntax.hpp"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>

#include "arguments/help.hpp"
#include "base/format_text.hpp"

namespace palettize::app {
namespace {

template <class T>
T whole_number(std::string_view option, std::string_view text, T least) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least)
    throw UsageError(format_text("{} takes a whole number from {}, not '{}'", option, least, text));
  return value;
}

// N and 0 name the same shard, so that callers may count from either.
Shard parse_shard(std::string_view text) {
  if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
    const Shard shard{whole_number("--shard", text.substr(0, slash), 0U),
                      whole_number("--shard", text.substr(slash + 1), 1U)};
    if (shard.index <= shard.count) return {shard.index % shard.count, shard.count};
  }
  throw UsageError(format_text("--shard takes I/N with I at most N, not '{}'", text));
}

// The options of each command. The callbacks that it makes refer to it.
class Syntax {
 public:
  explicit Syntax(Line& line) : line_(line), a_(line.arguments) {}

  void common_options(CLI::App& command) {
    command.add_flag("--json", a_.json, "Print results as JSON, a line per image");
    command.add_flag("-q,--quiet", a_.quiet, "Print only errors and notes");
    if (a_.command != run_compare)
      command.add_flag("-f,--force", a_.force, "Replace existing files")->group(kEverydayGroup);
    add_library_options(command);
  }

  void define_cluster(CLI::App& c) {
    c.footer(
        "Examples:\n"
        "  palettize cluster points.npy -k 5 --report points.html\n"
        "  palettize cluster bands.tif -k 8 --mask land.png -o classes\n"
        "  palettize cluster points.npy --method meanshift --bandwidth 1.5");
    input(c, "DATA", "A .npy array of shape (N, D) or (H, W, D), or an image");
    pair_options(c);
    format_option(c, "png|npy", "The labels' format (default: png for an image, else npy)");
    result_options(c);
    option(c, "--weights", "W,...", "Weight of each axis in the distance",
           [this](const std::string& text) {
             for (const std::string& field : CLI::detail::split(text, ',')) {
               if (!CLI::detail::lexical_cast(field, a_.cluster.weights.emplace_back()))
                 throw UsageError(format_text("--weights takes numbers, not '{}'", field));
             }
           })
        ->group("K-means");
  }

  void define_compress(CLI::App& c) {
    c.footer(
        "Examples:\n"
        "  palettize compress photo.jpg -k 32 -o pairs\n"
        "  palettize compress photo.jpg --codebook c.npy --labels l.npy\n"
        "  palettize compress photo.jpg --method meanshift --bandwidth 25");
    inputs(c, "The pictures");
    pair_options(c);
    conversion_options(c, "png|npy", "The labels' format");
  }

  void define_reconstruct(CLI::App& c) {
    c.footer(
        "Examples:\n"
        "  palettize reconstruct photo.codebook.npy photo.labels.png -o photo.png");
    input(c, "CODEBOOK", "A .npy array of colours");
    input(c, "LABELS", "An image or a .npy array of indices");
    path(c, "-o,--output", "IMAGE", "The picture, in any format that OpenCV writes", a_.output)
        ->required();
    format_option(c, "EXT", "The format for a folder or standard output (default png)");
    allow_edited(c);
  }

  void define_quantize(CLI::App& c) {
    c.footer(
        "Examples:\n"
        "  palettize quantize photo.jpg -o photo.png\n"
        "  palettize quantize photo.jpg -o photo.png --quality 70 --effort max\n"
        "  palettize quantize *.png --in-place\n"
        "  palettize quantize photo.jpg -o panel.png --palette gray4");
    inputs(c, "The pictures");
    replacing_options(
        c, path(c, "-o,--output", "FILE|DIR/",
                "The indexed file, whose extension picks the format, or a folder", a_.output));
    conversion_options(c, "png|gif|webp|bmp|bin|h",
                       "The format for a folder or standard output (default png)");
  }

  void define_animate(CLI::App& c) {
    c.footer(
        "Examples:\n"
        "  palettize animate clip.mp4 -o clip.gif --width 480 --fps 15 --max-bytes 8M\n"
        "  palettize animate frames -o sticker.webp --quality 80\n"
        "  ffmpeg -i clip.mov -f yuv4mpegpipe - | palettize animate - -o clip.gif");
    inputs(c, "A video, a Y4M stream or an animation; or frames, or a folder of them", "INPUT");
    path(c, "-o,--output", "FILE", "The animation, whose extension picks the format", a_.output)
        ->required();
    format_option(c, "gif|png|webp", "The format for standard output (default gif)");
    path(c, "--report", "FILE.html", "Write a page that plays the result", a_.report);
  }

  void define_batch(CLI::App& c) {
    c.footer(
        "Examples:\n"
        "  palettize batch pictures -o small --mode quantize --quality 80\n"
        "  palettize batch pictures -o pairs --resume\n"
        "  parallel palettize batch pictures -o pairs --shard {}/4 ::: 1 2 3 4");
    BatchArguments& b = a_.batch;
    input(c, "DIR", "The folder to read");
    auto* output = path(c, "-o,--output", "DIR", "The folder that mirrors it", a_.output);
    option(c, "--mode", "compress|reconstruct|quantize",
           "What to do with each file (default compress)",
           [this](const std::string& text) {
             if (text != "compress" && text != "reconstruct" && text != "quantize")
               throw UsageError("--mode takes compress, reconstruct or quantize");
             a_.mode = text == "compress"   ? Command::compress
                       : text == "quantize" ? Command::quantize
                                            : Command::reconstruct;
           })
        ->group(kEverydayGroup);
    option(c, "--include", "GLOB", "Only files that match; repeatable",
           [&b](const std::string& text) { b.include.push_back(text); });
    option(c, "--exclude", "GLOB", "No files or folders that match; repeatable",
           [&b](const std::string& text) { b.exclude.push_back(text); });
    auto* list =
        path(c, "--files-from", "FILE", "Only the files listed, one per line", b.files_from);
    c.add_flag("-0,--null", b.null_separated, "The list is separated by NUL bytes")->needs(list);
    auto* shard = option(c, "--shard", "I/N", "Only the I-th of N parts",
                         [&b](const std::string& text) { b.shard = parse_shard(text); });
    c.add_flag("-n,--dry-run", b.dry_run, "List what would be written");
    c.add_flag("--resume", b.resume, "Redo only the outputs that are missing or out of date")
        ->group(kEverydayGroup);
    replacing_options(c, output);
    c.add_flag("--copy-rest", b.copy_rest, "Put every file in the output under its own name")
        ->needs(output);
    c.add_flag("--shared-palette", b.shared_palette, "Build one palette for every file");
    c.callback([&b, shard] {
      if (b.shared_palette && shard->count() > 0) {
        throw UsageError(
            "shards cannot share a palette that none has seen whole; run 'palettize palette DIR -k "
            "K -o FILE' once, then give each shard '--palette FILE'");
      }
    });
    allow_edited(c);
    conversion_options(c, "EXT", "The outputs' format (default png)");
  }

  void define_palette(CLI::App& c) {
    c.footer(
        "Examples:\n"
        "  palettize palette photo.jpg\n  palettize palette sprites -k 32 -o sprites.gpl\n"
        "  palettize palette photo.jpg --palette threads.gpl -k 12\n"
        "  palettize palette --palette old.act -o new.gpl");
    inputs(c, "Pictures or folders, for one palette")->required(false);
    path(c, "-o,--output", "FILE",
         "A .npy, .gpl, .hex, .json, .css, .png, .pal, .act, .ase or .txt file", a_.output);
  }

  void define_compare(CLI::App& c) {
    c.footer(
        "Examples:\n"
        "  palettize compare photo.jpg photo.png\n  palettize compare --labels "
        "a.labels.png b.labels.png");
    input(c, "ORIGINAL", "The first picture or animation");
    input(c, "OTHER", "The second one");
    c.add_flag("--labels", a_.compare_labels, "Compare two labellings as clusterings");
  }

 private:
  using Setter = std::function<void(const std::string&)>;

  // Values stay text until here, so that one parser and one wording serve them all.
  static CLI::Option* option(CLI::App& command, const std::string& name, std::string_view value,
                             std::string_view help, const Setter& set) {
    const auto set_each = [set](const CLI::results_t& values) {
      std::ranges::for_each(values, set);
      return true;
    };
    return command.add_option(name, set_each, std::string(help))
        ->type_name(std::string(value))
        ->take_all();
  }

  static CLI::Option* path(CLI::App& command, const std::string& name, std::string_view value,
                           std::string_view help, fs::path& target) {
    return option(command, name, value, help,
                  [&target, name](const std::string& text) {
                    if (text.empty()) throw UsageError(name + " needs a name");
                    target = text == "/dev/stdout" ? "-" : text;
                  })
        ->group(name.starts_with("-o,") ? kEverydayGroup : "Options");
  }

  CLI::Option* input(CLI::App& command, const std::string& name, std::string_view help) {
    return option(command, name, "", help,
                  [this](const std::string& text) { a_.inputs.emplace_back(text); })
        ->required()
        ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  }

  CLI::Option* inputs(CLI::App& command, std::string_view help, const char* name = "IMAGE") {
    return input(command, name, help)->expected(1, -1)->allow_extra_args()->take_all();
  }

  // `batch` offers those of all its modes.
  void add_library_options(CLI::App& command) {
    for (const OptionSpec& spec : get_option_specs()) {
      if (!spec.is_for(a_.command == run_batch ? Command::quantize : a_.mode)) continue;
      const std::string name = format_text("{}--{}", spec.name == "colors" ? "-k," : "", spec.name);
      const auto give = [this, &spec](const std::string& text) {
        line_.given[spec.name].push_back(text);
      };
      CLI::Option* added = spec.value.empty()
                               ? command.add_flag_callback(
                                     name, [give] { give("true"); }, std::string(spec.help))
                               : option(command, name, spec.value, spec.help, give);
      added->group(spec.has(kEveryday) ? kEverydayGroup : std::string(spec.group));
    }
  }

  void format_option(CLI::App& command, std::string_view formats, std::string_view help) {
    option(command, "--format", formats, help,
           [this](const std::string& text) { a_.extension = extension_of("name." + text); });
  }

  void result_options(CLI::App& command) {
    command.add_flag("--stats", a_.stats, "Add squared error, iterations, Davies-Bouldin and Dunn");
    path(command, "--report", "FILE.html", "Write a page that shows the result", a_.report);
  }

  void conversion_options(CLI::App& command, std::string_view formats,
                          std::string_view format_help) {
    format_option(command, formats, format_help);
    command.add_flag("--check", a_.check, "Write nothing; exit 1 if a run would change anything");
    path(command, "--regions", "FILE.npy", "Number the connected regions", a_.regions)
        ->group("Regions");
    path(command, "--masks", "DIR", "Write a 1-bit PNG for each entry", a_.masks)->group("Regions");
    result_options(command);
  }

  void replacing_options(CLI::App& command, CLI::Option* output) {
    command
        .add_flag("--in-place", a_.in_place,
                  "Replace each PNG or animation if that makes it smaller")
        ->excludes(output)
        ->group(kEverydayGroup);
  }

  void allow_edited(CLI::App& command) {
    command.add_flag("--allow-edited-codebook", a_.pair.allow_edited,
                     "Accept a codebook that the labels were not written with");
  }

  void pair_options(CLI::App& c) {
    auto* folder =
        path(c, "-o,--output", "DIR", "The folder for the pairs (default: the input's)", a_.output);
    auto* codebook =
        path(c, "--codebook", "FILE", "The codebook's name", a_.codebook)->excludes(folder);
    codebook->needs(
        path(c, "--labels", "FILE", "The labels' name, ending in .png or .npy", a_.labels)
            ->needs(codebook));
  }

  Line& line_;
  Arguments& a_;
};

struct CommandSpec {
  const char* name;
  const char* summary;
  int (*run)(const Arguments&);
  void (Syntax::*define)(CLI::App&);
  Command mode;
};

constexpr std::array kCommands{
    CommandSpec{"compress", "Write NAME.codebook.npy and NAME.labels.png (16 colours, no dither)",
                run_compress, &Syntax::define_compress, Command::compress},
    CommandSpec{"reconstruct", "Turn a codebook and labels back into a picture", run_reconstruct,
                &Syntax::define_reconstruct, Command::reconstruct},
    CommandSpec{"quantize", "Write one indexed PNG, GIF or WebP (256 colours, dithered)",
                run_quantize, &Syntax::define_quantize, Command::quantize},
    CommandSpec{"animate", "Turn a video or frames into a GIF, APNG or WebP animation", run_animate,
                &Syntax::define_animate, Command::animate},
    CommandSpec{"cluster", "Cluster any vectors, or an image's bands, at full precision",
                run_cluster, &Syntax::define_cluster, Command::cluster},
    CommandSpec{"batch", "Work through a folder and those below it", run_batch,
                &Syntax::define_batch, Command::compress},
    CommandSpec{"palette", "Print the dominant colours and their shares (8 colours)", run_palette,
                &Syntax::define_palette, Command::palette},
    CommandSpec{"compare", "Measure how far two pictures, animations or label images differ",
                run_compare, &Syntax::define_compare, Command::compare},
};

}  // namespace

// Only the command that is named gets its options: all of them would take a tenth of start-up.
void add_commands(CLI::App& app, Line& line) {
  const auto syntax = std::make_shared<Syntax>(line);
  for (const CommandSpec& spec : kCommands) {
    CLI::App* command = app.add_subcommand(spec.name, spec.summary);
    command->preparse_callback([&line, &spec, syntax, command](std::size_t) {
      line.arguments.command = spec.run;
      line.arguments.mode = spec.mode;
      std::invoke(spec.define, *syntax, *command);
      syntax->common_options(*command);
    });
  }
}

}  // namespace palettize::app
