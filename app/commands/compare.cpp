#include "outcome.hpp"

namespace palettize::app {
namespace {

std::vector<Figure> agreement_figures(const Agreement& agreement) {
  return {make_figure("rand", "Rand", agreement.rand, "{:.6f}"),
          make_figure("jaccard", "Jaccard", agreement.jaccard, "{:.6f}"),
          make_figure("fowlkes_mallows", "Fowlkes-Mallows", agreement.fowlkes_mallows, "{:.6f}")};
}

void compare_clips(const Arguments& arguments, const std::string& both) {
  const Clip first = Clip::from_files({arguments.inputs[0]}, arguments.decode);
  const Clip second = Clip::from_files({arguments.inputs[1]}, arguments.decode);
  const ClipDifference difference = naming(both, [&] { return compare(first, second); });
  print_figures(figures_of(difference), {}, arguments.json);
}

}  // namespace

int run_compare(const Arguments& arguments) {
  const std::vector<fs::path>& files = arguments.inputs;
  const std::string both = files[0].string() + " and " + files[1].string();
  if (arguments.compare_labels) {
    const cv::Mat first = load_labels(files[0], arguments.decode.max_pixels);
    const cv::Mat second = load_labels(files[1], arguments.decode.max_pixels);
    print_figures(agreement_figures(naming(both, [&] { return compare_labels(first, second); })),
                  {}, arguments.json);
    return kDone;
  }
  if (!arguments.decode.frame && (is_animation(files[0]) || is_animation(files[1]))) {
    compare_clips(arguments, both);
    return kDone;
  }
  DecodeOptions decode = arguments.decode;
  decode.force_srgb = true;
  decode.gamut = Gamut::where_needed;
  const Image first = load_image(files[0], decode);
  decode.gamut = first.metadata.icc_profile.empty() ? Gamut::srgb : Gamut::own;
  const Image second = load_image(files[1], decode);
  const Losses unseen{.depth = first.losses.depth || second.losses.depth,
                      .gamut = first.losses.gamut || second.losses.gamut,
                      .band = first.losses.band || second.losses.band};
  print_figures(figures_of(naming(both, [&] { return compare(first, second); }), unseen), unseen,
                arguments.json);
  return kDone;
}

}  // namespace palettize::app
