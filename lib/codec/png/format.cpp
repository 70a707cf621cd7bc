#include <opencv2/core.hpp>

#include "base/effort.hpp"
#include "codec/lz/deflate_costs.hpp"
#include "codec/metadata/exif_copy.hpp"
#include "codec/png/annotations.hpp"
#include "codec/png/deflate.hpp"
#include "codec/png/editor.hpp"
#include "codec/png/filter_search.hpp"
#include "codec/png/forms.hpp"
#include "color/as_shown.hpp"
#include "color/profile.hpp"
#include "image/colors.hpp"

namespace palettize {
namespace {

cv::Size probe_png(const DecodeRequest& request) {
  constexpr std::size_t kThroughHeader = 33;
  const PngChunks start(request.data.first(std::min(kThroughHeader, request.data.size())));
  return read_png_header(start, request).size;
}

Bytes strip_png(ByteView file) {
  const PngChunks chunks(file);
  if (!chunks.whole) return {file.begin(), file.end()};
  Bytes stripped(kPngSignature.begin(), kPngSignature.end());
  for (const PngChunk& chunk : chunks.list) {
    if (chunk.type == "eXIf") {
      if (const Bytes exif = orientation_only(chunk.data); !exif.empty())
        add_chunk(stripped, chunk.type, exif);
    } else if (chunk.is_critical() ||
               chunk.is_one_of({"tRNS", "gAMA", "cHRM", "sRGB", "iCCP", "cICP", "mDCV", "cLLI",
                                "pHYs", "acTL", "fcTL", "fdAT", "npTc", kSharedPaletteChunk})) {
      append(stripped, chunk.stored);
    }
  }
  add_chunk(stripped, "IEND", {});
  return stripped;
}

Bytes write_true_color(const IndexedImage& image, const Metadata& metadata) {
  const PngColor color = image.palette().has_alpha() ? PngColor::rgba : PngColor::rgb;
  return write_png(labels_of(image), {color, image.palette().colors(), metadata}, kFastestLevel);
}

Bytes write_samples(const Samples& samples) {
  constexpr std::array kColors{PngColor::grey, PngColor::grey_alpha, PngColor::rgb, PngColor::rgba};
  if (samples.bands > std::ssize(kColors) ||
      (samples.type->name != "u1" && samples.type->name != "u2"))
    throw Error(
        "a PNG holds up to 4 bands of 8-bit or 16-bit unsigned integers; write .tif or .npy");
  return write_png_form(
      {{samples.size, 8 * samples.type->size(), kColors[samples.bands - 1]},
       cv::Mat(samples.size, CV_MAKETYPE(samples.type->depth, samples.bands), samples.bytes.data)},
      kFastestLevel);
}

// A deep search pays where the picture is mostly repeats, and is quick there.
Bytes tighten_png(Bytes file, Effort effort) {
  const PngEditor png(file, {.max_pixels = UINT64_MAX});
  constexpr std::size_t kPixelsPerByteIfRepeats = 16;
  constexpr std::size_t kLeastWorthTrying = 2 << 10;
  const bool pays =
      file.size() >= kLeastWorthTrying &&
      file.size() * kPixelsPerByteIfRepeats < cv::Size_<std::size_t>(png.header().size).area();
  if (!by_effort(effort, false, pays, true)) return file;
  Bytes smallest = png.smallest(effort);
  return std::move(smallest.size() < file.size() ? smallest : file);
}

Encoded write_indexed_png(const IndexedImage& image, const Metadata& metadata,
                          const Packing& packing) {
  return {write_png(labels_of(image),
                    {.color = PngColor::indexed,
                     .palette = image.palette().colors(),
                     .metadata = metadata,
                     .may_widen_labels = packing.may_widen_labels},
                    deflate_level(packing)),
          {}};
}

// The samples stay as they are, with the profile or the code points that give them their meaning.
Bytes write_lossless_png(RawImage raw, Effort effort) {
  make_upright(raw);
  Metadata metadata = raw.metadata;
  metadata.icc_profile = raw.icc_profile;
  Bytes chunks;
  add_png_metadata(chunks, metadata);
  if (const CodePoints code = raw.code_points.value_or(CodePoints{});
      raw.icc_profile.empty() && code.says_anything() && !SourceProfile(raw, true).is_srgb()) {
    add_chunk(chunks, "cICP",
              Bytes{static_cast<std::uint8_t>(code.primaries),
                    static_cast<std::uint8_t>(code.transfer), 0, 1});
  }
  write_png_annotations(chunks, metadata.annotations);

  std::vector<PngForm> forms;
  if (raw.model == ColorModel::indexed) {
    raw.palette.resize(std::max(raw.palette.size(),
                                static_cast<std::size_t>(cv::norm(raw.pixels, cv::NORM_INF)) + 1));
    forms.push_back(
        {{raw.pixels.size(), index_depth(raw.palette.size()), PngColor::indexed}, raw.pixels});
    add_png_palette(forms[0].chunks, raw.palette);
  } else {
    std::vector<cv::Mat> planes;
    cv::split(raw.pixels, planes);
    if (raw.model == ColorModel::bgr) std::swap(planes[0], planes[2]);
    cv::merge(planes, raw.pixels);
    forms = lean_forms(raw.pixels, !raw.icc_profile.empty());
  }
  for (PngForm& form : forms) form.chunks.insert(form.chunks.begin(), chunks.begin(), chunks.end());
  return write_smallest_png(forms, effort);
}

}  // namespace

int deflate_level(const Packing& packing) {
  if (packing.labels == Packing::Labels::parsed)
    return by_effort(packing.effort, 2, kParsedLevel, kSmallestLevel);
  if (packing.labels == Packing::Labels::long_runs) return by_effort(packing.effort, 1, 1, 11);
  return by_effort(packing.effort, 2, kLabelsDeflateLevel, 11);
}

Bytes encode_png(const cv::Mat& pixels, const Metadata& metadata) {
  if (pixels.empty() || (pixels.type() != CV_8UC3 && pixels.type() != CV_8UC4))
    throw UsageError("encode_png takes an 8-bit BGR or BGRA image");
  return write_png(
      pixels,
      {.color = pixels.channels() == 4 ? PngColor::rgba : PngColor::rgb, .metadata = metadata},
      kFastestLevel);
}

constexpr FileFormat kPng{
    .name = "PNG",
    .extensions = ".png .apng",
    .recognises = [](std::string_view head) { return head.starts_with(kPngSignature); },
    .probe = probe_png,
    .read = read_png,
    .add_annotations = read_png_annotations,
    .strip_metadata = strip_png,
    .write_samples = write_samples,
    .is_animation = is_apng,
    .open_frames = open_apng,
    .picture_alpha = AlphaSupport::soft,
    .picture_holds_color_tags = true,
    .write_picture = write_true_color,
};

constexpr IndexedFormat kIndexedPng{
    .info = {.name = "an indexed PNG",
             .extension = ".png",
             .max_colors = kByteLabels,
             .holds_annotations = true},
    .holds_color_tags = true,
    .holds_profile = true,
    .tokens = &kDeflateCosts,
    .packs_labels = true,
    .write = write_indexed_png,
    .tighten = tighten_png,
    .write_lossless = write_lossless_png,
    .animation = &kAnimatedPng,
};

}  // namespace palettize
