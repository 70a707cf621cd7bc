// A clip that is read as a viewer shows it.

#include "animation/clip_encoder.hpp"
#include "animation/fit.hpp"
#include "base/format_text.hpp"
#include "convert/source.hpp"

namespace palettize {
namespace {

class ClipSource : public Source {
 public:
  ClipSource(Clip::Source clip, const ConversionRequest& request)
      : request_(request),
        options_(get_clip_options(clip, request)),
        clip_(options_.max_bytes ? make_replayable(std::move(clip), options_) : std::move(clip)),
        encoder_(clip_, options_) {}

  bool has_output_format() override {
    return clip_.format == indexed_format(options_.format).animation->read_as;
  }

  // A GIF has few enough colours even if it builds a frame up from several tables.
  bool obeys_color_limits() override {
    return is_exact_ || encoder_.has_table_per_frame() || !options_.colors;
  }

  bool is_quantized() override { return clip_.format == &kPng; }

  // A file that is not in memory is not loaded for the sake of a few bytes of metadata.
  std::uint64_t get_original_size() override {
    return clip_.files.empty() ? load_copy().size() : clip_.file_size;
  }

  Conversion keep() override {
    Conversion kept = describe_clip(encoder_.describe_original(load_copy()));
    kept.action = Action::kept;
    return kept;
  }

  Conversion repack() override {
    std::optional<Animation> exact = encoder_.encode_exactly();
    if (!exact || !exact->is_exact || has_hidden_content(clip_))
      throw Error(format_text("{} cannot hold all of its colours and frames without loss",
                              describe(options_.format).name));
    return describe_clip(std::move(*exact));
  }

  std::optional<Conversion> encode_exactly() override {
    std::optional<Animation> made = encoder_.encode_exactly();
    if (made && has_grown(*made)) made.reset();
    is_exact_ = made.has_value();
    if (made) {
      Conversion exact = describe_clip(std::move(*made));
      if (has_output_format() && !forces_conversion(options_)) exact.action = Action::repacked;
      return exact;
    }
    const bool is_own_gif = options_.format == Format::gif && has_output_format() &&
                            encoder_.has_table_per_frame() && !forces_conversion(options_);
    return is_own_gif ? std::optional(keep()) : std::nullopt;
  }

  Attempt encode(Pass pass) override {
    if (pass.uses_max_bytes && options_.max_bytes) return describe_clip(fit_clip(clip_, options_));
    Animation made = encoder_.encode_lossy(false, pass.needs_score);
    if (has_grown(made)) {
      Options limited = options_;
      limited.max_bytes = clip_.file_size;
      limited.progress = nullptr;
      if (auto fitted =
              try_to_fit([&] { return ClipEncoder(clip_, limited).encode_lossy(true, true); }))
        made = std::move(*fitted);
    }
    return describe_clip(std::move(made));
  }

 private:
  // Averaging adds colours, so a smaller picture can take more bytes, which defeats its purpose.
  bool has_grown(const Animation& made) {
    return has_output_format() && (options_.width || options_.height) && encoder_.is_reduced() &&
           options_.resample == Resample::area && !options_.bounce && !options_.quality &&
           !options_.max_bytes && made.bytes > clip_.file_size;
  }

  [[nodiscard]] Bytes load_copy() const {
    return apply_metadata_rule(clip_.whole_file(), request_);
  }

  const ConversionRequest& request_;
  Options options_;
  Clip::Source clip_;
  ClipEncoder encoder_;
  bool is_exact_ = false;
};

}  // namespace

Options get_clip_options(const Clip::Source& clip, const ConversionRequest& request) {
  Options options = request.options;
  if (request.keeps_animation_format || request.preserve == Preserve::everything)
    options.format = find_own_format(clip.format).value_or(options.format);
  // The sources deal with these two.
  options.lossless = false;
  options.metadata.reset();
  return options;
}

std::unique_ptr<Source> open_clip(Clip::Source clip, const ConversionRequest& request) {
  return std::make_unique<ClipSource>(std::move(clip), request);
}

}  // namespace palettize
