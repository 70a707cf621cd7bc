#include "codec/gif/writer.hpp"

#include <algorithm>
#include <bit>

#include "base/byte_reader.hpp"
#include "codec/format.hpp"
#include "codec/lz/prefix_code.hpp"
#include "image/lzw_dictionary.hpp"

namespace palettize {
namespace {

using Indices = std::array<std::uint8_t, kByteLabels>;

// Codes that start just after a clear code, and end with one or with the end code.
lz::BitWriter code_strip(const cv::Mat& labels, const Indices& indices, int label_bits, bool last) {
  const int clear = 1 << label_bits;
  const int shift = LzwDictionary::kFirstString - (clear + 2);
  lz::BitWriter out;
  // A reader learns each string one code late, and widens its codes once they could not name it.
  const auto width_before = [&](int next) {
    return std::min(static_cast<int>(std::bit_width(static_cast<unsigned>(next - shift - 1))), 12);
  };
  const auto put = [&](int string, int next) {
    out.put(string < LzwDictionary::kFirstString ? string : string - shift, width_before(next));
  };
  LzwDictionary dictionary;
  for (int y = 0; y < labels.rows; ++y) {
    for (const std::uint8_t label : std::span(labels.ptr(y), labels.cols)) {
      const int next = dictionary.next();
      const int closed = dictionary.add(indices[label]);
      if (closed == LzwDictionary::kNone) continue;
      put(closed, next);
      if (next == LzwDictionary::kEnd) out.put(clear, width_before(next + 1));
    }
  }
  put(dictionary.open(), dictionary.next());
  out.put(last ? clear + 1 : clear, width_before(dictionary.next() + 1));
  return out;
}

void add_pixels(Bytes& file, const cv::Mat& labels, const Indices& indices, int label_bits) {
  const Bands bands = LzwDictionary::strips(labels.size());
  std::vector<lz::BitWriter> strips(bands.count());
  parallel_for(strips.size(), [&](std::size_t i) {
    strips[i] = code_strip(labels.rowRange(bands.begin(i), bands.end(i)), indices, label_bits,
                           i + 1 == strips.size());
  });
  lz::BitWriter joined;
  joined.put(1U << label_bits, label_bits + 1);
  for (lz::BitWriter& strip : strips) joined.append(std::exchange(strip, {}));

  constexpr std::size_t kLongestBlock = 255;
  const Bytes codes = joined.finish();
  file.push_back(static_cast<std::uint8_t>(label_bits));
  for (std::size_t at = 0; at < codes.size(); at += kLongestBlock) {
    const ByteView block = ByteView(codes).subspan(at, std::min(kLongestBlock, codes.size() - at));
    file.push_back(static_cast<std::uint8_t>(block.size()));
    append(file, block);
  }
  file.push_back(0);
}

void add_pair(Bytes& file, int first, int second) {
  for (const int number : {first, second}) append_little_endian(file, number, 16);
}

int table_bits(const Palette& palette) {
  return std::max(static_cast<int>(std::bit_width(palette.size() - 1)), 1);
}

// The flags that announce a table.
std::uint8_t flags_for(const Palette& palette) {
  return static_cast<std::uint8_t>(0x80 | (table_bits(palette) - 1));
}

void add_table(Bytes& file, const Palette& palette) {
  for (std::size_t i = 0; i < std::size_t{1} << table_bits(palette); ++i) {
    const Color color = i < palette.size() ? palette[i] : Color{};
    append(file, std::array{color.r, color.g, color.b});
  }
}

// GIF has one transparent index, which stands in for any others.
std::optional<std::uint8_t> invisible_in(const Palette& palette) {
  const auto found = std::ranges::find(palette.colors(), 0, &Color::a);
  if (found == palette.colors().end()) return std::nullopt;
  return static_cast<std::uint8_t>(found - palette.colors().begin());
}

Bytes pack(const Patch& patch, bool has_first_table, const Packing& /*packing*/) {
  const Palette& palette = patch.image.palette();
  const cv::Rect area = patch.place.area;
  if (std::max(area.width, area.height) > UINT16_MAX)
    throw Error("a GIF's sides are at most 65535 pixels");
  if (std::ranges::any_of(palette.colors(), is_translucent))
    throw Error("GIF cannot hold partly transparent colours");
  Indices indices{};
  for (std::size_t i = 0; i < palette.size(); ++i)
    indices[i] = palette[i].a == 0 ? *invisible_in(palette) : static_cast<std::uint8_t>(i);

  Bytes block;
  block.push_back(',');
  add_pair(block, area.x, area.y);
  add_pair(block, area.width, area.height);
  block.push_back(has_first_table ? 0 : flags_for(palette));
  if (!has_first_table) add_table(block, palette);
  add_pixels(block, labels_of(patch.image), indices, std::max(table_bits(palette), 2));
  return block;
}

Bytes write_frame(const Patch& patch, ByteView packed, int ticks, std::size_t /*index*/) {
  const auto invisible = invisible_in(patch.image.palette());
  Bytes frame;
  if (invisible || ticks > 0) {
    const int disposal = patch.place.is_cleared ? 2 : 1;
    for (const int byte : {int{'!'}, 0xF9, 4, disposal << 2 | (invisible ? 1 : 0), ticks,
                           ticks >> 8, int{invisible.value_or(0)}, 0})
      frame.push_back(static_cast<std::uint8_t>(byte));
  }
  append(frame, packed);
  return frame;
}

AnimationFormat::Ends write_ends(const AnimationSummary& summary) {
  constexpr std::uint8_t kEightBitColors = 0x70;
  const ByteView signature = as_bytes("GIF89a");
  Bytes head(signature.begin(), signature.end());
  add_pair(head, summary.size.width, summary.size.height);
  head.push_back(flags_for(summary.first_table) | kEightBitColors);
  head.push_back(invisible_in(summary.first_table).value_or(0));  // The background.
  head.push_back(0);
  add_table(head, summary.first_table);
  if (const int plays = summary.facts.plays; plays != 1) {
    append(head, as_bytes("!\xFF\vNETSCAPE2.0\3\1"));
    append_little_endian(head, std::clamp(plays - 1, 0, int{UINT16_MAX}), 16);
    head.push_back(0);
  }
  append(head, summary.facts.other_blocks);
  return {std::move(head), {';'}};
}

}  // namespace

constexpr AnimationFormat kAnimatedGif{.read_as = &kGif,
                                       .timing = {100, 2, UINT16_MAX},
                                       .has_table_per_frame = true,
                                       .can_replace = false,
                                       .alignment = 1,
                                       .pack = pack,
                                       .write_frame = write_frame,
                                       .write_ends = write_ends};

Bytes write_gif(const IndexedImage& image) {
  const Patch whole{{cv::Rect({}, image.size())}, image};
  auto [file, tail] = write_ends({image.size(), image.palette(), 1, 0, {.plays = 1}});
  append(file, write_frame(whole, pack(whole, true, {}), 0, 0));
  append(file, tail);
  return std::move(file);
}

}  // namespace palettize
