#include "report/html.hpp"

#include <map>

#include "base/format_text.hpp"
#include "console.hpp"
#include "embedded.hpp"

namespace palettize::app {
namespace {

std::string base64(ByteView data) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < data.size(); at += 3) {
    const std::size_t count = std::min<std::size_t>(3, data.size() - at);
    std::uint32_t group = 0;
    for (std::size_t i = 0; i < count; ++i) group |= data[at + i] << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i)
      text += i <= count ? kDigits[(group >> (18 - 6 * i)) % kDigits.size()] : '=';
  }
  return text;
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text) {
    html += !std::string_view("&<>\"'").contains(c) ? std::string(1, c)
                                                    : format_text("&#{};", static_cast<int>(c));
  }
  return html;
}

Bytes html_page(std::string_view title, std::string_view command, std::string_view body) {
  const std::string page = format_text(
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">"
      "<title>{0}</title><style>{1}</style></head>\n<body><h1>{0}</h1>\n"
      "<p><code id=\"command\">{2}</code></p>\n{3}<script>{4}</script></body></html>\n",
      escaped(title), kPageCss, escaped(command), body, kPageJs);
  return {page.begin(), page.end()};
}

std::string make_data_url(ByteView file) {
  return format_text("data:image/{};base64,{}",
                     extension_of(format_text("a.{}", image_format(file))).substr(1), base64(file));
}

std::string image_tag(ByteView file, std::string_view description) {
  return format_text(R"(<img alt="{}" draggable="false" src="{}">)", escaped(description),
                     make_data_url(file));
}

Bytes encode_exact_picture(const Image& image) {
  const Options indexed = Options::for_quantize();
  return count_distinct_colors(image.pixels, get_color_count(indexed))
             ? convert(image, indexed).encoded.image
             : encode_png(image.pixels, image.metadata);
}

std::vector<Figure> list_figures(const Outcome& outcome, const std::vector<Figure>& more) {
  const std::string after = format_bytes(static_cast<double>(outcome.bytes_out));
  std::vector<Figure> figures{
      {"size", "Size", {}, format_text("{} × {}", outcome.size.width, outcome.size.height)},
      {"colors", "Colours", {}, std::to_string(outcome.colors)},
      {"bytes",
       "Bytes",
       {},
       outcome.bytes_in == 0
           ? after
           : format_bytes(static_cast<double>(outcome.bytes_in)) + " → " + after}};
  for (const auto* list : {&outcome.figures, &more}) {
    for (const Figure& figure : *list) {
      if (std::ranges::count(figures, std::string_view(figure.key), &Figure::key) == 0)
        figures.push_back(figure);
    }
  }
  return figures;
}

std::string figure_list(const std::vector<Figure>& figures) {
  static const std::map<std::string_view, std::string_view> kMeanings{
      {"quality",
       "Estimates SSIMULACRA2: 90 looks the same, 70 is high, 50 is medium. Higher is better."},
      {"least_quality", "The lowest quality of any frame. Higher is better."},
      {"worst_frame", "Frames count from 0."},
      {"psnr", "Squared error on a log scale, which counts dither as noise. Higher is better."},
      {"mse", "Mean squared error per channel, in levels. Lower is better."},
      {"ssim", "How alike local structure is, up to 1. Higher is better."},
      {"delta_e", "Colour difference; about 2 is just visible. Lower is better."},
      {"squared_error", "The sum that K-means minimises. Lower is better."},
      {"inertia", "The sum that K-means minimises. Lower is better."},
      {"iterations", "Steps that the clustering took."},
      {"davies_bouldin", "How much clusters overlap. Lower is better."},
      {"dunn",
       "The least gap between clusters over the widest one; 0 after dithering. Higher is better."},
      {"bandwidth", "The radius of mean-shift's window."},
      {"modes", "The peaks that mean-shift found."},
      {"regions", "Connected areas of one entry."}};
  std::string html = "<dl>";
  for (const Figure& figure : figures) {
    const auto meaning = kMeanings.find(figure.key);
    html += format_text("<div><dt>{}</dt><dd><b>{}</b><small>{}</small></dd></div>", figure.title,
                        escaped(figure.text), meaning == kMeanings.end() ? "" : meaning->second);
  }
  return html + "</dl>\n";
}

}  // namespace palettize::app
