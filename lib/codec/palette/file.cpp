#include <cmath>
#include <nlohmann/json.hpp>

#include "base/format_text.hpp"
#include "base/text.hpp"
#include "codec/format.hpp"
#include "codec/pair/npy.hpp"
#include "codec/palette/adobe.hpp"
#include "codec/palette/text.hpp"
#include "color/as_shown.hpp"
#include "image/color_set.hpp"
#include "image/pixel_source.hpp"
#include "internal/files.hpp"
#include "internal/formats.hpp"
#include "palettize/codec.hpp"

namespace palettize {
namespace {

std::vector<std::uint8_t> even_levels(int count) {
  std::vector<std::uint8_t> levels(count);
  for (int i = 0; i < count; ++i) levels[i] = static_cast<std::uint8_t>(i * 255 / (count - 1));
  return levels;
}

std::vector<Color> built_in(std::string_view name) {
  std::vector<Color> colors;
  if (name == "web") {
    const auto levels = even_levels(6);
    for (const std::uint8_t r : levels) {
      for (const std::uint8_t g : levels) {
        for (const std::uint8_t b : levels) colors.push_back({b, g, r});
      }
    }
  } else if (name == "bw" || name == "gray4" || name == "gray16") {
    for (const std::uint8_t v : even_levels(name == "bw" ? 2 : name == "gray4" ? 4 : 16))
      colors.push_back({v, v, v});
  }
  return colors;
}

RawImage read_any_still(ByteView file, const DecodeOptions& decode) {
  try {
    return read_raw({file, {decode.max_pixels}});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::several_frames || !decode.frame) throw;
    return read_raw({file, {decode.max_pixels, decode.frame}});
  }
}

// An indexed image's own table, or else the colours in the order in which they first appear.
std::vector<Color> image_colors(ByteView file, const DecodeOptions& decode) {
  RawImage raw = read_any_still(file, decode);
  const bool indexed = raw.model == ColorModel::indexed;
  if (indexed) {
    raw.pixels =
        cv::Mat(1, static_cast<int>(raw.palette.size()), CV_8UC4, raw.palette.data()).clone();
    raw.model = ColorModel::bgr;
    raw.orientation = 1;
  }
  const PixelSource source(as_shown(std::move(raw), {.force_srgb = true}).pixels);
  std::vector<Color> row = source.row_buffer();
  std::vector<Color> colors;
  ColorSet seen;
  for (int y = 0; y < source.height() && colors.size() <= Palette::kMaxSize; ++y) {
    source.read(y, row.data());
    for (const Color color : std::span(row).first(source.width())) {
      if (seen.insert(color) || indexed) colors.push_back(color);
    }
  }
  return colors;
}

// Older palettes name their colours in other encodings, and a name must stay on its line.
std::string as_plain_utf8(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' '; }, ' ');
  using Json = nlohmann::ordered_json;
  return Json::parse(Json(name).dump(-1, ' ', false, Json::error_handler_t::replace))
      .get<std::string>();
}

Swatches read_swatches(const std::filesystem::path& name, ChannelOrder order,
                       const DecodeOptions& decode) {
  const std::string& text = name.native();
  Swatches found{built_in(text)};
  if (!found.colors.empty()) return found;
  if (std::error_code ignored; name != "-" && !std::filesystem::exists(name, ignored)) {
    if (text.find_first_of("#,") == std::string::npos || text.contains('.'))
      throw Error("no such file, and not one of bw, gray4, gray16 or web");
    for (const std::string_view word : split(text, ", ")) {
      if (word.size() <= 4 && word.find_first_not_of("0123456789") == std::string_view::npos)
        throw UsageError(format_text("'{}' could be a level or a colour; write '#rrggbb'", word));
      found.colors.push_back(parse_color(word));
    }
    return found;
  }
  const Bytes file = read_file(name);
  if (extension_of(name) == ".css")
    throw Error("CSS cannot be read as a palette; use .hex, .gpl or .json");
  if (extension_of(name) == ".act") return read_act(file);
  if (is_ase(file)) return read_ase(file);
  if (is_npy(file)) {
    const Palette palette = Palette::from_codebook(read_npy_codebook(file), order);
    return {{palette.colors().begin(), palette.colors().end()}};
  }
  return image_format(file).empty() ? parse_palette_text(as_text(file))
                                    : Swatches{image_colors(file, decode)};
}

std::string to_jasc(const Palette& palette) {
  std::string text = format_text("JASC-PAL\r\n0100\r\n{}\r\n", palette.size());
  for (const Color c : palette.colors()) text += format_text("{} {} {}\r\n", c.r, c.g, c.b);
  return text;
}

std::string to_paint_net(const Palette& palette) {
  std::string text = "; paint.net Palette File\r\n";
  for (const Color c : palette.colors())
    text += format_text("{:02X}{:02X}{:02X}{:02X}\r\n", c.a, c.r, c.g, c.b);
  return text;
}

std::vector<std::string> names_or_hex(const Palette& palette, std::span<const std::string> names) {
  std::vector<std::string> all(palette.size());
  for (std::size_t i = 0; i < all.size(); ++i)
    all[i] =
        names.empty() || names[i].empty() ? to_hex(palette[i]).substr(1) : as_plain_utf8(names[i]);
  return all;
}

std::string to_gpl(const Palette& palette, std::span<const std::string> names) {
  // The Channels line is Aseprite's extension.
  std::string text =
      palette.has_alpha() ? "GIMP Palette\nChannels: RGBA\n#\n" : "GIMP Palette\n#\n";
  for (std::size_t i = 0; i < palette.size(); ++i) {
    const Color c = palette[i];
    text += format_text("{:3} {:3} {:3}{}\t{}\n", c.r, c.g, c.b,
                        palette.has_alpha() ? format_text(" {:3}", c.a) : "", names[i]);
  }
  return text;
}

std::string to_json(const Palette& palette, std::span<const double> shares,
                    std::span<const std::string> names) {
  auto colors = nlohmann::ordered_json::array();
  for (std::size_t i = 0; i < palette.size(); ++i) {
    const Color c = palette[i];
    colors.push_back({{"hex", to_hex(c)}, {"rgb", {c.r, c.g, c.b}}, {"alpha", c.a}});
    if (!shares.empty()) colors.back()["share"] = shares[i];
    if (!names.empty() && !names[i].empty()) colors.back()["name"] = as_plain_utf8(names[i]);
  }
  return nlohmann::ordered_json{{"colors", colors}}.dump() + '\n';
}

std::string to_css(const Palette& palette, std::span<const double> shares) {
  std::string text = ":root {\n";
  for (std::size_t i = 0; i < palette.size(); ++i) {
    text += format_text("  --color-{}: {};{}\n", i + 1, to_hex(palette[i]),
                        shares.empty() ? "" : format_text(" /* {:.1f}% */", 100 * shares[i]));
  }
  return text + "}\n";
}

std::string to_hex_list(const Palette& palette) {
  std::string text;
  for (const Color color : palette.colors()) text += to_hex(color).substr(1) + '\n';
  return text;
}

// Squares in reading order; the last colour fills up the last row.
Bytes to_swatches(const Palette& palette) {
  const int count = static_cast<int>(palette.size());
  const bool indexed = palette.size() <= kByteLabels;
  const int side = indexed ? 32 : 4;
  const int columns = std::min(count, indexed ? 16 : 256);
  const cv::Mat labels(divide_up(count, columns) * side, columns * side, CV_32SC1,
                       cv::Scalar(count - 1));
  for (int i = 0; i < count; ++i)
    labels(cv::Rect(i % columns * side, i / columns * side, side, side)).setTo(i);
  const IndexedImage image(palette, labels);
  return indexed ? write_indexed(kIndexedPng, image, {}, {}).image : kPng.write_picture(image, {});
}

}  // namespace

NamedPalette load_named_palette(const std::filesystem::path& name, ChannelOrder order,
                                const DecodeOptions& decode) {
  return naming(name, [&] {
    Swatches found = read_swatches(name, order, decode);
    if (found.colors.empty()) throw Error("the palette has no colours");
    if (found.colors.size() > Palette::kMaxSize)
      throw Error(format_text("it has more than {} colours", Palette::kMaxSize));
    for (std::string& each : found.names) {
      if (!each.empty()) each = as_plain_utf8(each);
    }
    found.names.resize(found.colors.size());
    return NamedPalette{Palette(std::move(found.colors)), std::move(found.names)};
  });
}

Palette load_palette(const std::filesystem::path& name, ChannelOrder order,
                     const DecodeOptions& decode) {
  return load_named_palette(name, order, decode).palette;
}

void check_palette_format(std::string_view extension) {
  constexpr std::array kExtensions{".npy", ".gpl", ".hex", ".json", ".css",
                                   ".png", ".pal", ".act", ".ase",  ".txt"};
  if (std::ranges::count(kExtensions, lowercase(extension)) == 0)
    throw UsageError(
        format_text("a palette file's name ends in one of {}", join_values(kExtensions, ", ")));
}

Bytes encode_palette(const Palette& palette, std::span<const double> shares,
                     std::string_view extension, ChannelOrder order,
                     std::span<const std::string> names) {
  if ((!shares.empty() && shares.size() != palette.size()) ||
      (!names.empty() && names.size() != palette.size()))
    throw UsageError("a palette needs one share and one name per entry, or none");
  check_palette_format(extension);
  const std::string format = lowercase(extension);
  if (palette.has_alpha() && (format == ".pal" || format == ".ase"))
    throw Error(format_text("{} holds no alpha; .gpl, .hex and .txt do", format));
  const auto bytes = [](const std::string& text) { return Bytes(text.begin(), text.end()); };
  if (format == ".npy") return write_npy(palette.codebook(order));
  if (format == ".png") return to_swatches(palette);
  if (format == ".act") return write_act(palette);
  if (format == ".ase") return write_ase(palette, names_or_hex(palette, names));
  if (format == ".gpl") return bytes(to_gpl(palette, names_or_hex(palette, names)));
  if (format == ".pal") return bytes(to_jasc(palette));
  if (format == ".txt") return bytes(to_paint_net(palette));
  if (format == ".json") return bytes(to_json(palette, shares, names));
  return bytes(format == ".hex" ? to_hex_list(palette) : to_css(palette, shares));
}

}  // namespace palettize
