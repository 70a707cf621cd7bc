#pragma once

#include <expected>
#include <memory>

#include "animation/clip_source.hpp"
#include "internal/pictures.hpp"

namespace palettize {

inline constexpr const char* kNoSmaller = "it would not have shrunk";
inline constexpr const char* kAlreadyIndexed = "it is indexed already";
inline constexpr const char* kNotSrgb = "the colours asked for are sRGB, and its own are not";
inline constexpr const char* kHiddenColors =
    "it has varied colours under alpha 0, which `keep` '#0000' would discard";

/// One input, with the outputs that can be made of it. It chooses none: choose_output() does.
class Source {
 public:
  /// A conversion, or the reason why the input's pixels have to stay.
  using Attempt = std::expected<Conversion, std::string>;

  virtual ~Source() = default;

  /// Why it cannot even be repacked, if so.
  virtual std::optional<std::string> find_obstacle() { return std::nullopt; }

  /// Whether there is an input file, and it is in the output's format.
  virtual bool has_output_format() = 0;
  /// Whether options that may change the picture have proved not to, as a `width` above its own.
  virtual bool is_unchanged() { return false; }
  /// Whether it has no more colours than `colors`, and in place, no others than `palette`.
  virtual bool obeys_color_limits() = 0;
  /// Whether it is the result of quantizing, or is read by its indices.
  virtual bool is_quantized() = 0;

  /// Of the input file, less any metadata that is to go.
  virtual std::uint64_t get_original_size() = 0;
  /// Of what keep() gives, which may be a repack of that.
  virtual std::uint64_t get_kept_size() { return get_original_size(); }
  virtual Conversion keep() = 0;

  /// For `lossless`.
  virtual Conversion repack() = 0;
  /// An indexed output with every pixel as it is, if there is one that obeys the options.
  virtual std::optional<Conversion> encode_exactly() = 0;

  struct Pass {
    bool uses_max_bytes = true;
    bool uses_quality = true;
    bool needs_score = false;
  };
  virtual Attempt encode(Pass pass) = 0;

  /// Whether a run without `quality` could be both smaller and better than this result of one with.
  virtual bool may_lose_to_default(const Conversion& /*result*/) { return false; }
};

/// The one place that decides whether the original, or a repack of it, will do.
Conversion choose_output(Source& source, const ConversionRequest& request);

/// Each request has to outlive its source, and so has a file that is only viewed.
std::unique_ptr<Source> open_still(Bytes file, const ConversionRequest& request);
std::unique_ptr<Source> open_still(Image image, const ConversionRequest& request);
std::unique_ptr<Source> open_clip(Clip::Source clip, const ConversionRequest& request);
/// These two take the samples as they are stored, and keep all that gives them their meaning.
std::unique_ptr<Source> open_png_in_place(ByteView file, const ConversionRequest& request);
std::unique_ptr<Source> open_clip_in_place(ByteView file, const ConversionRequest& request);

/// The options for a ClipEncoder.
Options get_clip_options(const Clip::Source& clip, const ConversionRequest& request);

bool has_hidden_content(const Clip::Source& clip);

/// What a still's transformed pixels are measured against: the same, after the options for alpha.
cv::Mat make_reference(const cv::Mat& pixels, const Options& options);

/// Source::may_lose_to_default(), for a still.
bool is_near_default(const Conversion& result, const Options& options);

/// The smallest PNG or WebP found with the same pixels.
Bytes repack_still(ByteView file, const Options& options);

/// The file, less any metadata that the request does not keep.
Bytes apply_metadata_rule(ByteView file, const ConversionRequest& request);

/// Whether the options say what becomes of the colours under alpha 0.
bool replaces_hidden_colors(const Options& options);

Options get_pass_options(Options options, Source::Pass pass);

std::uint64_t get_size(const Conversion& conversion);

/// With its figures. A still's `reading_losses` are added to the result's.
Conversion describe_still(Result result, Losses reading_losses = {});
Conversion describe_clip(Animation made);
Conversion describe_copy(Bytes file, Action action);

}  // namespace palettize
