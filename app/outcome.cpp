#include "outcome.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/format_text.hpp"
#include "console.hpp"

namespace palettize::app {
namespace {

// An infinite PSNR becomes null, like a missing value.
void add_to_json(const std::vector<Figure>& figures, Json& json) {
  for (const Figure& figure : figures) {
    const double value = figure.value.value_or(NAN);
    constexpr double kLargestExact = 0x1p53;
    const bool whole = value == std::floor(value) && std::abs(value) < kLargestExact;
    json[figure.key] = whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
  }
}

std::vector<std::string> names_of(const Losses& losses, bool as_keys) {
  std::vector<std::string> names;
  if (losses.depth) names.emplace_back("depth");
  if (losses.gamut) names.emplace_back("gamut");
  if (losses.band) names.emplace_back(as_keys ? "band" : "a band");
  if (losses.hidden_color) names.emplace_back(as_keys ? "hidden_color" : "hidden colour");
  if (losses.profile) names.emplace_back(as_keys ? "profile" : "its profile");
  if (losses.alpha) names.emplace_back("alpha");
  return names;
}

Figure psnr_figure(double mse, const Losses& losses) {
  Figure figure = make_figure("psnr", "PSNR", psnr(mse), "{:.2f} dB");
  if (mse == 0 && !losses.any()) figure.text += " (exact)";
  return figure;
}

// To milliseconds, without the noise of a long sum.
double round_time(double seconds) { return std::round(1000 * seconds) / 1000; }

bool has_sizes(const Outcome& outcome) { return outcome.bytes_out > 0; }

bool is_news(const Outcome& outcome) {
  return outcome.status != Status::skipped && outcome.status != Status::not_image &&
         outcome.status != Status::orphaned && outcome.status != Status::failed;
}

const char* describe_action(const Outcome& outcome) {
  switch (outcome.status) {
    case Status::withheld:
      return "skipped";
    case Status::copied:
      return "copied";
    case Status::unchanged:
      return "left unchanged";
    case Status::planned:
      return "would be removed";
    case Status::removed:
      return "removed";
    default:
      return outcome.action == Action::kept ? "kept" : "only repacked";
  }
}

Json to_json(const Outcome& outcome) {
  Json json{{"input", outcome.input.string()},
            {"status", name_of(outcome.status)},
            {"outputs", Json::array()}};
  for (const fs::path& output : outcome.outputs) json["outputs"].push_back(output.string());
  if (outcome.action) json["action"] = get_name(*outcome.action);
  if (!outcome.size.empty())
    json.update({{"width", outcome.size.width}, {"height", outcome.size.height}});
  if (outcome.colors > 0) json["colors"] = outcome.colors;
  if (has_sizes(outcome))
    json.update({{"bytes_in", outcome.bytes_in},
                 {"bytes_out", outcome.bytes_out},
                 {"ms", std::round(outcome.seconds * 1e4) / 10}});
  add_to_json(outcome.figures, json);
  if (outcome.size.area() > 0) json["exact"] = outcome.is_exact;
  if (outcome.losses.any()) json["lost"] = names_of(outcome.losses, true);
  if (!outcome.reason.empty()) json["reason"] = outcome.reason;
  if (!outcome.notes.empty()) json["notes"] = outcome.notes;
  if (outcome.status == Status::failed)
    json.update({{"error", outcome.error}, {"code", outcome.error_code}});
  return json;
}

std::string to_line(const Outcome& outcome) {
  std::vector<std::string> outputs(outcome.outputs.begin(), outcome.outputs.end());
  constexpr std::size_t kMostNamed = 4;
  if (const std::size_t count = outputs.size(); count > kMostNamed) {
    outputs.resize(kMostNamed - 1);
    outputs.push_back(format_text("{} more", count - outputs.size()));
  }
  std::vector<std::string> parts;
  if (!outcome.reason.empty()) {
    parts.push_back(format_text("{}, as {}", describe_action(outcome), outcome.reason));
  } else if (outcome.status == Status::planned) {
    parts.emplace_back("would be written");
  }
  if (outcome.colors > 0)
    parts.push_back(format_text("{} colour{}", outcome.colors, outcome.colors == 1 ? "" : "s"));
  const bool shows_sizes = has_sizes(outcome) && outcome.status != Status::unchanged;
  if (shows_sizes) {
    const auto before = static_cast<double>(outcome.bytes_in);
    const auto after = static_cast<double>(outcome.bytes_out);
    parts.push_back(before == 0 ? format_bytes(after)
                                : format_text("{} -> {} ({:.0f}%)", format_bytes(before),
                                              format_bytes(after), 100 * after / before));
  }
  for (const Figure& figure : outcome.figures) {
    const std::string text = format_text("{} {}", figure.title, figure.text);
    if (std::string_view(figure.key).starts_with("worst_")) {
      parts.back() += " " + text;
    } else {
      parts.push_back(text);
    }
  }
  if (outcome.losses.any())
    parts.push_back(format_text("lost {}", join_values(names_of(outcome.losses, false), " and ")));
  if (shows_sizes) parts.push_back(format_text("{:.0f} ms", 1000 * outcome.seconds));
  const bool one_file = outputs.empty() || outcome.outputs[0] == outcome.input;
  return format_text("{}{}: {}", outcome.input.string(),
                     one_file ? "" : format_text(" -> {}", join_values(outputs, " + ")),
                     join_values(parts, ", "));
}

}  // namespace

const char* name_of(Status status) {
  constexpr std::array kNames{"written", "copied",  "unchanged", "skipped",   "skipped",
                              "planned", "removed", "orphaned",  "not_image", "failed"};
  return kNames[static_cast<std::size_t>(status)];
}

Figure make_figure(const char* key, const char* title, std::optional<double> value,
                   const char* pattern) {
  return {key, title, value,
          !value               ? "undefined"
          : std::isinf(*value) ? "infinite"
                               : format_arguments(pattern, std::make_format_args(*value))};
}

std::vector<Figure> figures_of(const Difference& difference, const Losses& unseen) {
  return {make_figure("mse", "MSE", difference.mse, "{:.4f}"), psnr_figure(difference.mse, unseen),
          make_figure("ssim", "SSIM", difference.ssim, "{:.5f}"),
          make_figure("delta_e", "Mean Delta E", difference.delta_e, "{:.3f}"),
          make_figure("quality", "Palettize quality", difference.quality, "{:.1f}")};
}

std::vector<Figure> figures_of(const ClipDifference& difference) {
  std::vector<Figure> figures = figures_of(difference.mean);
  figures.append_range(std::array{
      make_figure("least_quality", "Worst frame", difference.least_quality, "{:.1f}"),
      make_figure("worst_frame", "Its number", difference.worst_frame.index, "{:.0f}"),
      make_figure("worst_time", "Its time", round_time(difference.worst_frame.seconds), "{:.2f} s"),
      make_figure("frames", "Frames", difference.frames, "{:.0f}")});
  return figures;
}

void describe_conversion(const Conversion& conversion, const Settings& settings, Outcome& outcome) {
  outcome.action = conversion.action;
  outcome.reason = with_flags(conversion.reason);
  outcome.bytes_out = conversion.encoded.size();
  if (conversion.animation) {
    describe_animation(*conversion.animation, settings, outcome);
    return;
  }
  std::ranges::transform(conversion.notes, std::back_inserter(outcome.notes), with_flags);
  if (conversion.size.empty()) return;
  outcome.size = conversion.size;
  outcome.colors = conversion.colors;
  outcome.losses = conversion.losses;
  outcome.is_exact = conversion.is_exact;
  std::vector<Figure>& figures = outcome.figures;
  figures.push_back(psnr_figure(conversion.mse, conversion.losses));
  if (conversion.quality)
    figures.push_back(make_figure("quality", "quality", conversion.quality, "{:.1f}"));
  if (!conversion.result) return;
  if (const Clustering& found = conversion.result->clustering; found.modes) {
    figures.push_back(make_figure("bandwidth", "bandwidth", found.bandwidth, "{:.2f}"));
    figures.push_back(make_figure("modes", "modes", found.modes, "{:.0f}"));
  }
  if (settings.stats)
    figures.append_range(stats_of(conversion.reference.pixels, *conversion.result));
}

void describe_animation(const Animation& made, const Settings& settings, Outcome& outcome) {
  outcome.size = made.size;
  outcome.colors = made.colors;
  outcome.bytes_out = made.bytes;
  outcome.is_exact = made.is_exact;
  std::ranges::transform(made.notes, std::back_inserter(outcome.notes), with_flags);
  if (settings.stats) outcome.notes.emplace_back("--stats describes only stills");
  std::vector<Figure>& figures = outcome.figures;
  figures = {make_figure("frames", "frames", made.frames, "{:.0f}"),
             make_figure("duration", "duration", made.seconds, "{:.2f} s"),
             make_figure("psnr", "PSNR", psnr(made.mse), "{:.2f} dB")};
  if (made.is_exact) figures.back().text += " (exact)";
  if (made.chosen_fps)
    figures.push_back(make_figure("chosen_fps", "chose --fps", made.chosen_fps, "{:g}"));
  if (made.chosen_width)
    figures.push_back(make_figure("chosen_width", "chose --width", made.chosen_width, "{:.0f}"));
  if (!made.quality) return;
  figures.push_back(make_figure("quality", "quality", made.quality, "{:.1f}"));
  figures.push_back(make_figure("least_quality", "worst frame", made.least_quality, "{:.1f}"));
  figures.push_back(make_figure("worst_frame", "in number", made.worst_frame.index, "{:.0f}"));
  figures.push_back(
      make_figure("worst_time", "at", round_time(made.worst_frame.seconds), "{:.2f} s"));
}

std::vector<Figure> stats_of(const Clustering& clustering, const ClusterQuality& quality) {
  return {make_figure("iterations", "iterations", clustering.iterations, "{:.0f}"),
          make_figure("davies_bouldin", "Davies-Bouldin", quality.davies_bouldin, "{:.4f}"),
          make_figure("dunn", "Dunn", quality.dunn, "{:.4g}")};
}

std::vector<Figure> stats_of(const cv::Mat& pixels, const Result& result) {
  std::vector<Figure> figures = stats_of(result.clustering, cluster_quality(pixels, result.image));
  const double squared_error = std::round(3 * result.mse * static_cast<double>(pixels.total()));
  figures.insert(figures.begin(),
                 make_figure("squared_error", "squared error", squared_error, "{:.0f}"));
  return figures;
}

void print_outcome(const Outcome& outcome, const Arguments& arguments) {
  for (const std::string& note : outcome.notes)
    print_message(format_text("{}: {}", outcome.input.string(), note));
  // Standard output may be carrying the image.
  const bool piped = arguments.report == "-" || std::ranges::count(outcome.outputs, "-") > 0;
  std::FILE* stream = piped ? stderr : stdout;
  if (arguments.json) {
    print_json(to_json(outcome), stream);
  } else if (outcome.status == Status::planned ? !arguments.quiet || arguments.check
                                               : !arguments.quiet && is_news(outcome)) {
    print_line(to_line(outcome), stream);
  }
}

void print_figures(const std::vector<Figure>& figures, const Losses& losses, bool json) {
  if (json) {
    Json object;
    add_to_json(figures, object);
    if (losses.any()) object["lost"] = names_of(losses, true);
    print_json(object);
    return;
  }
  for (const Figure& figure : figures)
    print_line(format_text("{:<18}{}", figure.title, figure.text));
  if (losses.any())
    print_line(
        format_text("{:<18}{}", "Lost in reading", join_values(names_of(losses, false), " and ")));
}

}  // namespace palettize::app
