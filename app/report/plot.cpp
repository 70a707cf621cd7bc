#include "report/plot.hpp"

#include <algorithm>
#include <cmath>

#include "base/format_text.hpp"
#include "report/html.hpp"

namespace palettize::app {
namespace {

constexpr double kSide = 256;
// More would swamp the page; the largest are shown.
constexpr std::size_t kMostShown = 256;
constexpr std::size_t kMostNumbered = 32;

std::string opaque_hex(Color color) { return to_hex({color.b, color.g, color.r}); }

struct Scale {
  const Clusters::Axis& axis;
  std::size_t index;

  [[nodiscard]] double length(double value) const {
    return kSide * value / (axis.greatest - axis.least);
  }
  [[nodiscard]] double place(double value) const { return length(value - axis.least); }

  // Round values, about four of them.
  [[nodiscard]] std::vector<double> ticks() const {
    const double rough = (axis.greatest - axis.least) / 4;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double step = power * (rough >= 5 * power ? 5 : rough >= 2 * power ? 2.5 : 2);
    std::vector<double> values;
    for (int i = 0; i < 12 && (std::ceil(axis.least / step) + i) * step <= axis.greatest; ++i)
      values.push_back((std::ceil(axis.least / step) + i) * step + 0.0);
    return values;
  }
};

std::string plot(const Clusters& clusters, Scale across, Scale up) {
  std::string svg = format_text(R"(<rect width="{0}" height="{0}"/>)", kSide);
  for (const double value : across.ticks())
    svg += format_text(R"(<path d="M{0:.1f} 0V{1}"/><text x="{0:.1f}" y="{2}">{3:.6g}</text>)",
                       across.place(value), kSide, kSide + 10, value);
  for (const double value : up.ticks())
    svg += format_text(
        R"(<path d="M0 {0:.1f}H{1}"/><text class="side" x="-3" y="{0:.1f}">{2:.6g}</text>)",
        kSide - up.place(value), kSide, value);
  svg += format_text(
      R"svg(<text class="axis" x="{0}" y="{1}">{2}</text><text class="axis" transform="translate(-40 {0}) rotate(-90)">{3}</text>)svg",
      kSide / 2, kSide + 25, escaped(across.axis.name), escaped(up.axis.name));
  const auto moved = [&](const Clusters::Point& point) {
    return format_text(R"svg(transform="translate({:.1f} {:.1f})" fill="{}")svg",
                       across.place(point.place[across.index]),
                       kSide - up.place(point.place[up.index]), opaque_hex(point.color));
  };
  svg += format_text(R"(<svg width="{0}" height="{0}">)", kSide);
  for (const Clusters::Point& point : clusters.points)
    svg += format_text(R"(<circle class="pixel" r="1.2" {}/>)", moved(point));
  for (const Clusters::Centre& centre : clusters.centres) {
    if (const auto radius = clusters.radius; radius && centre.point.color.a != 0)
      svg += format_text(R"(<ellipse class="window" rx="{:.1f}" ry="{:.1f}" {}/>)",
                         across.length(*radius), up.length(*radius), moved(centre.point));
  }
  svg += "</svg>";
  for (const Clusters::Centre& centre : clusters.centres) {
    if (centre.point.color.a == 0) continue;
    svg += format_text(
        R"(<g class="centre" data-entry="{0}" {1}><title>{0}: {2}</title><circle r="4"/><circle r="3.2"/><text y="-9">{3}</text></g>)",
        centre.index, moved(centre.point), escaped(centre.name),
        clusters.centres.size() <= kMostNumbered ? std::to_string(centre.index) : "");
  }
  return format_text(
      R"(<svg class="plot" viewBox="-50 -14 320 304" role="img" aria-label="{} against {}">{}</svg>)",
      escaped(up.axis.name), escaped(across.axis.name), svg);
}

}  // namespace

std::string cluster_section(Clusters clusters) {
  std::vector<Clusters::Centre>& centres = clusters.centres;
  std::ranges::stable_sort(centres, std::greater(), &Clusters::Centre::share);
  std::string html =
      format_text(R"(<h2>Clusters{}</h2><div class="plots">)",
                  centres.size() > kMostShown ? format_text(" (the {} largest)", kMostShown) : "");
  centres.resize(std::min(centres.size(), kMostShown));
  for (const auto& [across, up] : {std::array<std::size_t, 2>{0, 1}, {1, 2}, {0, 2}}) {
    if (up < clusters.axes.size())
      html += plot(clusters, {clusters.axes[across], across}, {clusters.axes[up], up});
  }
  html += format_text(
      "</div><p>Dots are a sample, in their cluster's colour, and rings are the centres{}. Point "
      "at a swatch to find its centre. Shares leave out what is invisible or masked.</p><ul "
      "class=\"swatches\">",
      clusters.radius ? ", inside circles of the bandwidth" : "");
  for (const Clusters::Centre& centre : centres) {
    html += format_text(
        R"(<li tabindex="0" data-entry="{0}"><i><i style="background:{1}"></i></i><small>{0}</small> {2} <b>{3}</b></li>)",
        centre.index, to_hex(centre.point.color), escaped(centre.name),
        centre.point.color.a == 0 ? "invisible" : format_text("{:.1f}%", 100 * centre.share));
  }
  return html + "</ul>\n";
}

}  // namespace palettize::app
