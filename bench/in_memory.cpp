// Times quantize() and libimagequant on the same decoded image, in turns.
// Usage: bench_in_memory IMAGE COLORS DITHER(0|1) RUNS. Prints one JSON object.

#include <libimagequant.h>

#include <algorithm>
#include <iostream>
#include <opencv2/core.hpp>
#include <optional>
#include <string>
#include <vector>

#include "palettize/palettize.hpp"
#include "program.hpp"

namespace {

using palettize::IndexedImage;

IndexedImage run_libimagequant(const cv::Mat& rgba, int colors, bool dither) {
  liq_attr* settings = liq_attr_create();
  liq_set_max_colors(settings, colors);
  liq_image* image = liq_image_create_rgba(settings, rgba.data, rgba.cols, rgba.rows, 0);
  liq_result* result = nullptr;
  if (liq_image_quantize(image, settings, &result) != LIQ_OK)
    throw std::runtime_error("libimagequant failed");
  liq_set_dithering_level(result, dither ? 1 : 0);
  const cv::Mat labels(rgba.size(), CV_8UC1);
  liq_write_remapped_image(result, image, labels.data, labels.total());
  const liq_palette* palette = liq_get_palette(result);
  std::vector<palettize::Color> entries;
  for (const liq_color& c : std::span(palette->entries).first(palette->count))
    entries.push_back({c.b, c.g, c.r, c.a});
  liq_result_destroy(result);
  liq_image_destroy(image);
  liq_attr_destroy(settings);
  return {palettize::Palette(entries), labels};
}

struct Contender {
  std::vector<double> seconds;
  std::optional<IndexedImage> result;

  template <class Body>
  void time(Body body) {
    seconds.push_back(bench::seconds([&] { result = body(); }));
  }

  std::string report(const cv::Mat& pixels) {
    std::ranges::sort(seconds);
    const palettize::Difference difference =
        palettize::compare(pixels, palettize::reconstruct(*result));
    return R"({"seconds":)" + std::to_string(seconds[seconds.size() / 2]) + R"(,"mse":)" +
           std::to_string(difference.mse) + "}";
  }
};

void run(const std::vector<std::string>& arguments) {
  const cv::Mat pixels = palettize::load_image(arguments.at(1)).pixels;
  const int colors = std::stoi(arguments.at(2));
  const bool dither = arguments.at(3) == "1";
  cv::Mat rgba(pixels.size(), CV_8UC4, cv::Scalar::all(255));
  constexpr std::array kToRgba{0, 2, 1, 1, 2, 0, 3, 3};
  cv::mixChannels(&pixels, 1, &rgba, 1, kToRgba.data(), pixels.channels());
  palettize::Options options = dither ? palettize::Options::for_quantize() : palettize::Options();
  options.colors = colors;

  Contender ours;
  Contender theirs;
  for (int run = std::stoi(arguments.at(4)); run > 0; --run) {
    ours.time([&] { return palettize::quantize(pixels, options).image; });
    theirs.time([&] { return run_libimagequant(rgba, colors, dither); });
  }
  std::cout << R"({"ours":)" << ours.report(pixels) << R"(,"theirs":)" << theirs.report(pixels)
            << "}\n";
}

}  // namespace

int main(int argc, char** argv) { return bench::run_program(run, argc, argv); }
