#include "codec/palette/adobe.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>

#include "base/byte_reader.hpp"
#include "base/format_text.hpp"
#include "base/text.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

constexpr std::size_t kActTable = 3 * kByteLabels;
constexpr std::uint32_t kNoIndex = 0xFFFF;

constexpr std::string_view kAseSignature = "ASEF";
constexpr std::uint16_t kColorBlock = 1;

void append_word(Bytes& out, std::size_t value) {
  out.push_back(static_cast<std::uint8_t>(value >> 8U));
  out.push_back(static_cast<std::uint8_t>(value));
}

std::string read_name(ByteReader& block) {
  std::u16string name(block.u16(), 0);
  for (char16_t& unit : name) unit = block.u16();
  name.resize(std::min(name.find(u'\0'), name.size()));
  try {
    return std::filesystem::path(name).string();
  } catch (const std::filesystem::filesystem_error&) {
    fail_damaged("a colour's name is not UTF-16");
  }
}

Color read_color(ByteReader& block, std::size_t number) {
  const auto level = [&] {
    const auto value = std::bit_cast<float>(block.u32());
    if (!std::isfinite(value)) fail_damaged("a colour is not a number");
    return static_cast<std::uint8_t>(std::lround(255 * std::clamp(value, 0.0F, 1.0F)));
  };
  const std::string model = lowercase(trim(as_text(block.take(4))));
  if (model != "rgb" && model != "gray")
    throw Error(format_text("colour {} is {}; export the swatches as RGB", number,
                            model == "cmyk"  ? "CMYK"
                            : model == "lab" ? "Lab"
                                             : "of no known model"));
  const std::uint8_t first = level();
  if (model == "gray") return {first, first, first};
  const std::uint8_t green = level();
  return {level(), green, first};
}

}  // namespace

Swatches read_act(ByteView file) {
  if (file.size() != kActTable && file.size() != kActTable + 4)
    throw Error(format_text("an .act file has 768 or 772 bytes, not {}", file.size()));
  ByteReader tail(file.subspan(kActTable), Endian::big);
  const bool has_tail = !tail.rest().empty();
  const std::size_t count = has_tail ? tail.u16() : kByteLabels;
  const std::size_t invisible = has_tail ? tail.u16() : kNoIndex;
  Swatches found;
  for (std::size_t i = 0; i < std::min(count, kByteLabels); ++i)
    found.colors.push_back({file[3 * i + 2], file[3 * i + 1], file[3 * i]});
  if (invisible < found.colors.size()) found.colors[invisible].a = 0;
  return found;
}

Bytes write_act(const Palette& palette) {
  const auto colors = palette.colors();
  if (colors.size() > kByteLabels || std::ranges::any_of(colors, is_translucent) ||
      std::ranges::count(colors, 0, &Color::a) > 1)
    throw Error("an .act file holds up to 256 colours, and no alpha but one transparent entry");
  Bytes file(kActTable);
  std::size_t invisible = kNoIndex;
  for (std::size_t i = 0; i < colors.size(); ++i) {
    file[3 * i] = colors[i].r;
    file[3 * i + 1] = colors[i].g;
    file[3 * i + 2] = colors[i].b;
    if (colors[i].a == 0) invisible = i;
  }
  append_word(file, colors.size());
  append_word(file, invisible);
  return file;
}

bool is_ase(ByteView file) { return as_text(file).starts_with(kAseSignature); }

Swatches read_ase(ByteView file) {
  ByteReader reader(file, Endian::big);
  reader.seek(kAseSignature.size() + 4);  // And the version.
  Swatches found;
  for (std::uint32_t left = reader.u32(); left > 0; --left) {
    const std::uint16_t type = reader.u16();
    ByteReader block(reader.take(reader.u32()), Endian::big);
    if (type != kColorBlock) continue;
    const std::string name = read_name(block);
    found.colors.push_back(read_color(block, found.colors.size() + 1));
    found.name_last(name);
  }
  return found;
}

Bytes write_ase(const Palette& palette, std::span<const std::string> names) {
  constexpr std::uint32_t kVersion = 0x10000;
  constexpr std::size_t kProcessColor = 2;
  constexpr std::size_t kLongestName = 0xFFFE;
  Bytes file(kAseSignature.begin(), kAseSignature.end());
  append_big_endian(file, kVersion);
  append_big_endian(file, static_cast<std::uint32_t>(palette.size()));
  for (std::size_t i = 0; i < palette.size(); ++i) {
    const std::u16string name = std::filesystem::path(names[i]).u16string().substr(0, kLongestName);
    Bytes block;
    append_word(block, name.size() + 1);
    for (const char16_t unit : name) append_word(block, unit);
    append_word(block, 0);
    append(block, as_bytes("RGB "));
    for (const std::uint8_t level : {palette[i].r, palette[i].g, palette[i].b})
      append_big_endian(block, std::bit_cast<std::uint32_t>(static_cast<float>(level) / 255));
    append_word(block, kProcessColor);
    append_word(file, kColorBlock);
    append_big_endian(file, static_cast<std::uint32_t>(block.size()));
    append(file, block);
  }
  return file;
}

}  // namespace palettize
