#include <numeric>
#include <opencv2/core.hpp>

#include "base/format_text.hpp"
#include "codec/decode_request.hpp"
#include "codec/png/editor.hpp"
#include "color/as_shown.hpp"
#include "color/profile.hpp"
#include "convert/in_place_source.hpp"
#include "image/conventions.hpp"
#include "still/quantize.hpp"
#include "transform/geometry.hpp"

namespace palettize {
namespace {

// Readers that give indices and readers that give colours then both see the greys' values.
IndexedImage index_by_level(const cv::Mat& greys) {
  cv::Mat levels;
  cv::extractChannel(greys, levels, 0);
  const cv::Mat table(static_cast<int>(cv::norm(levels, cv::NORM_INF)) + 1, 1, CV_8UC1);
  std::iota(table.data, table.data + table.rows, 0);
  return {Palette::from_codebook(table), levels};
}

// A job may add a transparent entry at the end.
bool is_table_of(std::span<const Color> table, const Palette& palette, const Options& options) {
  if (picks_entries(options)) {
    const auto is_listed = [&](Color c) {
      return c.a == 0 || std::ranges::count(palette.colors(), c) > 0;
    };
    return !table.empty() && std::ssize(table) <= get_color_count(options) &&
           std::ranges::all_of(table, is_listed);
  }
  if (table.size() == palette.size() + 1 && table.back().a == 0)
    table = table.first(palette.size());
  return std::ranges::equal(table, palette.colors());
}

// The same whatever the file holds, so that a file packed with it cannot be packed smaller by it.
Packing get_in_place_packing(const Options& options) {
  return get_packing(
      {.effort = options.effort, .quality = options.quality, .max_bytes = options.max_bytes}, true);
}

std::optional<std::string> find_png_obstacle(ByteView file, const PngEditor& png, bool lossless) {
  if (holds_labels(file)) return "it holds the labels of a pair";
  if (png.chunks().find("acTL")) return "it is an animation";
  if (!lossless && png.header().depth == 16) return "it has 16 bits per sample";
  if (const auto code = png.chunks().find("cICP");
      !lossless && code && code->size() > 1 && is_hdr((*code)[1]))
    return "it is HDR";
  if (const auto type = png.chunk_tied_to_pixels())
    return format_text("its {} chunk may depend on the pixel data", *type);
  return std::nullopt;
}

// The profile and the orientation stay with the file, and apply to the new pixels as they did to
// the old.
class InPlacePng : public InPlaceSource {
 public:
  InPlacePng(ByteView original, const ConversionRequest& request)
      : InPlaceSource(original, request),
        options_(request.options),
        png_(file(), {.max_pixels = options_.max_pixels}),
        packing_(get_in_place_packing(options_)),
        obstacle_(find_png_obstacle(original, png_, options_.lossless)) {
    if (obstacle_ || options_.lossless) return;
    raw_ = read_raw({file(), {.max_pixels = options_.max_pixels}});
    pixels_ = stored_colors(raw_);
    raw_.pixels.release();
    // Texture padding and packed channels are read whatever their alpha.
    keeps_hidden_ = pixels_.channels() == 4 && !replaces_hidden_colors(options_) &&
                    hidden_colors(pixels_, ChannelOrder::bgr).size() > 1;
    if (keeps_hidden_) {
      set_repacked(png_.smallest(options_.effort));
    } else if (raw_.model != ColorModel::rgb) {
      set_repacked(png_.repacked(deflate_level(packing_)));
    } else if (has_only_greys(pixels_) && !PixelSource(pixels_).has_alpha()) {
      set_repacked(png_.with_picture(index_by_level(pixels_), {}, packing_));
    }
  }

  std::optional<std::string> find_obstacle() override { return obstacle_; }
  // True colour with many greys is a diagram, which `quality` may change. With few, it may be a
  // mask.
  bool is_quantized() override {
    constexpr std::size_t kMaxMaskLevels = 32;
    return raw_.model != ColorModel::rgb || count_distinct_colors(pixels_, kMaxMaskLevels);
  }

  // Masks and sprites are read by number, so only a limit that they break changes them. That
  // also keeps a second run from degrading the first one's result.
  bool obeys_color_limits() override {
    if (shares_palette() && bears_mark()) return true;
    if (options_.palette && !shares_palette())
      return is_table_of(raw_.palette, *options_.palette, options_);
    return !options_.colors || !make_plan(options_).builder->abilities().any_size ||
           count_distinct_colors(pixels_, *options_.colors);
  }

  Conversion repack() override {
    set_repacked(png_.smallest(options_.effort));
    Conversion repacked = keep();
    repacked.size = png_.header().size;
    return repacked;
  }

  std::optional<Conversion> encode_exactly() override {
    std::optional<Conversion> exact =
        keeps_hidden_ ? std::nullopt : InPlaceSource::encode_exactly();
    if (exact && raw_.model != ColorModel::indexed) exact->reason = "it is greyscale";
    return exact;
  }

  Attempt encode(Pass pass) override {
    if (const char* conflict = find_conflict()) return std::unexpected(conflict);
    const Encoder encoder = [&](const Result& made) -> Encoded {
      Bytes bytes = png_.with_picture(add_background(made.image), request().shared_mark,
                                      get_packing_for_result());
      return {
          made.mse == 0 ? kIndexedPng.tighten(std::move(bytes), options_.effort) : std::move(bytes),
          {}};
    };
    const Plan plan = make_plan(transform_mask(get_pass_options(options_, pass), pixels_.size()),
                                SourceProfile(raw_, true).encoding());
    Result result = quantize_still(pixels_, plan, encoder, pass.needs_score);
    if (result.losses.hidden_color && result.image.palette().size() == 1)
      return std::unexpected("all that it holds is hidden under alpha 0");
    if (result.encoded.size() == 0) result.encoded = encoder(result);
    Conversion converted = describe_still(std::move(result));
    if (request().needs_reference) converted.reference.pixels = make_reference(pixels_, options_);
    return converted;
  }

  bool may_lose_to_default(const Conversion& result) override {
    return is_near_default(result, options_);
  }

  SharedPalettePart get_shared_part() {
    if (obstacle_ || options_.lossless) return {};
    if (bears_mark()) return {.taken = Palette(raw_.palette)};
    const bool is_final = is_repacked() && obeys_color_limits() &&
                          get_kept_size() <= options_.max_bytes.value_or(UINT64_MAX);
    return {.pixels = is_final || find_conflict() != nullptr ? cv::Mat() : pixels_};
  }

 private:
  [[nodiscard]] Packing get_packing_for_result() const {
    Packing packing = packing_;
    packing.may_widen_labels = packing.may_widen_labels && !options_.palette;
    return packing;
  }
  [[nodiscard]] bool shares_palette() const { return !request().shared_mark.empty(); }
  [[nodiscard]] bool bears_mark() const {
    const auto mark = png_.chunks().find(kSharedPaletteChunk);
    return raw_.model == ColorModel::indexed && mark &&
           std::ranges::equal(*mark, request().shared_mark);
  }

  [[nodiscard]] const char* find_conflict() const {
    if (keeps_hidden_) return kHiddenColors;
    if (raw_.model == ColorModel::grey && !raw_.icc_profile.empty())
      return "an indexed PNG cannot hold its grey profile";
    if ((names_colors(options_) || shares_palette()) && !SourceProfile(raw_, true).is_srgb())
      return kNotSrgb;
    return nullptr;
  }

  // bKGD must name an entry, so its colour gets one where the table has room.
  [[nodiscard]] IndexedImage add_background(const IndexedImage& image) const {
    std::vector<Color> table(image.palette().colors().begin(), image.palette().colors().end());
    const auto background = png_.background();
    if (!background || options_.palette || std::ssize(table) >= get_color_count(options_) ||
        std::ranges::count(table, *background) > 0)
      return image;
    table.push_back(*background);
    return {Palette(std::move(table)), labels_of(image)};
  }

  const Options& options_;
  PngEditor png_;
  Packing packing_;
  std::optional<std::string> obstacle_;
  RawImage raw_;  // Without its pixels.
  cv::Mat pixels_;
  bool keeps_hidden_ = false;
};

void check_is_png(ByteView file, const Options& options) {
  if (options.format != Format::png) throw UsageError("in place, a file keeps its own `format`");
  if (file.empty()) fail_cut_off();
  if (format_of_content(file) != &kPng) throw Error("not a PNG image", ErrorCode::damaged);
}

}  // namespace

std::unique_ptr<Source> open_png_in_place(ByteView file, const ConversionRequest& request) {
  check_is_png(file, request.options);
  return std::make_unique<InPlacePng>(file, request);
}

SharedPalettePart get_shared_palette_part(ByteView file, const ConversionRequest& request) {
  check_is_png(file, request.options);
  return InPlacePng(file, request).get_shared_part();
}

}  // namespace palettize
