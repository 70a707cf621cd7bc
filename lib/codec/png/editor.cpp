#include "codec/png/editor.hpp"

#include <functional>
#include <opencv2/core.hpp>

#include "codec/png/filter_search.hpp"
#include "codec/png/forms.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

void add_all(Bytes& file, const PngChunks& chunks, std::initializer_list<std::string_view> types) {
  for (const PngChunk& chunk : chunks.stored) {
    if (chunk.is_one_of(types)) append(file, chunk.stored);
  }
}

// The header of `fresh`, and then the chunks of `original`, each through `copy`. `add_pixels`
// stands in for the IDAT chunks.
Bytes splice(const PngChunks& original, const PngChunks& fresh,
             const std::function<void(Bytes&, const PngChunk&)>& copy,
             const std::function<void(Bytes&)>& add_pixels) {
  Bytes file(kPngSignature.begin(), kPngSignature.end());
  add_all(file, fresh, {"IHDR"});
  bool has_pixels = false;
  for (const PngChunk& chunk : original.stored) {
    if (chunk.type == "IDAT" && !std::exchange(has_pixels, true)) add_pixels(file);
    // Apple's iDOT holds only offsets into the old pixel data.
    if (!chunk.is_one_of({"IHDR", "IDAT", "iDOT"})) copy(file, chunk);
  }
  add_chunk(file, "IEND", {});
  append(file, original.trailer);
  return file;
}

std::uint8_t nearest_entry(std::span<const Color> table, Color wanted) {
  const auto gap = [&](Color entry) {
    const cv::Vec3i step(entry.b - wanted.b, entry.g - wanted.g, entry.r - wanted.r);
    return step.dot(step);
  };
  return static_cast<std::uint8_t>(std::ranges::min_element(table, {}, gap) - table.begin());
}

}  // namespace

PngEditor::PngEditor(ByteView file, const DecodeOptions& options)
    : chunks_(file), header_(read_png_header(chunks_, {file, options})) {}

std::optional<std::string> PngEditor::chunk_tied_to_pixels() const {
  const auto found = std::ranges::find_if(chunks_.stored, [](const PngChunk& chunk) {
    return (chunk.is_critical() || !chunk.is_safe_to_copy()) &&
           !chunk.is_one_of({"IHDR", "PLTE", "IDAT", "tRNS", "gAMA",
                             "cHRM", "sRGB", "iCCP", "cICP", "mDCV",
                             "cLLI", "sBIT", "bKGD", "hIST", "sPLT",
                             "tIME", "sCAL", "sTER", "iDOT", kSharedPaletteChunk});
  });
  return found == chunks_.stored.end() ? std::nullopt : std::optional(found->type);
}

std::optional<Color> PngEditor::background() const {
  const ByteView data = chunks_.find("bKGD").value_or(ByteView());
  if (header_.color == PngColor::indexed) {
    const ByteView table = chunks_.find("PLTE").value_or(ByteView());
    if (data.size() != 1 || data[0] >= table.size() / 3) return std::nullopt;
    const ByteView rgb = table.subspan(std::size_t{3} * data[0]);
    return Color{rgb[2], rgb[1], rgb[0]};
  }
  // Each sample takes two bytes, at any depth.
  const bool grey = header_.channels() <= 2;
  if (data.size() != (grey ? 2U : 6U)) return std::nullopt;
  if (!grey) return Color{data[5], data[3], data[1]};
  const auto level = cv::saturate_cast<std::uint8_t>(data[1] * 255 / ((1 << header_.depth) - 1));
  return Color{level, level, level};
}

Bytes PngEditor::significant_bits_of_table(ByteView bits) const {
  if (bits.size() >= 3) return {bits[0], bits[1], bits[2]};
  const auto grey = static_cast<std::uint8_t>(bits.empty() ? header_.depth : bits[0]);
  return {grey, grey, grey};
}

PngForm PngEditor::own_form() const {
  std::vector<ByteView> data;
  for (const PngChunk& chunk : chunks_.list) {
    if (chunk.type == "IDAT") data.push_back(chunk.data);
  }
  if (data.empty()) fail_damaged("it has no pixel data");
  PngForm form{header_, decode_png_samples(header_, data, chunks_.whole)};
  if (header_.color == PngColor::indexed) {
    if (!chunks_.find("PLTE")) fail_damaged("its palette is missing");
    // An index past the table's end is kept like any other.
    const auto used = static_cast<std::size_t>(cv::norm(form.samples, cv::NORM_INF)) + 1;
    form.header.depth =
        index_depth(std::max(used, chunks_.find("PLTE").value_or(ByteView()).size() / 3));
  }
  return form;
}

Bytes PngEditor::with_pixels_of(const Bytes& packed,
                                std::initializer_list<std::string_view> replaced) const {
  const PngChunks fresh(packed);
  const auto copy = [&](Bytes& file, const PngChunk& chunk) {
    if (!chunk.is_one_of(replaced)) append(file, chunk.stored);
  };
  return splice(chunks_, fresh, copy,
                [&](Bytes& file) { add_all(file, fresh, {"PLTE", "tRNS", "IDAT"}); });
}

Bytes PngEditor::repacked(int level) const {
  return with_pixels_of(write_png_form(own_form(), level), {});
}

Bytes PngEditor::smallest(Effort effort) const {
  const PngForm own = own_form();
  // These are in terms of the colour type and the depth.
  if (chunks_.find("PLTE") || chunks_.find("bKGD") || chunks_.find("sBIT"))
    return with_pixels_of(write_smallest_png({&own, 1}, effort), {});
  const auto forms = lean_forms(expand_png_samples(own.samples, header_, chunks_),
                                chunks_.find("iCCP").has_value());
  return with_pixels_of(write_smallest_png(forms, effort), {"tRNS"});
}

Bytes PngEditor::with_picture(const IndexedImage& image, ByteView shared_mark,
                              const Packing& packing) const {
  const auto table = image.palette().colors();
  const Bytes packed = write_png(
      labels_of(image),
      {.color = PngColor::indexed, .palette = table, .may_widen_labels = packing.may_widen_labels},
      deflate_level(packing));
  const PngChunks fresh(packed);
  const auto copy = [&](Bytes& file, const PngChunk& chunk) {
    if (chunk.type == "sBIT") {
      add_chunk(file, chunk.type, significant_bits_of_table(chunk.data));
    } else if (!chunk.is_one_of({"PLTE", "tRNS", "bKGD", "hIST", kSharedPaletteChunk})) {
      append(file, chunk.stored);
    }
  };
  return splice(chunks_, fresh, copy, [&](Bytes& file) {
    add_all(file, fresh, {"PLTE", "tRNS"});
    if (const auto color = background())
      add_chunk(file, "bKGD", std::array{nearest_entry(table, *color)});
    if (!shared_mark.empty()) add_chunk(file, kSharedPaletteChunk, shared_mark);
    add_all(file, fresh, {"IDAT"});
  });
}

}  // namespace palettize
