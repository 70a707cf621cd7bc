#include <cmath>
#include <opencv2/core.hpp>

#include "base/format_text.hpp"
#include "console.hpp"
#include "report/html.hpp"
#include "report/paths.hpp"
#include "report/plot.hpp"
#include "report/report.hpp"
#include "report/viewer.hpp"

namespace palettize::app {
namespace {

bool has_exif_chunk(ByteView webp) {
  return std::ranges::contains_subrange(strip_metadata(webp), std::string_view("EXIF"));
}

bool browsers_show(ByteView file) {
  // They ignore a WebP's orientation.
  if (image_format(file) == "WebP") return !has_exif_chunk(file);
  constexpr std::array kFormats{"PNG", "JPEG", "GIF"};
  return std::ranges::count(kFormats, image_format(file)) > 0;
}

constexpr int kBrightestError = 32;

std::string make_error_map(const cv::Mat& before, const cv::Mat& after) {
  constexpr int kLevels = 16;
  constexpr int kMaxSide = 4096;
  cv::Mat levels;
  pixel_errors(before, after).convertTo(levels, CV_8U, 1.0 * (kLevels - 1) / kBrightestError);
  cv::min(make_preview(levels, kMaxSide), kLevels - 1, levels);
  std::vector<Color> heats;
  for (int level = 0; level < kLevels; ++level) {
    // From black through red and yellow to white.
    const auto part = [&](int third) {
      return cv::saturate_cast<std::uint8_t>(255 * (3.0 * level / (kLevels - 1) - third));
    };
    heats.push_back({part(2), part(1), part(0)});
  }
  return image_tag(encode({Palette(heats), levels}, Options::for_quantize()).image, "Error map");
}

Clusters clusters_of(const Result& result, const cv::Mat& pixels, const cv::Mat& after) {
  const auto color_at = [](const cv::Mat& image, cv::Point at) {
    const std::uint8_t* values = image.ptr(at.y, at.x);
    return Color{values[0], values[1], values[2],
                 image.channels() == 4 ? values[3] : std::uint8_t{UINT8_MAX}};
  };
  const auto place_of = [](Color color) {
    return std::vector<double>{1.0 * color.r, 1.0 * color.g, 1.0 * color.b};
  };
  Clusters clusters{.axes = {{"Red", 0, 255}, {"Green", 0, 255}, {"Blue", 0, 255}},
                    .radius = result.clustering.bandwidth};
  cv::RNG random;
  for (std::size_t dot = 0; dot < std::min(kPlottedPoints, pixels.total()); ++dot) {
    const cv::Point at{random.uniform(0, pixels.cols), random.uniform(0, pixels.rows)};
    const Color entry = color_at(after, at);
    if (color_at(pixels, at).a != 0 && entry.a != 0)
      clusters.points.push_back({place_of(color_at(pixels, at)), entry});
  }
  const IndexedImage& seen = result.as_seen();
  const Palette& palette = seen.palette();
  // Counted here, since with a device's codes `result.counts` goes by code.
  std::vector<double> counts(palette.size());
  cv::Mat_<std::int32_t> labels;
  seen.labels().convertTo(labels, CV_32S);
  for (const std::int32_t label : labels) counts[label] += palette[label].a != 0 ? 1 : 0;
  const double total = std::max(std::ranges::fold_left(counts, 0.0, std::plus()), 1.0);
  for (std::size_t i = 0; i < palette.size(); ++i) {
    const Color color = palette[i].a == 0 ? kTransparent : palette[i];
    clusters.centres.push_back({{place_of(color), color}, i, to_hex(color), counts[i] / total});
  }
  return clusters;
}

// A page is more often passed on than its picture, so it holds no metadata and no hidden colour.
// A file that has nothing to hide is embedded as it is, which is far smaller than its pixels.
Bytes embed_picture(ByteView file, bool is_as_shown, const Image& shown,
                    const Arguments& arguments) {
  if (is_as_shown && browsers_show(file) &&
      (shown.pixels.channels() == 3 || !has_hidden_content(file, {arguments.options.max_pixels})))
    return strip_metadata(file);
  Metadata metadata = shown.metadata;
  metadata.annotations = {};
  return encode_exact_picture({make_preview(shown.pixels), metadata});
}

}  // namespace

Bytes image_report(const ConvertedFile& converted, ByteView original, const Arguments& arguments) {
  const Conversion& c = converted.conversion;
  if (c.animation)
    return animation_report(converted.outcome, Clip::from_bytes(original, arguments.decode),
                            *c.animation, c.encoded.image, arguments);
  const Image& before = c.reference;
  const Image after{c.result ? reconstruct(c.result->as_seen()) : before.pixels, before.metadata};
  const auto drop_tags = [](const Image& image) {
    return Image{image.pixels, {.icc_profile = image.metadata.icc_profile}};
  };
  std::vector<Figure> more = figures_of(compare(drop_tags(before), drop_tags(after)));
  if (c.result && !arguments.stats) more.append_range(stats_of(before.pixels, *c.result));

  const bool is_whole = find_set_option(arguments.options, kNotInPlace) == nullptr &&
                        get_alpha_mode(arguments.options) == AlphaMode::keep && !c.losses.alpha;
  const bool is_output_shown = c.encoded.codebook.empty() && !(c.result && c.result->on_device);
  return html_page(
      converted.outcome.input.filename().string(), format_command_line(arguments),
      make_viewer(
          after.pixels.size(),
          {image_tag(embed_picture(original, is_whole, before, arguments), "Before"),
           image_tag(embed_picture(c.encoded.image, is_output_shown, after, arguments), "After"),
           make_error_map(before.pixels, after.pixels)}) +
          format_text(
              "<p>In the error map, black is within a level, and white is off by {} or more.</p>\n",
              kBrightestError) +
          figure_list(list_figures(converted.outcome, more)) +
          (c.result ? cluster_section(clusters_of(*c.result, before.pixels, after.pixels)) : ""));
}

}  // namespace palettize::app
