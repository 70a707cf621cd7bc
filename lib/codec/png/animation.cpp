// Writes an APNG, whose frames all have the first one's table.

#include "codec/png/png.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

constexpr int kTicksPerSecond = 1000;

// FFmpeg 5 misplaces a frame that has an offset and fewer bits.
constexpr int kFrameDepth = 8;

Bytes pack(const Patch& patch, bool /*has_first_table*/, const Packing& packing) {
  const Bytes still = write_png(labels_of(patch.image),
                                {.color = PngColor::indexed,
                                 .palette = patch.image.palette().colors(),
                                 .min_depth = kFrameDepth},
                                deflate_level(packing));
  const PngChunks chunks(still);
  Bytes stream;
  for (const PngChunk& chunk : chunks.list) {
    if (chunk.type == "IDAT") append(stream, chunk.data);
  }
  return stream;
}

Bytes write_frame(const Patch& patch, ByteView packed, int ticks, std::size_t index) {
  const cv::Rect area = patch.place.area;
  const auto sequence = static_cast<int>(2 * index);
  Bytes control;
  for (const int field : {std::max(sequence - 1, 0), area.width, area.height, area.x, area.y})
    append_big_endian(control, field);
  append_big_endian(control, static_cast<std::uint32_t>(ticks) << 16U | kTicksPerSecond);
  control.push_back(patch.place.is_cleared ? 1 : 0);
  control.push_back(patch.place.replaces ? 0 : 1);
  Bytes frame;
  add_chunk(frame, "fcTL", control);
  Bytes data;
  data.reserve(sizeof sequence + packed.size());
  if (index > 0) append_big_endian(data, sequence);
  append(data, packed);
  add_chunk(frame, index == 0 ? "IDAT" : "fdAT", data);
  return frame;
}

AnimationFormat::Ends write_ends(const AnimationSummary& summary) {
  AnimationFormat::Ends ends{start_png({summary.size, kFrameDepth, PngColor::indexed}), {}};
  Bytes control;
  append_big_endian(control, static_cast<std::uint32_t>(summary.frames));
  append_big_endian(control, summary.facts.plays);
  add_chunk(ends.head, "acTL", control);
  append(ends.head, summary.facts.other_blocks);
  add_png_palette(ends.head, summary.first_table.colors());
  add_chunk(ends.tail, "IEND", {});
  return ends;
}

}  // namespace

constexpr AnimationFormat kAnimatedPng{.read_as = &kPng,
                                       .timing = {kTicksPerSecond, 11, UINT16_MAX},
                                       .has_table_per_frame = false,
                                       .can_replace = true,
                                       .packs_labels = false,
                                       .alignment = 1,
                                       .pack = pack,
                                       .write_frame = write_frame,
                                       .write_ends = write_ends};

}  // namespace palettize
