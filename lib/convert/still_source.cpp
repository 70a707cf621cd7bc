// A still that is read as a viewer shows it.

#include "base/format_text.hpp"
#include "codec/format.hpp"
#include "color/as_shown.hpp"
#include "color/profile.hpp"
#include "convert/source.hpp"
#include "image/colors.hpp"
#include "still/quantize.hpp"
#include "transform/geometry.hpp"

namespace palettize {
namespace {

class StillSource : public Source {
 public:
  StillSource(Bytes file, const ConversionRequest& request)
      : request_(request),
        options_(request.options),
        input_format_(find_own_format(file)),
        is_reloaded_(request.reload != nullptr) {
    // Decoding rearranges the file and frees it, so what a decision needs is taken first.
    const bool may_be_kept =
        request.preserve == Preserve::size_in_any_format || has_output_format();
    if (may_be_kept && !is_reloaded_) copy_ = apply_metadata_rule(file, request);
    if (may_be_kept && is_reloaded_ && request.preserve != Preserve::picture)
      original_size_ = apply_metadata_rule(file, request).size();
    if (options_.lossless) {
      file_ = std::move(file);
    } else {
      prepare(decode_image(std::move(file), get_decode_options(options_)));
    }
  }

  StillSource(Image image, const ConversionRequest& request)
      : request_(request), options_(request.options), returns_table_(request.needs_labels) {
    prepare(std::move(image));
  }

  bool has_output_format() final { return input_format_ == options_.format; }
  bool is_unchanged() override { return has_own_table_ && !is_transformed_ && !options_.frame; }
  bool obeys_color_limits() override { return obeys_color_limits_; }
  bool is_quantized() override { return input_format_ == Format::png; }

  std::uint64_t get_original_size() override {
    if (!original_size_) original_size_ = load_copy().size();
    return *original_size_;
  }

  Conversion keep() override {
    Bytes copy = std::exchange(load_copy(), {});
    if (options_.metadata != MetadataRule::keep) copy = remove_location(copy).value_or(copy);
    Conversion kept = describe_copy(std::move(copy), Action::kept);
    kept.size = size_;
    return attach_reference(std::move(kept));
  }

  Conversion repack() override {
    Conversion repacked = describe_copy(repack_still(file_, options_), Action::repacked);
    repacked.size = probe(repacked.encoded.image).size;
    return repacked;
  }

  std::optional<Conversion> encode_exactly() override {
    std::optional<Result> result = take_own_table(image_, options_);
    image_.indexed.reset();
    if (!result) return std::nullopt;
    has_own_table_ = true;
    result->encoded = encode_result(*result, options_);
    Conversion exact = finish(std::move(*result));
    if (has_output_format() && !is_transformed_) exact.action = Action::repacked;
    return exact;
  }

  Attempt encode(Pass pass) override {
    const Options options = get_pass_options(options_, pass);
    check_table_is_known(options);
    const Plan plan = make_plan(options, encoding_of(image_.metadata));
    const Encoder encoder = [&](const Result& made) { return encode_result(made, options); };
    Result result = quantize_still(image_.pixels, plan, encoder, pass.needs_score);
    if (!options_.quality) image_.pixels.release();
    if (result.encoded.size() == 0) result.encoded = encoder(result);
    return finish(std::move(result));
  }

  bool may_lose_to_default(const Conversion& result) override {
    return is_near_default(result, options_);
  }

 private:
  void prepare(Image image) {
    image_ = std::move(image);
    if (image_.metadata.icc_profile.empty() ? needs_srgb(options_) : !keeps_gamut(options_))
      image_ = in_srgb(std::move(image_));
    options_ = transform_mask(options_, image_.pixels.size());
    transform_image();
    size_ = image_.pixels.size();
    const bool may_be_kept = has_output_format() || request_.preserve != Preserve::picture;
    obeys_color_limits_ =
        !options_.colors || !may_be_kept || count_distinct_colors(image_.pixels, *options_.colors);
    if (request_.needs_reference) reference_ = make_reference(image_.pixels, options_);
  }

  void transform_image() {
    const Geometry geometry(image_.pixels.size(), options_);
    size_note_ = geometry.note();
    is_transformed_ = !geometry.is_identity();
    if (!is_transformed_) return;
    // A sprite that is cropped or enlarged keeps its table.
    if (image_.indexed && geometry.copies_pixels() &&
        image_.indexed->size() == image_.pixels.size())
      image_.indexed =
          IndexedImage(image_.indexed->palette(), geometry.apply(labels_of(*image_.indexed)));
    image_.pixels = geometry.apply(image_.pixels);
    if (auto& density = image_.metadata.pixels_per_metre; density && geometry.transposes())
      std::swap((*density)[0], (*density)[1]);
  }

  Bytes& load_copy() {
    if (copy_.empty() && is_reloaded_) copy_ = apply_metadata_rule(request_.reload(), request_);
    return copy_;
  }

  // A file without a table means nothing unless its reader has that already.
  void check_table_is_known(const Options& options) const {
    const IndexedFormat& format = indexed_format(options.format);
    const bool is_given = options.palette && !options.palette_fitted && !picks_entries(options);
    if (format.holds_table || is_given || returns_table_) return;
    throw Error(
        format_text("{} holds no colours, so it needs all of a `palette`, or an indexed input's "
                    "own table; a .h "
                    "file has both the rows and their table",
                    format.info.name));
  }

  [[nodiscard]] Encoded encode_result(const Result& made, const Options& options) const {
    const IndexedFormat& format = indexed_format(options.format);
    const Packing packing =
        made.mse == 0 ? Packing{options.effort, Packing::Labels::usual, options.channel_order}
                      : get_packing(options, true);
    Encoded encoded = write_indexed(format, made.image, image_.metadata, packing);
    if (made.mse == 0 && format.tighten != nullptr)
      encoded.image = format.tighten(std::move(encoded.image), options.effort);
    return encoded;
  }

  [[nodiscard]] Conversion finish(Result result) const {
    return attach_reference(describe_still(std::move(result), image_.losses));
  }

  [[nodiscard]] Conversion attach_reference(Conversion conversion) const {
    conversion.reference = {reference_, image_.metadata};
    if (size_note_) conversion.notes.push_back(*size_note_);
    if (options_.metadata == MetadataRule::keep && image_.source_has_location)
      conversion.notes.emplace_back("its metadata, which was kept, may hold GPS data");
    return conversion;
  }

  const ConversionRequest& request_;
  Options options_;
  std::optional<Format> input_format_;
  bool is_reloaded_ = false;
  bool returns_table_ = false;
  Bytes file_;  // Only for `lossless`.
  Bytes copy_;
  std::optional<std::uint64_t> original_size_;
  Image image_;
  cv::Size size_;
  cv::Mat reference_;
  bool obeys_color_limits_ = true;
  bool has_own_table_ = false;
  bool is_transformed_ = false;
  std::optional<std::string> size_note_;
};

}  // namespace

std::unique_ptr<Source> open_still(Bytes file, const ConversionRequest& request) {
  return std::make_unique<StillSource>(std::move(file), request);
}

std::unique_ptr<Source> open_still(Image image, const ConversionRequest& request) {
  return std::make_unique<StillSource>(std::move(image), request);
}

}  // namespace palettize
