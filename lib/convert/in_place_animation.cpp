#include "animation/clip_encoder.hpp"
#include "color/profile.hpp"
#include "convert/in_place_source.hpp"
#include "image/color_set.hpp"

namespace palettize {
namespace {

// What one reading of the whole file tells.
struct Inspection {
  std::optional<std::string> obstacle;
  bool is_srgb = true;
  std::size_t color_count = 0;  // Up to one more than a table holds.
  bool fits_palette = true;     // Every visible colour is in the given one.
  HiddenColors hidden = {};
};

Inspection inspect_clip(const Clip::Source& clip, const Options& options) {
  ColorSet given;
  given.insert(kTransparent);
  for (const Color color : options.palette ? options.palette->colors() : std::span<const Color>())
    given.insert(color);
  Inspection found;
  ColorSet seen;
  const Frames frames = clip.open(options);
  for (std::size_t count = 0; const std::optional<RawFrame> frame = frames->next(); ++count) {
    if (count == kMaxFrames) return {"it has too many frames"};
    const RawImage raw = frame->picture();
    const cv::Mat changed =
        (count > 0 && frame->changed && !frame->changed->empty() ? raw.pixels(*frame->changed)
                                                                 : raw.pixels)
            .clone();
    if (raw.code_points && is_hdr(raw.code_points->transfer)) return {"it is HDR"};
    if (count == 0) found.is_srgb = SourceProfile(raw, true).is_srgb();
    for (const Color color : std::span(changed.ptr<Color>(), changed.total())) {
      if (found.color_count > kByteLabels) break;
      if (!seen.insert(color)) continue;
      found.fits_palette =
          found.fits_palette && given.contains(color) && found.color_count < kByteLabels;
      ++found.color_count;
    }
  }
  found.hidden = frames->facts.hidden;
  if (found.hidden.is_varied && !replaces_hidden_colors(options)) found.obstacle = kHiddenColors;
  if (!frames->facts.uncopyable.empty()) found.obstacle = "it has " + frames->facts.uncopyable;
  return found;
}

class InPlaceClip : public InPlaceSource {
 public:
  InPlaceClip(ByteView original, const ConversionRequest& request)
      : InPlaceSource(original, request),
        clip_(open_as_stored(file())),
        options_(get_clip_options(clip_, request)) {
    if (!request.shared_mark.empty()) {
      found_.obstacle = "an animation takes no shared palette";
      return;
    }
    found_ = inspect_clip(clip_, options_);
    if (found_.obstacle) return;
    if (!replaces_hidden_colors(options_))
      clip_.invisible = found_.hidden.first.value_or(kTransparent);
    set_repacked(repack_clip(file()));
  }

  std::optional<std::string> find_obstacle() override { return found_.obstacle; }

  bool obeys_color_limits() override {
    const auto limit = static_cast<std::size_t>(get_color_count(options_));
    return (!options_.palette || found_.fits_palette) &&
           (limit == kByteLabels || found_.color_count <= limit);
  }

  Conversion repack() override { return keep(); }

  Attempt encode(Pass pass) override {
    if (names_colors(options_) && !found_.is_srgb) return std::unexpected(kNotSrgb);
    Animation made = ClipEncoder(clip_, options_).encode_lossy(pass.uses_max_bytes, true);
    // A second run would repack it, and must find nothing to gain.
    Bytes smaller = made.file();
    smaller = repack_clip(smaller).value_or(smaller);
    if (!is_animation(smaller)) return std::unexpected("it would have become a still");
    made.bytes = smaller.size();
    made.pieces = [smaller](const auto& write) { write(smaller); };
    return describe_clip(std::move(made));
  }

 private:
  [[nodiscard]] Clip::Source open_as_stored(ByteView bytes) const {
    Clip::Source clip = source_of_bytes(bytes, {.max_pixels = request().options.max_pixels});
    clip.as_stored = true;
    return clip;
  }

  // No larger than the file. Nothing if it has too many colours.
  [[nodiscard]] std::optional<Bytes> repack_clip(ByteView bytes) const {
    Clip::Source clip = open_as_stored(bytes);
    if (clip.format == nullptr) return std::nullopt;  // All its frames have merged.
    clip.invisible = clip_.invisible;
    Options plain = Options::for_quantize();
    plain.format = options_.format;
    plain.effort = options_.effort;
    const std::optional<Animation> made = ClipEncoder(clip, plain).encode_exactly();
    if (made && made->bytes < bytes.size()) return made->file();
    if (!made && options_.format != Format::gif) return std::nullopt;
    return Bytes(bytes.begin(), bytes.end());
  }

  Clip::Source clip_;
  Options options_;
  Inspection found_;
};

}  // namespace

std::unique_ptr<Source> open_clip_in_place(ByteView file, const ConversionRequest& request) {
  return std::make_unique<InPlaceClip>(file, request);
}

}  // namespace palettize
