// The public ways in. Each opens a Source and lets choose_output() decide.

#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "codec/decode_request.hpp"
#include "codec/png/png.hpp"
#include "convert/source.hpp"
#include "internal/option_table.hpp"
#include "palettize/rewrite.hpp"

namespace palettize {
namespace {

Conversion run_conversion(const ConversionRequest& request,
                          const std::function<std::unique_ptr<Source>()>& open_source) {
  validate(request.options);
  Conversion conversion;
  with_threads(request.options.threads,
               [&] { conversion = choose_output(*open_source(), request); });
  return conversion;
}

std::unique_ptr<Source> open_file(Bytes& file, const ConversionRequest& request) {
  const Options& options = request.options;
  const bool is_clip = holds_animations(options.format) && !options.frame && is_animation(file);
  if (request.preserve == Preserve::everything) {
    check_in_place(options);
    return is_clip ? open_clip_in_place(file, request) : open_png_in_place(file, request);
  }
  if (!is_clip) return open_still(std::move(file), request);
  if (request.needs_labels) throw Error("labels are for stills; `frame` picks one");
  if (options.lossless &&
      (request.keeps_animation_format || find_own_format(file) == options.format))
    return open_clip_in_place(file, request);
  return open_clip(source_of_bytes(file, get_decode_options(options)), request);
}

}  // namespace

Conversion convert_file(Bytes file, const ConversionRequest& request) {
  if (request.preserve == Preserve::everything && is_apple_png(file)) {
    Conversion kept = describe_copy(std::move(file), Action::kept);
    kept.reason = kApplePngCause;
    return kept;
  }
  Conversion conversion = run_conversion(request, [&] { return open_file(file, request); });
  if (conversion.animation) conversion.encoded.image = conversion.animation->file();
  return conversion;
}

Conversion convert_image(Image image, const ConversionRequest& request) {
  require(!request.options.lossless && request.preserve == Preserve::picture,
          "`lossless` and `preserve` are for files, and not for pixels in memory");
  return run_conversion(request, [&] { return open_still(std::move(image), request); });
}

Result convert(Image image, const Options& options) {
  Conversion conversion =
      convert_image(std::move(image), {.options = options, .needs_labels = true});
  Result& result = conversion.result.value();
  result.encoded = std::move(conversion.encoded);
  result.notes = std::move(conversion.notes);
  return std::move(result);
}

Animation animate(const Clip& clip, const Options& options) {
  const ConversionRequest request{.options = options};
  return run_conversion(request, [&] { return open_clip(clip.source(), request); })
      .animation.value();
}

Bytes repack(ByteView file, const Options& options, const DecodeOptions& decode) {
  return convert_file({file.begin(), file.end()},
                      {.options = {.format = options.format,
                                   .effort = options.effort,
                                   .threads = options.threads,
                                   .lossless = true,
                                   .metadata = decode.keep_annotations ? MetadataRule::keep
                                                                       : MetadataRule::strip,
                                   .frame = decode.frame,
                                   .max_pixels = decode.max_pixels}})
      .encoded.image;
}

Rewrite rewrite_png(ByteView file, const RewriteOptions& options) {
  ConversionRequest request{.options = options.options,
                            .preserve = Preserve::everything,
                            .needs_reference = true,
                            .shared_mark = options.shared_mark};
  if (options.lossless)
    request.options = {
        .effort = options.options.effort, .threads = options.options.threads, .lossless = true};
  request.options.format = Format::png;
  request.options.max_pixels = options.max_pixels;
  if (options.strip_metadata) request.options.metadata = MetadataRule::strip;
  Conversion conversion = convert_file({file.begin(), file.end()}, request);
  Bytes& output = conversion.encoded.image;
  return {output.size() < file.size() ? std::move(output) : Bytes(), std::move(conversion.result),
          conversion.reference.pixels, conversion.reason, std::move(conversion.animation)};
}

}  // namespace palettize
