#include "base/parallel.hpp"
#include "codec/metadata/exif_copy.hpp"
#include "codec/metadata/xmp.hpp"
#include "codec/module.hpp"
#include "codec/webp/container.hpp"
#include "codec/webp/costs.hpp"
#include "codec/webp/writer.hpp"
#include "color/as_shown.hpp"
#include "image/colors.hpp"
#include "image/pixel_source.hpp"

namespace palettize {
namespace {

Bytes strip_webp(ByteView file) {
  std::vector<RiffChunk> kept;
  Bytes exif;
  for (const RiffChunk& chunk : read_webp_chunks(file)) {
    constexpr std::array<std::string_view, 7> kShown{"VP8X", "ICCP", "ANIM", "ANMF",
                                                     "ALPH", "VP8 ", "VP8L"};
    if (std::ranges::find(kShown, chunk.type) != kShown.end()) kept.push_back(chunk);
    if (chunk.type == "EXIF") exif = orientation_only(chunk.data);
  }
  if (!exif.empty()) kept.push_back({"EXIF", exif});
  return write_webp_chunks(kept);
}

Bytes with_metadata(Bytes file, cv::Size size, bool has_alpha, const Metadata& metadata) {
  const Bytes& exif = metadata.annotations.exif;
  const std::string xmp = xmp_with_text(metadata.annotations);
  if (xmp.empty() && exif.empty() && metadata.icc_profile.empty()) return file;
  const Bytes header = extended_webp_header(size, has_alpha);
  std::vector<RiffChunk> chunks{{"VP8X", header}};
  if (!metadata.icc_profile.empty()) chunks.push_back({"ICCP", metadata.icc_profile});
  std::ranges::copy(read_webp_chunks(file), std::back_inserter(chunks));
  if (!exif.empty()) chunks.push_back({"EXIF", exif});
  if (!xmp.empty()) chunks.push_back({"XMP ", as_bytes(xmp)});
  return write_webp_chunks(chunks);
}

// libwebp's wider window and its predictors win on many graphics and on exact greys.
struct EncoderCandidates {
  std::span<const Color> palette;
  const Packing& packing;

  [[nodiscard]] Bytes own(const cv::Mat& labels) const {
    return write_webp_chunks(
        std::array{RiffChunk{"VP8L", webp::write_labels(labels, palette, packing)}});
  }
  [[nodiscard]] Bytes libwebp(const cv::Mat& labels) const {
    return load_module(kWebp).write_indexed(labels, palette, packing.effort);
  }
  [[nodiscard]] std::array<Bytes, 2> both(const cv::Mat& labels) const {
    constexpr std::size_t kLeastShared = 1 << 15;
    if (labels.total() < kLeastShared) return {libwebp(labels), own(labels)};
    std::array<Bytes, 2> files;
    side_by_side([&] { files[0] = libwebp(labels); }, [&] { files[1] = own(labels); });
    return files;
  }
};

// Where speed counts, a few bands of rows choose between them.
Bytes smaller_webp(const cv::Mat& labels, const EncoderCandidates& candidates) {
  constexpr int kBandRows = 16;
  constexpr int kBands = 4;
  constexpr int kLeastOneIn = 4;
  if (!webp::is_quick(candidates.packing) || labels.rows < kLeastOneIn * kBands * kBandRows)
    return std::ranges::min(candidates.both(labels), {}, &Bytes::size);
  cv::Mat sample;
  for (int band = 0; band < kBands; ++band) {
    const int top = labels.rows * (2 * band + 1) / (2 * kBands);
    sample.push_back(labels.rowRange(top, top + kBandRows));
  }
  const auto [theirs, ours] = candidates.both(sample);
  // Our many codes weigh more on so few rows than on the whole.
  constexpr std::size_t kHandicapOneIn = 20;
  return ours.size() < theirs.size() + theirs.size() / kHandicapOneIn ? candidates.own(labels)
                                                                      : candidates.libwebp(labels);
}

Encoded write_webp(const IndexedImage& image, const Metadata& metadata, const Packing& packing) {
  Bytes file = smaller_webp(labels_of(image), {image.palette().colors(), packing});
  return {with_metadata(std::move(file), image.size(), image.palette().has_alpha(), metadata), {}};
}

Bytes write_lossless(RawImage raw, Effort effort) {
  const Image image = as_shown(std::move(raw), {.force_srgb = true, .gamut = Gamut::own});
  if (image.losses.any())
    throw Error("a WebP has 8 bits per sample, too few for this picture; a PNG can hold it");
  return with_metadata(load_module(kWebp).write_lossless(image.pixels, effort), image.pixels.size(),
                       PixelSource(image.pixels).has_alpha(), image.metadata);
}

Bytes write_picture(const IndexedImage& image, const Metadata& /*metadata*/) {
  if (image.palette().size() <= kByteLabels)
    return write_webp(image, {}, {.effort = Effort::max}).image;
  return load_module(kAnyOfOpenCv).write_picture(reconstruct(image), ".webp");
}

}  // namespace

constexpr FileFormat kWebp{
    .name = "WebP",
    .build_name = "webp",
    .extensions = ".webp",
    .recognises =
        [](std::string_view head) { return head.starts_with("RIFF") && has_at(head, 8, "WEBP"); },
    .probe = probe_in_module<kWebp>,
    .read = read_in_module<kWebp>,
    .strip_metadata = strip_webp,
    .is_animation = is_animated_webp,
    .open_frames = open_animated_webp,
    .picture_alpha = AlphaSupport::soft,
    .write_picture = write_picture,
};

constexpr IndexedFormat kIndexedWebp{
    .info = {.name = "an indexed WebP",
             .extension = ".webp",
             .max_colors = kByteLabels,
             .holds_annotations = true},
    .holds_profile = true,
    .exposes_indices = false,
    .tokens = &kWebpCosts,
    .packs_labels = true,
    .write = write_webp,
    .write_lossless = write_lossless,
    .animation = &kAnimatedWebp,
};

}  // namespace palettize
