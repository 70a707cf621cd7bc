#include "rate/lambda_search.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/effort.hpp"

namespace palettize {

double measure_gap(const Plan& plan, Candidate& candidate, double area_share) {
  if (plan.target.kind == Target::Kind::bytes)
    return std::log(plan.target.value * area_share / static_cast<double>(candidate.size()));
  return std::log(get_loss_ratio(candidate.quality(), plan.target.value));
}

LambdaSearch::LambdaSearch(const Plan& plan, const Start& start)
    : RateController(0),
      plan_(plan),
      start_(start),

      step_(std::numbers::ln2 / (start.steps_per_doubling * by_effort(plan.effort, 1, 1, 2))),
      finder_(start.weight, start.min_weight / 2, start.max_weight * 2, start.slope),
      first_untried_(static_cast<int>(get_grid_position(start.min_weight))),
      last_untried_(static_cast<int>(get_grid_position(start.max_weight))) {
  move_to(start.weight);
}

double LambdaSearch::get_grid_position(double weight) const {
  return std::log(weight / kMinWeight) / step_;
}

void LambdaSearch::move_to(double weight) {
  const double position = get_grid_position(weight);
  const bool limits_bytes = plan_.target.kind == Target::Kind::bytes;
  index_ = static_cast<int>(std::clamp<double>(
      limits_bytes ? std::ceil(position) : std::floor(position), first_untried_, last_untried_));
  const double on_grid = kMinWeight * std::exp(index_ * step_);
  finder_.move_to(on_grid);
  set_weight(static_cast<float>(on_grid));
}

bool LambdaSearch::has_overshot() const {
  return std::ranges::any_of(evaluations_, [](Evaluation pass) { return pass.gap < 0; });
}

bool LambdaSearch::fills_limit(const Selector& selector, double unused_share) const {
  Candidate* best = selector.winner();
  return best != nullptr &&
         static_cast<double>(best->size()) >= (1 - unused_share) * plan_.target.value;
}

bool LambdaSearch::plan_next_pass(Candidate& latest, const Selector& /*selector*/, int pass) {
  constexpr int kTypicalPasses = 3;
  // A pass this near the target, as a share of the usual step, shows that the next would miss it.
  constexpr double kMinStepShare = 0.8;
  const double gap = measure_gap(plan_, latest);
  evaluations_.push_back({weight(), gap});
  plan_.progress(static_cast<double>(pass) / (std::max(pass, kTypicalPasses) + 1));
  const double margin = plan_.target.kind == Target::Kind::bytes ? gap : -gap;
  if (margin >= 0 && margin < kMinStepShare * start_.slope * step_) return false;
  if (gap < 0) {
    first_untried_ = index_ + 1;
  } else {
    last_untried_ = index_ - 1;
  }
  if (first_untried_ > last_untried_ || pass == kMaxPasses) return false;
  finder_.next(gap);
  move_to(finder_.value());
  return true;
}

}  // namespace palettize
