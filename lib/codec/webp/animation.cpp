// Writes an animated WebP of lossless frames.

#include "codec/module.hpp"
#include "codec/webp/container.hpp"
#include "codec/webp/writer.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

constexpr int kFieldBits = 24;
constexpr int kAlignment = 2;

// libwebp takes longer than the parse, so it gets a turn at parsed labels only at the highest
// effort.
Bytes pack(const Patch& patch, bool /*has_first_table*/, const Packing& packing) {
  check_built_in(kWebp);
  Bytes chunk;
  if (packing.labels == Packing::Labels::parsed && packing.effort != Effort::max) {
    add_riff_chunk(chunk, {"VP8L", webp::write_labels(labels_of(patch.image),
                                                      patch.image.palette().colors(), packing)});
  } else {
    add_riff_chunk(chunk,
                   read_webp_chunks(kIndexedWebp.write(patch.image, {}, packing).image).back());
  }
  return chunk;
}

Bytes write_frame(const Patch& patch, ByteView packed, int ticks, std::size_t /*index*/) {
  const auto [area, replaces, is_cleared] = patch.place;
  Bytes fields;
  for (const int field :
       {area.x / kAlignment, area.y / kAlignment, area.width - 1, area.height - 1, ticks})
    append_little_endian(fields, field, kFieldBits);
  append_little_endian(
      fields, (replaces ? kWebpFrameReplaces : 0) | (is_cleared ? kWebpFrameIsCleared : 0), 8);
  append(fields, packed);
  Bytes frame;
  add_riff_chunk(frame, {"ANMF", fields});
  return frame;
}

AnimationFormat::Ends write_ends(const AnimationSummary& summary) {
  Bytes header = extended_webp_header(summary.size, true);
  header[0] |= kWebpAnimates;
  Bytes control;
  append_little_endian(control, 0);  // A transparent background.
  append_little_endian(control, std::min(summary.facts.plays, int{UINT16_MAX}), 16);
  std::vector<RiffChunk> chunks{{"VP8X", header}, {"ANIM", control}};
  Bytes tail;
  for (const RiffChunk& chunk : split_riff_chunks(summary.facts.other_blocks)) {
    chunks.insert(chunk.type == "ICCP" ? chunks.begin() + 1 : chunks.end(), chunk);
    if (chunk.type != "ICCP") add_riff_chunk(tail, chunk);
  }
  Bytes head = write_webp_chunks(chunks);
  constexpr std::size_t kBeforeBody = 8;
  const std::uint64_t body = head.size() - kBeforeBody + summary.frame_bytes;
  if (body >= UINT32_MAX - kBeforeBody) throw Error("a WebP holds at most 4 GiB");
  Bytes size;
  append_little_endian(size, body);
  std::ranges::copy(size, &head[kBeforeBody - size.size()]);
  head.resize(head.size() - tail.size());
  return {std::move(head), std::move(tail)};
}

}  // namespace

constexpr AnimationFormat kAnimatedWebp{.read_as = &kWebp,
                                        .timing = {1000, 11, (1 << kFieldBits) - 1},
                                        .has_table_per_frame = true,
                                        .can_replace = true,
                                        .packs_labels = true,
                                        .alignment = kAlignment,
                                        .pack = pack,
                                        .write_frame = write_frame,
                                        .write_ends = write_ends};

}  // namespace palettize
