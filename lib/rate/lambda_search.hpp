#pragma once

#include <cmath>
#include <vector>

#include "base/root_finder.hpp"
#include "rate/controller.hpp"

namespace palettize {

/// The logarithm of a ratio that rises with the weight, and is 1 at the target. The candidate
/// covers `area_share` of the picture.
double measure_gap(const Plan& plan, Candidate& candidate, double area_share = 1);

enum class Verdict { fits, too_large, no_smaller_can_win };

/// Tries counts from `least` to `greatest`, closing in on the greatest that fits.
template <class Judge>
void bisect_color_count(int least, int greatest, Judge judge) {
  constexpr double kCloseEnough = 1.05;
  int fitting = least - 1;
  int too_many = greatest + 1;
  while (too_many > fitting + 1 && too_many > fitting * kCloseEnough) {
    const int count = std::clamp(static_cast<int>(std::sqrt(1.0 * fitting * too_many)), fitting + 1,
                                 too_many - 1);
    const Verdict verdict = judge(count);
    if (verdict == Verdict::no_smaller_can_win) return;
    (verdict == Verdict::fits ? fitting : too_many) = count;
  }
}

/// Finds a still's weight by the secant method, with one weight for each pass. The weights come
/// from a fixed geometric grid, and the search ends at the one next to the target. So the result
/// does not depend on the path, and a looser target cannot lose to a tighter one by luck.
class LambdaSearch : public RateController {
 public:
  static constexpr int kMaxPasses = 16;
  static constexpr double kMinWeight =
      0.01;  ///< The grid starts here, where the parse changes nothing.

  struct Evaluation {
    float weight;
    double gap;
  };

  struct Start {
    double weight;
    double min_weight;
    double max_weight;
    double slope;  ///< The gap's growth per unit of the weight's logarithm.
    /// The steps have to be larger than the noise in a pass's size and score.
    int steps_per_doubling;
  };

  LambdaSearch(const Plan& plan, const Start& start);

  [[nodiscard]] const std::vector<Evaluation>& evaluations() const { return evaluations_; }
  [[nodiscard]] double get_step_ratio() const { return std::exp(step_); }
  [[nodiscard]] bool is_at_min_weight() const { return index_ == 0; }
  /// Whether any pass was larger than the limit.
  [[nodiscard]] bool has_overshot() const;
  /// Whether the winner leaves at most this share of the limit unused.
  [[nodiscard]] bool fills_limit(const Selector& selector, double unused_share) const;

 protected:
  bool plan_next_pass(Candidate& latest, const Selector& selector, int pass) override;

 private:
  [[nodiscard]] double get_grid_position(double weight) const;
  /// To the grid's weight on the side that meets the target, within the bracket.
  void move_to(double weight);

  const Plan& plan_;
  Start start_;
  double step_;  // Between the logarithms of the grid's weights.
  RootFinder finder_;
  int index_ = 0;
  int first_untried_;
  int last_untried_;
  std::vector<Evaluation> evaluations_;
};

}  // namespace palettize
