#include <cmath>
#include <opencv2/core.hpp>

#include "base/format_text.hpp"
#include "console.hpp"
#include "conversion.hpp"
#include "report/report.hpp"
#include "writing.hpp"

namespace palettize::app {
namespace {

ClusterOptions options_for(const Arguments& arguments, const Layout& layout) {
  const Options& given = arguments.options;
  ClusterOptions options{.method = given.method,
                         .clusters = get_color_count(given),
                         .effort = given.effort,
                         .seed = given.seed,
                         .max_iter = given.max_iter,
                         .init = given.init,
                         .distance = given.distance,
                         .weights = arguments.cluster.weights,
                         .bandwidth = given.bandwidth,
                         .quantile = given.quantile,
                         .assign = given.assign};
  options.restarts = given.restarts.value_or(options.restarts);
  options.tolerance = given.tolerance.value_or(options.tolerance);
  if (given.mask.empty()) return options;
  if (given.mask.size() != layout.size()) {
    throw Error(
        format_text("the mask has shape ({}, {}), but the data's labels would have ({}, {})",
                    given.mask.rows, given.mask.cols, layout.size().height, layout.size().width),
        ErrorCode::other, arguments.mask_file);
  }
  // White counts as one row.
  const double white = cv::norm(given.mask, cv::NORM_INF);
  given.mask.reshape(1, 1).convertTo(options.row_weights, CV_64F, white > 0 ? 1 / white : 1);
  return options;
}

// The library knows only rows, and would not give a pixel's place.
void check_finite(const Data& data, const std::vector<double>& weights) {
  for (int from = 0; from < data.rows.rows && data.rows.depth() >= CV_32F;) {
    cv::Point bad;
    if (cv::checkRange(data.rows.rowRange(from, data.rows.rows), true, &bad)) return;
    const int row = from + bad.y;
    from = row + 1;
    if (!weights.empty() && weights[row] == 0) continue;
    const int width = data.layout.size().width;
    const std::string place = data.layout.is_image ? format_text("row {}, column {}, band {}",
                                                                 row / width, row % width, bad.x)
                                                   : format_text("row {}, column {}", row, bad.x);
    throw Error(format_text("there is a NaN or an infinity at {}; `mask` can leave it out", place));
  }
}

std::vector<Figure> figures_for(const Data& data, const Partition& found,
                                const ClusterOptions& options, bool with_stats) {
  std::vector<Figure> figures{make_figure("clusters", "clusters", found.centres.rows, "{:.0f}"),
                              make_figure("inertia", "inertia", found.inertia, "{:.6g}")};
  if (found.clustering.bandwidth)
    figures.push_back(make_figure("bandwidth", "bandwidth", found.clustering.bandwidth, "{:.4g}"));
  if (!with_stats) return figures;
  std::vector<std::int32_t> counted = found.labels;
  for (std::size_t i = 0; i < options.row_weights.size(); ++i)
    counted[i] = options.row_weights[i] > 0 ? counted[i] : -1;
  std::ranges::copy(stats_of(found.clustering, cluster_quality(data.rows, counted)),
                    std::back_inserter(figures));
  return figures;
}

}  // namespace

int run_cluster(const Arguments& given) {
  const Stopwatch watch;
  const fs::path& input = given.inputs[0];
  refuse_if(given.output == "-", "a pair is two files; name them with --codebook and --labels");
  const Data data = load_data(input, given.decode);
  Arguments arguments = given;
  if (!given.format_given && !data.layout.is_image) arguments.options.format = Format::pair_npy;
  Outcome outcome{
      .input = input, .outputs = named_outputs(input, arguments), .bytes_in = size_of(input)};
  const Inputs inputs = inputs_of(arguments);
  for (const fs::path& output : {outcome.outputs[0], outcome.outputs[1], arguments.report})
    inputs.check_output(output, arguments.overwrite());

  ClusterOptions options = options_for(arguments, data.layout);
  const Partition found = naming(input, [&] {
    ProgressBar bar(!arguments.quiet);
    options.progress = [&](double share) { bar.update(share); };
    check_finite(data, options.row_weights);
    if (options.method == Method::kmeans && options.clusters > data.rows.rows)
      throw Error(
          format_text("it has {} rows, fewer than `colors` {}", data.rows.rows, options.clusters));
    return cluster(data.rows, options);
  });
  const Encoded encoded = encode_partition(found, data.layout, arguments.options.format);
  outcome.bytes_out = encoded.size();
  outcome.figures = figures_for(data, found, options, arguments.stats);
  if (const auto count = std::ranges::count(found.labels, -1); count > 0)
    outcome.notes.push_back(format_text("{} masked places are not finite, and have the label {}",
                                        count, found.centres.rows));

  std::vector<OutputFile> files{{outcome.outputs[0], encoded.codebook},
                                {outcome.outputs[1], encoded.image}};
  const Bytes page = arguments.report.empty()
                         ? Bytes()
                         : data_report(data, found, options.row_weights, outcome, arguments);
  if (!page.empty()) files.push_back({arguments.report, page});
  write_outputs(files, arguments.overwrite());
  outcome.seconds = watch.seconds();
  print_outcome(outcome, arguments);
  return kDone;
}

}  // namespace palettize::app
