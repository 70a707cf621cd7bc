#include <cmath>
#include <opencv2/core.hpp>

#include "base/format_text.hpp"
#include "report/html.hpp"
#include "report/paths.hpp"
#include "report/plot.hpp"
#include "report/report.hpp"

namespace palettize::app {
namespace {

constexpr int kPlottedAxes = 3;

// Hues a golden angle apart stay distinct for longest.
Color color_for(std::int32_t label) {
  constexpr double kGoldenAngle = 2.39996;
  const auto level = [&](int third) {
    return cv::saturate_cast<std::uint8_t>(
        135 + 100 * std::cos(label * kGoldenAngle + third * 2 * CV_PI / 3));
  };
  return {level(0), level(1), level(2)};
}

// Rows of one column are spread out by their labels.
std::vector<double> place_of(const cv::Mat& row, std::int32_t label) {
  std::vector<double> place;
  row.colRange(0, std::min(row.cols, kPlottedAxes)).convertTo(place, CV_64F);
  if (row.cols == 1) place.push_back(label);
  return place;
}

void fit_axes(Clusters& clusters, const Data& data) {
  constexpr double kMargin = 0.05;
  for (std::size_t i = 0; i < clusters.centres[0].point.place.size(); ++i) {
    double least = HUGE_VAL;
    double greatest = -HUGE_VAL;
    const auto include = [&](const Clusters::Point& point) {
      least = std::min(least, point.place[i]);
      greatest = std::max(greatest, point.place[i]);
    };
    std::ranges::for_each(clusters.points, include);
    for (const Clusters::Centre& centre : clusters.centres) include(centre.point);
    const double margin =
        greatest > least ? kMargin * (greatest - least) : std::max(std::abs(least), 1.0);
    clusters.axes.push_back({static_cast<int>(i) < data.rows.cols
                                 ? format_text("{} {}", data.layout.is_image ? "Band" : "Column", i)
                                 : "Cluster",
                             least - margin, greatest + margin});
  }
}

}  // namespace

Bytes data_report(const Data& data, const Partition& found, std::span<const double> weights,
                  const Outcome& outcome, const Arguments& arguments) {
  Clusters clusters{.radius = found.clustering.bandwidth};
  for (int c = 0; c < found.centres.rows; ++c) {
    const std::vector<double> place = place_of(found.centres.row(c), c);
    const std::span values =
        std::span(place).first(std::min<std::size_t>(place.size(), found.centres.cols));
    clusters.centres.push_back({{place, color_for(c)},
                                static_cast<std::size_t>(c),
                                format_text("{}{}", join_values(values, ", ", "{:.4g}"),
                                            found.centres.cols > kPlottedAxes ? ", …" : ""),
                                0});
  }
  const auto weight_of = [&](int row) { return weights.empty() ? 1 : weights[row]; };
  double total = 0;
  cv::RNG random;
  for (int row = 0, seen = 0; row < data.rows.rows; ++row) {
    const std::int32_t label = found.labels[row];
    if (label < 0 || weight_of(row) == 0) continue;
    clusters.centres[label].share += weight_of(row);
    total += weight_of(row);
    // Reservoir sampling.
    const auto place = static_cast<std::size_t>(
        clusters.points.size() < kPlottedPoints ? seen : random.uniform(0, seen + 1));
    ++seen;
    if (place >= kPlottedPoints) continue;
    clusters.points.resize(std::max(clusters.points.size(), place + 1));
    clusters.points[place] = {place_of(data.rows.row(row), label), color_for(label)};
  }
  for (Clusters::Centre& centre : clusters.centres) centre.share /= total;
  fit_axes(clusters, data);
  std::vector<Figure> figures{{"", "Shape", {}, join_values(data.layout.shape, " × ")}};
  figures.insert(figures.end(), outcome.figures.begin(), outcome.figures.end());
  return html_page(outcome.input.filename().string(), format_command_line(arguments),
                   figure_list(figures) + cluster_section(std::move(clusters)));
}

}  // namespace palettize::app
