#include "mapping/parse/rate_aware.hpp"

#include <algorithm>
#include <cmath>

#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "image/colors.hpp"
#include "mapping/parse/lz77_parser.hpp"
#include "mapping/parse/lzw_parser.hpp"

namespace palettize {
namespace {

// The weight of an error that must not be made.
constexpr float kBinding = 1e4F;
// Rows of errors have this many zeros at each end.
constexpr int kMargin = 2;

// For a byte of labels.
float literal_bits(std::size_t entries, int depth) {
  constexpr float kForNotBeingACopy = 0.5F;
  return std::log2(static_cast<float>(entries)) * 8 / static_cast<float>(depth) + kForNotBeingACopy;
}

// Each pixel aims off by the blurred errors beside and above it, and by the drift: the error that
// has built up over the wider area above. Left alone, that would show as a band or a blotch.
template <class RowParser>
class StripParser {
 public:
  StripParser(const MapRequest& request, CentreGrid& grid, const DitherRules& rules,
              const RateSettings& settings)
      : request_(request),
        centres_(grid.centres()),
        rules_(rules),
        bits_per_error_(1 / settings.rate_weight),
        literal_bits_(literal_bits(centres_.size(), settings.depth)),
        backdrop_(settings.backdrop),
        text_labels_(settings.text_labels),
        width_(request.source.width()),
        grid_(grid),
        parser_(grid_, rules, settings, width_),
        colors_(padded(width_) + kMaxLanes),
        points_(colors_.size()),
        gains_(colors_.size()),
        weights_(colors_.size()),
        targets_(width_),
        errors_(parser_.pixels() + 2 * kMargin),
        built_up_(errors_.size()),
        drift_(width_),
        // Pixels that only fill up the last byte may be anything from within the row.
        goals_{std::vector(parser_.pixels(), PixelGoal{{}, {}, splat(1 / kBinding)}),
               std::vector<std::int32_t>(parser_.pixels()),
               std::vector<std::uint8_t>(parser_.pixels()),
               std::vector<float>(parser_.pixels(), literal_bits_)} {
    if (text_labels_ != nullptr) {
      goals_.label_bits = text_labels_->label_bits();
      goals_.text_bits.resize(width_);
    }
    if (backdrop_ == nullptr) return;
    goals_.leave = static_cast<int>(std::ranges::find(request.palette, 0, &Color::a) -
                                    request.palette.begin());
    goals_.kept.resize(colors_.size());
    goals_.drawn.resize(width_);
  }

  void run(int begin, int end, cv::Mat& labels) {
    std::vector<DitherRules::PlainSpan> spans;
    for (int y = begin; y < end; ++y) {
      if (y % Importance::kBlock == 0) {
        spans = backdrop_ != nullptr ? settled_spans(y) : rules_.plain_spans(y, request_.source);
        for (const auto& span : spans) forget_errors(span.columns);
      }
      parser_.start_row();
      int x = 0;
      for (const auto& [columns, color] : spans) {
        parse({x, columns.start}, y);
        parser_.fill(columns, rules_.nearest(color, grid_));
        x = columns.end;
      }
      parse({x, width_}, y);
      store_labels(parser_.labels().first(width_), labels, y);
    }
  }

 private:
  [[nodiscard]] bool is_left(int x, int y) const {
    return backdrop_->holds_settled &&
           rules_.importance().block_classes(y)[x / Importance::kBlock] ==
               Importance::BlockClass::settled;
  }

  // Like plain spans, of the colour that leaves them as they are.
  [[nodiscard]] std::vector<DitherRules::PlainSpan> settled_spans(int y) const {
    return DitherRules::wide_spans(
        width_, [&](int x) { return is_left(x, y) ? std::optional(kTransparent) : std::nullopt; });
  }

  void forget_errors(cv::Range columns) {
    std::fill_n(&errors_[columns.start + kMargin], columns.size(), Vec4{});
    std::fill_n(&built_up_[columns.start + kMargin], columns.size(), Vec4{});
    std::fill_n(&drift_[columns.start], columns.size(), Vec4{});
  }

  void parse(cv::Range columns, int y) {
    if (columns.empty()) return;
    const int first = columns.start;
    request_.source.read(y, first, columns.size(), &colors_[first]);
    rules_.aim(&colors_[first], columns.size(), &points_[first]);
    rules_.gains(y, std::span(colors_).subspan(first, columns.size()), &gains_[first], first);
    if (text_labels_ == nullptr)
      rules_.weights(y, std::span(points_).subspan(first, columns.size()), &weights_[first], first);
    if (text_labels_ != nullptr) std::fill_n(&goals_.text_bits[first], columns.size(), 0);
    for (int x = first; x < columns.end;) {
      const cv::Range rest{x, columns.end};
      x = gains_[x][0] != 0     ? free_run(rest, y)
          : is_lossy_text(x, y) ? text_run(rest, y)
                                : bind_run(rest, y);
    }
    if (backdrop_ != nullptr) offer_backdrop(columns, y);
    parser_.parse(columns, goals_, &errors_[kMargin]);
    update_drift(columns);
  }

  [[nodiscard]] bool is_lossy_text(int x, int y) const {
    if (text_labels_ == nullptr || colors_[x].a == 0) return false;
    // The ghost of a glyph would show on a blank page.
    if (backdrop_ != nullptr && rules_.importance().is_solid(colors_[x])) return false;
    const auto block_class = rules_.importance().block_classes(y)[x / Importance::kBlock];
    return block_class == Importance::BlockClass::varied ||
           block_class == Importance::BlockClass::near_solid;
  }

  [[nodiscard]] Vec4 convert_to_bits(Vec4 weight, int x) const {
    weight *= bits_per_error_;
    // Opaque pixels must stay opaque, by a margin that no colour error could outweigh.
    if (colors_[x].a == kOpaque)
      weight[kAlphaAxis] = std::max(weight[0], 1.0F) * kBinding * kBinding;
    return weight;
  }

  // Text costs bits where its label changes, and fewer where the row above changes likewise.
  int text_run(cv::Range rest, int y) {
    using namespace fitted::graphic;
    const int begin = rest.start;
    int x = begin;
    for (; x < rest.end && gains_[x][0] == 0 && is_lossy_text(x, y); ++x) {
      std::int32_t label = x > begin && packed(colors_[x]) == packed(colors_[x - 1])
                               ? goals_.nearest[x - 1]
                               : text_labels_->find_label(colors_[x]);
      if (label < 0) kernels().look_up(grid_, &points_[x], 1, &label);
      const bool is_edge = x > 0 && label != goals_.nearest[x - 1];
      const float edge_bits = label == goals_.nearest[x] ? kRepeatedEdgeBits : kNewEdgeBits;
      goals_.text_bits[x] = kRunBits + (is_edge ? edge_bits : 0);
      goals_.nearest[x] = label;
      targets_[x] = points_[x];
      goals_.pixels[x] = {points_[x], Vec4{1, 1, 1, 0} * kTextCarry,
                          convert_to_bits(rules_.weigh_in_graphic(y, x, colors_[x]), x)};
    }
    std::fill_n(&goals_.bound[begin], x - begin, 0);
    return x;
  }

  // These pixels keep their nearest entries, so what repeats there stays repeated. Like text_run()
  // and free_run(), it sets the goals of a run of pixels, and returns its end.
  int bind_run(cv::Range rest, int y) {
    const int begin = rest.start;
    int end = begin + 1;
    while (end < rest.end && packed(colors_[end]) == packed(colors_[begin]) &&
           gains_[end][0] == 0 && !is_lossy_text(end, y))
      ++end;
    std::int32_t nearest = 0;
    kernels().look_up(grid_, &points_[begin], 1, &nearest);
    std::fill_n(&goals_.pixels[begin], end - begin,
                PixelGoal{centres_[nearest], Vec4{}, splat(kBinding)});
    std::fill_n(&goals_.nearest[begin], end - begin, nearest);
    std::fill_n(&goals_.bound[begin], end - begin, 1);
    return end;
  }

  int free_run(cv::Range rest, int y) {
    const int begin = rest.start;
    const Tuning tuned = tuning();
    const float color_drift =
        request_.space.is_perceptual() ? tuned.color_drift : tuned.light_drift;
    const Vec4 drift_gain =
        Vec4{tuned.light_drift, color_drift, color_drift, tuned.light_drift} * rules_.strength();
    const auto blocks = rules_.importance().blocks(y);
    int x = begin;
    for (; x < rest.end && gains_[x][0] != 0; ++x) {
      const Vec4 gain = gains_[x];

      targets_[x] = points_[x] + drift_[x] * (gain > 0 ? drift_gain : Vec4{}) +
                    error_from_above(&errors_[x + kMargin]) * gain *
                        ((1 - tuned.along_row) / (1 - kFromLeft));
      goals_.pixels[x] = {
          targets_[x], gain * tuned.along_row,
          convert_to_bits(
              text_labels_ != nullptr ? rules_.weigh_in_graphic(y, x, colors_[x]) : weights_[x],
              x)};
      const float exposure = blocks[x / Importance::kBlock].exposure;
      goals_.literal_bits[x] =
          literal_bits_ *
          (tuned.literal_share_in_texture +
           exposure * (tuned.literal_share_if_exposed - tuned.literal_share_in_texture));
    }
    kernels().look_up(grid_, &targets_[begin], x - begin, &goals_.nearest[begin]);
    std::fill_n(&goals_.bound[begin], x - begin, 0);
    return x;
  }

  // Makes leaving a pixel its nearest choice where the canvas is closer than any entry.
  void offer_backdrop(cv::Range columns, int y) {
    backdrop_->canvas.read(y, columns.start, columns.size(), &colors_[columns.start]);
    request_.space.to_points(&colors_[columns.start], columns.size(), &goals_.kept[columns.start]);
    for (int x = columns.start; x < columns.end; ++x) {
      const Vec4 kept = goals_.kept[x];
      std::int32_t& nearest = goals_.nearest[x];
      goals_.drawn[x] = nearest;
      const Vec4 wanted = goals_.bound[x] != 0 ? points_[x] : targets_[x];
      const float saved =
          squared_length(wanted - centres_[nearest]) - squared_length(wanted - kept);
      const bool continues_run = x > 0 && goals_.nearest[x - 1] == nearest;
      const bool suits = kept[kAlphaAxis] == points_[x][kAlphaAxis] &&
                         (saved > 0 || (saved == 0 && !continues_run));
      if (!suits && !is_left(x, y)) continue;
      nearest = goals_.leave;
      if (goals_.bound[x] != 0) goals_.pixels[x].target = kept;
    }
  }

  void update_drift(cv::Range columns) {
    const auto labels = parser_.labels();
    const float decay = tuning().drift_decay;
    Vec4* sums = &built_up_[kMargin];
    for (int x = columns.start; x < columns.end; ++x)
      sums[x] = gains_[x][0] == 0
                    ? Vec4{}
                    : drift_[x] * decay +
                          rules_.limited(points_[x] - goals_.shown(x, labels[x], centres_));
    for (int x = columns.start; x < columns.end; ++x)
      drift_[x] = ((sums[x - 2] + sums[x + 2]) + (sums[x - 1] + sums[x + 1]) + sums[x]) *
                  (1.0F / (2 * kMargin + 1));
  }

  const MapRequest& request_;
  const CentreSet& centres_;
  const DitherRules& rules_;
  float bits_per_error_;
  float literal_bits_;
  const Backdrop* backdrop_;
  const EntropyTable* text_labels_;
  int width_;
  CentreGrid& grid_;
  RowParser parser_;
  std::vector<Color> colors_;
  std::vector<Vec4> points_;
  std::vector<Vec4> gains_;
  std::vector<Vec4> weights_;
  std::vector<Vec4> targets_;
  std::vector<Vec4> errors_;  // Of the row above.
  std::vector<Vec4> built_up_;
  std::vector<Vec4> drift_;
  RowGoals goals_;
};

// In a gradient that runs across the picture, each row copies the one above, and a strip that
// started afresh would shift the pattern sideways.
bool would_show_seam(const PixelSource& source, const Importance& importance, int y) {
  constexpr int kLeastBlocks = 4;
  std::vector<Color> above = source.row_buffer();
  std::vector<Color> row = source.row_buffer();
  source.read(y - 1, above.data());
  source.read(y, row.data());
  const auto blocks = importance.blocks(y);
  int count = 0;
  for (std::size_t i = 0; i < blocks.size() && count < kLeastBlocks; ++i) {
    const auto own = std::span(row).subspan(i * Importance::kBlock, Importance::kBlock);
    const bool repeats = blocks[i].is_gradient() &&
                         importance.block_classes(y)[i] != Importance::BlockClass::solid &&
                         std::equal(own.begin(), own.end(), &above[i * Importance::kBlock]);
    count = repeats ? count + 1 : 0;
  }
  return count == kLeastBlocks;
}

std::vector<cv::Range> cut_strips(const PixelSource& source, const Importance& importance,
                                  const RateSettings& settings) {
  constexpr float kFinePatternsUpTo = 1;  // Of the rate weight.
  const bool is_lzw = settings.costs.scheme == TokenCosts::Scheme::lzw;
  const Bands bands =
      is_lzw ? LzwDictionary::strips({source.width(), source.height()})
             : Bands(source.width(), source.height(), settings.match_limits.strip_rows);
  std::vector<cv::Range> strips;
  for (std::size_t i = 0; i < bands.count(); ++i) {
    if (i == 0 || is_lzw || settings.rate_weight <= kFinePatternsUpTo ||
        !would_show_seam(source, importance, bands.begin(i)))
      strips.emplace_back(bands.begin(i), 0);
    strips.back().end = bands.end(i);
  }
  return strips;
}

}  // namespace

cv::Mat map_rate_aware(const MapRequest& request, const DitherRules& rules,
                       const RateSettings& settings) {
  const PixelSource& source = request.source;
  const CentreSet centres(request.space.to_points(request.palette));
  cv::Mat labels = allocate_image(source.height(), source.width(), CV_8UC1);
  const std::vector<cv::Range> strips = cut_strips(source, rules.importance(), settings);
  parallel_workers(strips.size(), [&](WorkQueue& queue) {
    CentreGrid grid(centres, source.area());
    // Each strip gets a new parser. One that kept its buffers would make the labels depend on which
    // strip its thread had before.
    while (const auto strip = queue.next()) {
      const cv::Range rows = strips[*strip];
      if (settings.costs.scheme == TokenCosts::Scheme::lzw) {
        StripParser<LzwParser>(request, grid, rules, settings).run(rows.start, rows.end, labels);
      } else {
        StripParser<Lz77Parser>(request, grid, rules, settings).run(rows.start, rows.end, labels);
      }
    }
  });
  return labels;
}

}  // namespace palettize
