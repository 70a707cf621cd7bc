#include "still/search.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "perception/tuning.hpp"
#include "rate/lambda_search.hpp"
#include "still/optimiser.hpp"

namespace palettize {
namespace {

constexpr double kMinWeight = LambdaSearch::kMinWeight;
constexpr double kMaxWeight = 1e5;  // The parse leaves a single colour.

// Below this, a small palette without dither can beat the parse on any picture.
constexpr double kPoorQuality = 40;

// One way to label the image. It is scored, finished and encoded only if a choice needs that.
class StillCandidate : public Candidate {
 public:
  struct Context {
    const Encoder& encoder;
    bool may_be_blank;
  };

  StillCandidate(Context context, Optimiser& optimiser, Trial trial, Unused unused,
                 float rate_weight)
      : Candidate(rate_weight),
        context_(context),
        optimiser_(optimiser),
        trial_(std::move(trial)),
        unused_(unused) {}

  double quality() override {
    if (!result_) return optimiser_.quality_of(trial_);
    if (!result_->quality) result_->quality = optimiser_.meter().score(result_->image);
    return *result_->quality;
  }

  std::uint64_t size() override {
    Encoded& encoded = finish().encoded;
    if (encoded.size() == 0) encoded = context_.encoder(finish());
    return encoded.size();
  }

  std::size_t count_colors() override { return finish().image.palette().size(); }
  bool is_blank() override { return !context_.may_be_blank && count_colors() == 1; }

  Result& finish() {
    if (!result_) {
      result_ = finish_assignment(optimiser_.job(), std::move(trial_.assignment), unused_);
      result_->clustering = trial_.clustering;
      // Refilling changes pixels.
      if (unused_ != Unused::refill) result_->quality = trial_.quality;
    }
    return *result_;
  }

 private:
  Context context_;
  Optimiser& optimiser_;
  Trial trial_;
  Unused unused_;
  std::optional<Result> result_;
};

// An icon is looked at closely, and has too few pixels for the score's coarse scales, which weigh
// most. At the plain target, its shadows are ragged and its fills are checkered.
Plan raise_icon_quality(const Job& job) {
  constexpr int kMaxIconSide = 96;
  constexpr double kLossShare = 0.7;
  Plan plan = job.plan();
  if (plan.target.kind == Target::Kind::quality &&
      std::max(job.source().width(), job.source().height()) <= kMaxIconSide)
    plan.target.value = std::lerp(kExactQuality, plan.target.value, kLossShare);
  return plan;
}

class StillSearch {
 public:
  StillSearch(const Job& job, const Encoder& encoder)
      : job_(job),
        plan_(raise_icon_quality(job)),
        palettes_(job),
        optimiser_(job, palettes_),
        context_{encoder, palettes_.least_size() == 1},
        selector_(plan_.target),
        is_graphic_(trades_text(job)) {}

  Result run() {
    if (plan_.target.kind == Target::Kind::best_looking)
      return std::move(make_best_looking()->finish());
    if (plan_.target.kind == Target::Kind::quality) {
      reach_quality();
    } else {
      fit_bytes();
    }
    std::vector<std::string> notes;
    auto& best = dynamic_cast<StillCandidate&>(selector_.take(notes));
    const double quality = best.quality();
    Result result = std::move(best.finish());
    const Target asked = job_.plan().target;
    if (asked.value == plan_.target.value) {
      result.notes.append_range(notes);
    } else if (quality < asked.value) {
      result.notes.push_back(
          describe_shortfall(asked.value, result.image.palette().size(), quality));
    }
    return result;
  }

 private:
  using Evaluation = LambdaSearch::Evaluation;

  std::shared_ptr<StillCandidate> make_best_looking() {
    auto candidate = std::make_shared<StillCandidate>(
        context_, optimiser_, optimiser_.run(0, plan_.effort), unused_entries_rule(plan_), 0);
    candidate->finish().quality = optimiser_.meter().score(candidate->finish().image);
    return candidate;
  }

  [[nodiscard]] std::shared_ptr<StillCandidate> make_candidate(Optimiser& optimiser, Trial trial,
                                                               float weight) const {
    const Unused unused = plan_.entries.given.empty() ? Unused::drop : Unused::keep;
    return std::make_shared<StillCandidate>(context_, optimiser, std::move(trial), unused, weight);
  }

  std::shared_ptr<StillCandidate> encode_at(float weight) {
    return make_candidate(optimiser_, optimiser_.run(weight, plan_.effort), weight);
  }

  bool offer_and_check_fit(const std::shared_ptr<StillCandidate>& candidate) {
    selector_.offer(candidate);
    return static_cast<double>(candidate->size()) <= plan_.target.value;
  }

  void reach_quality() {
    // The score is a mean, and hardly sees one ruined patch of a plain picture. So the weight has
    // a limit, even if the score then ends above the target.
    constexpr double kAlwaysSafe = 24;
    constexpr double kMaxOverTypical = 2;
    const double typical = get_typical_weight(plan_.target.value);
    const double guess =
        is_graphic_ ? typical * fitted::kGraphicOverTypical : typical / get_varied_share();
    LambdaSearch lambda(
        plan_,
        estimate_initial_lambda(guess, kAlwaysSafe + kMaxOverTypical * typical, fitted::kLossPower,
                                is_graphic_ ? fitted::kForGraphics : fitted::kForQuality));
    lambda.run(selector_, [&] { return encode_at(lambda.weight()); });

    const bool is_out_of_reach = !failed_samples_.empty();
    const std::vector<Evaluation>& tried = is_out_of_reach ? failed_samples_ : lambda.evaluations();
    const float greatest = std::ranges::max(tried, {}, &Evaluation::weight).weight;
    if (selector_.winner() == nullptr && get_closest(tried).weight == greatest)
      search_higher_weights(greatest);
    // Merging the colours of a regular pattern can make it pack worse than it does exactly.
    const bool may_reach =
        selector_.winner() == nullptr && (!is_out_of_reach || plan_.effort == Effort::max);
    if (may_reach || palettes_.can_be_exact()) selector_.offer(make_best_looking());
  }

  // Where the palette limits the score, it can peak at any weight. A target that is out of reach
  // should not give less than a lower one would.
  void search_higher_weights(float weight) {
    constexpr float kStep = 2;
    if (!optimiser_.weight_matters()) return;
    for (double previous = -HUGE_VAL; (weight *= kStep) < kMaxWeight;) {
      const std::shared_ptr<StillCandidate> candidate = encode_at(weight);
      const double quality = candidate->quality();
      selector_.offer(candidate);
      if (quality < previous) break;
      previous = quality;
    }
  }

  void fit_bytes() {
    if (palettes_.can_be_exact()) selector_.offer(make_best_looking());
    if (selector_.winner() != nullptr) return;
    const bool fills_limit = search_weights_for_bytes();
    const auto is_poor = [&] {
      return selector_.winner() == nullptr || selector_.winner()->quality() < kPoorQuality;
    };
    if (!fills_limit || is_graphic_ || is_poor()) search_sizes_for_bytes();
  }

  // False if nothing came close to filling the limit.
  bool search_weights_for_bytes() {
    const auto pixels = static_cast<double>(job_.source().area());
    const double guess =
        is_graphic_
            ? fitted::kGraphicFirstWeight
            : std::pow(fitted::kBitsAtOne * pixels * get_varied_share() / (8 * plan_.target.value),
                       1 / fitted::kStillSizePower);
    LambdaSearch lambda(
        plan_,
        estimate_initial_lambda(guess, kMaxWeight,
                                is_graphic_ ? fitted::kGraphicSizePower : fitted::kStillSizePower,
                                is_graphic_ ? fitted::kForGraphics : fitted::kForSize));
    lambda.run(selector_, [&] { return encode_at(lambda.weight()); });
    if (is_graphic_ && lambda.has_overshot()) search_between_steps(lambda.get_step_ratio());
    constexpr double kMuchUnused = 0.1;
    if (lambda.has_overshot()) return lambda.fills_limit(selector_, kMuchUnused);
    return !lambda.is_at_min_weight() || offer_and_check_fit(make_best_looking());
  }

  // Under a tight limit, each percent of a graphic's bytes is worth most of a point. Every limit
  // between two steps tries the same weights, so a higher one still cannot do worse.
  void search_between_steps(double step_ratio) {
    constexpr double kTightQuality = 80;
    constexpr int kDivisions = 4;
    Candidate* winner = selector_.winner();
    if (winner == nullptr || winner->quality() >= kTightQuality) return;
    const double fitting_weight = winner->rate_weight();
    for (int division = 1; division < kDivisions; ++division) {
      const auto weight =
          static_cast<float>(fitting_weight / std::pow(step_ratio, 1.0 * division / kDivisions));
      if (!offer_and_check_fit(make_candidate(optimiser_, optimiser_.run(weight, plan_.effort), 0)))
        return;
    }
  }

  std::shared_ptr<StillCandidate> encode_with_size(int size) {
    if (!plan_.make_undithered)
      return make_candidate(optimiser_, optimiser_.run_with_size(size), 0);
    const Job job = job_.with_labelling_of(plan_.make_undithered(size));
    const Histogram histogram = job.count_colors().histogram();
    const ChosenPalette chosen = choose_palette(histogram, job.plan(), size);
    return make_candidate(optimiser_,
                          optimiser_.as_trial(label_with(job, histogram, chosen), {chosen, 0}), 0);
  }

  // The score does not always rise with the size, so the last few that fit are all offered.
  void search_sizes_for_bytes() {
    constexpr std::size_t kOfferedCount = 2;
    std::vector<std::shared_ptr<StillCandidate>> fitting;
    bisect_color_count(palettes_.least_size(), palettes_.greatest_size(), [&](int size) {
      const auto candidate = encode_with_size(size);
      if (static_cast<double>(candidate->size()) <= plan_.target.value) {
        fitting.push_back(candidate);
        return Verdict::fits;
      }
      Candidate* winner = selector_.winner();
      if (winner == nullptr) selector_.offer(candidate);
      // Poor scores are erratic, and say little of a smaller palette's.
      return winner != nullptr && winner->quality() > std::max(candidate->quality(), kPoorQuality)
                 ? Verdict::no_smaller_can_win
                 : Verdict::too_large;
    });
    for (const auto& candidate : fitting | std::views::reverse | std::views::take(kOfferedCount))
      selector_.offer(candidate);
  }

  // Cheap passes go first: on a sample of a large picture's rows, and at less than the highest
  // effort. `slope` is that of the gap, against the weight's logarithm.
  LambdaSearch::Start estimate_initial_lambda(double guess, double max_weight, double slope,
                                              const fitted::Extrapolation& extrapolation) {
    constexpr int kSamplePasses = 3;
    constexpr double kCloseEnough = 0.1;
    constexpr int kMaxPeriod = 12;
    if (!optimiser_.weight_matters()) max_weight = kMinWeight;
    RootFinder finder(guess, kMinWeight, max_weight, slope);
    const int period = std::min(job_.source().height() / extrapolation.min_rows, kMaxPeriod);
    const bool samples = period >= 4 && plan_.pixels.mask.empty() && optimiser_.weight_matters();

    // Each step changes the size by about 2.5%.
    const int steps = is_graphic_ ? 5 : 8;
    if (guess >= max_weight || (!samples && plan_.effort != Effort::max))
      return {guess, kMinWeight, max_weight, slope, steps};

    const std::optional<Job> sample =
        samples ? std::optional(job_.sample(extrapolation.band_rows, period)) : std::nullopt;
    Optimiser optimiser(sample ? *sample : job_, palettes_);
    const double area_share = static_cast<double>(optimiser.job().source().area()) /
                              static_cast<double>(job_.source().area());
    std::vector<Evaluation> tried;
    for (int pass = 1; pass <= LambdaSearch::kMaxPasses; ++pass) {
      const float weight = finder.value();
      const auto candidate = make_candidate(
          optimiser, optimiser.run(weight, std::min(plan_.effort, Effort::normal)), weight);
      const double gap =
          measure_gap(plan_, *candidate, area_share) + (samples ? extrapolation.bias : 0);
      tried.push_back({weight, gap});
      const Evaluation closest = get_closest(tried);
      const bool all_fall_short = closest.gap > kCloseEnough;
      const bool continues = finder.next(gap);
      if (!continues && all_fall_short && !is_graphic_ &&
          plan_.target.kind == Target::Kind::quality) {
        failed_samples_ = std::move(tried);
        return {closest.weight, closest.weight, closest.weight, slope, steps};
      }
      if (!continues || std::abs(gap) < kCloseEnough || (pass >= kSamplePasses && !all_fall_short))
        break;
    }
    return {finder.value() * (plan_.effort == Effort::max ? extrapolation.max_effort_factor : 1),
            kMinWeight, max_weight, finder.slope(), steps};
  }

  static Evaluation get_closest(const std::vector<Evaluation>& tried) {
    return std::ranges::min(tried, {}, &Evaluation::gap);
  }
  [[nodiscard]] double get_varied_share() const { return job_.importance().varied_share(); }

  const Job& job_;
  Plan plan_;
  PaletteSizes palettes_;
  Optimiser optimiser_;
  StillCandidate::Context context_;
  Selector selector_;
  bool is_graphic_;
  std::vector<Evaluation> failed_samples_;  // If no weight came near the quality.
};

}  // namespace

Result search(const Job& job, const Encoder& encoder) { return StillSearch(job, encoder).run(); }

}  // namespace palettize
