#pragma once

#include <memory>
#include <string>
#include <vector>

#include "options/plan.hpp"

namespace palettize {

/// The result of one pass over a still or a clip. It may put off measuring until it is asked.
class Candidate {
 public:
  /// `rate_weight` is that of a pass whose size falls as its weight rises, and otherwise 0.
  explicit Candidate(float rate_weight) : rate_weight_(rate_weight) {}
  virtual ~Candidate() = default;

  [[nodiscard]] float rate_weight() const { return rate_weight_; }
  virtual double quality() = 0;
  virtual std::uint64_t size() = 0;
  virtual std::size_t count_colors() = 0;
  /// Nothing of the picture is left, so it is no way to fit a limit.
  virtual bool is_blank() = 0;

 private:
  float rate_weight_;
};

/// Keeps the candidate that serves the target best. All choosing among a search's results is here.
class Selector {
 public:
  explicit Selector(Target target) : target_(target) {}

  void offer(std::shared_ptr<Candidate> candidate);

  /// The best candidate so far, or null while none meets the target.
  [[nodiscard]] Candidate* winner() const {
    return best_ && meets_target(*best_) ? best_.get() : nullptr;
  }

  /// The best one. It adds a note if that falls short, and throws Error if none fits a limit on
  /// bytes.
  Candidate& take(std::vector<std::string>& notes) const;

 private:
  [[nodiscard]] bool meets_target(Candidate& candidate) const;
  [[nodiscard]] bool beats_best(Candidate& candidate) const;

  Target target_;
  std::shared_ptr<Candidate> best_;
};

/// The score of a picture that is equal to its original.
inline constexpr double kExactQuality = 100;

/// Whether a lossy file is enough smaller than an exact one to be worth its loss.
bool is_worth_loss(std::uint64_t lossy_size, std::uint64_t exact_size);

/// The note that a quality was not reached.
std::string describe_shortfall(double target, std::size_t color_count, double quality);

void add_poor_fit_note(double quality, std::vector<std::string>& notes);

/// Throws Error if `quality` is below the plan's floor.
void enforce_min_quality(const Plan& plan, double quality);

}  // namespace palettize
