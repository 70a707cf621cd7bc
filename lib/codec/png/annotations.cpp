#include "codec/png/annotations.hpp"

#include "codec/metadata/annotations.hpp"
#include "codec/png/png.hpp"

namespace palettize {
namespace {

constexpr std::string_view kXmpKeyword = "XML:com.adobe.xmp";

// The keyword and UTF-8 text of a tEXt, zTXt or iTXt chunk (11.3.3).
std::optional<TextField> read_text(const PngChunk& chunk) {
  if (!chunk.is_one_of({"tEXt", "zTXt", "iTXt"})) return std::nullopt;
  std::string_view rest = as_text(chunk.data);
  const auto take = [&](std::size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  };
  const auto take_string = [&] {
    const std::string_view taken = take(rest.find('\0'));
    take(1);
    return taken;
  };
  const std::string_view keyword = take_string();
  const bool international = chunk.type == "iTXt";
  const bool compressed = international ? !take(1).starts_with('\0') : chunk.type == "zTXt";
  if (chunk.type != "tEXt") take(1);
  for (int skipped = 0; international && skipped < 2; ++skipped) take_string();
  const std::string text(compressed ? as_text(inflate_metadata(as_bytes(rest))) : rest);
  return TextField{as_utf8(keyword), as_utf8(text)};
}

}  // namespace

void read_png_annotations(ByteView file, Annotations& annotations) {
  for (const PngChunk& chunk : PngChunks(file).stored) {
    const std::string_view keyword = as_text(chunk.data).substr(0, as_text(chunk.data).find('\0'));
    const auto text = keyword == kXmpKeyword ? read_text(chunk) : std::nullopt;
    // A pair's record would make the picture pass for labels, and a profile no longer applies.
    const bool outdated = keyword == "palettize" || keyword.starts_with("Raw profile type ic") ||
                          chunk.is_one_of({"eXIf", "pHYs"});
    if (text) {
      annotations.xmp = text->text;
    } else if (!outdated && !chunk.is_critical() &&
               (chunk.is_safe_to_copy() || chunk.type == "tIME")) {
      append(annotations.png_chunks, chunk.stored);
    }
  }
}

void add_png_text(Bytes& chunks, std::string_view keyword, std::string_view text) {
  text = text.substr(0, text.find('\0'));
  if (text.empty()) return;
  // After the keyword: not compressed, no method, no language and no translated keyword.
  const std::string start = std::string(keyword) + std::string(5, '\0');
  add_chunk(chunks, "iTXt", as_bytes(start + as_utf8(text)));
}

void write_png_annotations(Bytes& chunks, const Annotations& annotations) {
  if (!annotations.exif.empty()) add_chunk(chunks, "eXIf", annotations.exif);
  add_png_text(chunks, kXmpKeyword, annotations.xmp);
  append(chunks, annotations.png_chunks);
}

std::vector<TextField> read_png_text(ByteView chunks) {
  Bytes file(kPngSignature.begin(), kPngSignature.end());
  append(file, chunks);
  std::vector<TextField> fields;
  std::size_t size = 0;
  for (const PngChunk& chunk : PngChunks(file).stored) {
    auto field = read_text(chunk);
    if (!field) continue;
    size += field->text.size();
    if (size > kMaxMetadataBytes) fail_metadata_limit();
    fields.push_back(std::move(*field));
  }
  return fields;
}

}  // namespace palettize
