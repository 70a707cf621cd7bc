#include "rate/selector.hpp"

#include <cmath>

#include "base/format_text.hpp"

namespace palettize {

bool is_worth_loss(std::uint64_t lossy_size, std::uint64_t exact_size) {
  constexpr double kMinSaving = 0.1;
  return static_cast<double>(lossy_size) <= (1 - kMinSaving) * static_cast<double>(exact_size);
}

std::string describe_shortfall(double target, std::size_t color_count, double quality) {
  return format_text("quality {} is out of reach with {} colours; {:.1f} was reached", target,
                     color_count, quality);
}

void add_poor_fit_note(double quality, std::vector<std::string>& notes) {
  constexpr double kPoorQuality = 30;
  if (quality < kPoorQuality)
    notes.push_back(format_text("the best picture that fits is poor, at quality {:.1f}", quality));
}

void enforce_min_quality(const Plan& plan, double quality) {
  if (quality >= plan.min_quality) return;
  throw Error(format_text("quality {:.1f} is below `min_quality` {}", std::floor(quality * 10) / 10,
                          plan.min_quality),
              ErrorCode::low_quality);
}

bool Selector::meets_target(Candidate& candidate) const {
  return target_.kind == Target::Kind::bytes
             ? static_cast<double>(candidate.size()) <= target_.value
             : candidate.quality() >= target_.value;
}

bool Selector::beats_best(Candidate& candidate) const {
  const bool meets = meets_target(candidate);
  if (meets != meets_target(*best_)) return meets;
  // Until the target is met, come closer to it; from then on, gain on the other measure.
  const bool seeks_quality = (target_.kind == Target::Kind::bytes) == meets;
  if (meets && !seeks_quality) {
    const bool is_exact = candidate.quality() >= kExactQuality;
    if (is_exact != (best_->quality() >= kExactQuality))
      return is_exact ? !is_worth_loss(best_->size(), candidate.size())
                      : is_worth_loss(candidate.size(), best_->size());
  }
  if (meets && candidate.rate_weight() > 0 && best_->rate_weight() > 0)
    return (candidate.rate_weight() > best_->rate_weight()) != seeks_quality;
  if (seeks_quality) return candidate.quality() > best_->quality();
  return candidate.size() <= best_->size();
}

void Selector::offer(std::shared_ptr<Candidate> candidate) {
  if (target_.kind == Target::Kind::bytes && candidate->is_blank()) return;
  if (!best_ || beats_best(*candidate)) best_ = std::move(candidate);
}

Candidate& Selector::take(std::vector<std::string>& notes) const {
  const bool limits_bytes = target_.kind == Target::Kind::bytes;
  const bool is_met = winner() != nullptr;
  if (limits_bytes && !is_met) {
    throw Error(
        format_text("it does not fit in {:.0f} bytes{}", target_.value,
                    best_ ? format_text("; the smallest result had {}", best_->size()) : ""),
        ErrorCode::too_many_bytes);
  }

  const double quality = best_->quality();
  if (limits_bytes) add_poor_fit_note(quality, notes);
  if (!is_met) notes.push_back(describe_shortfall(target_.value, best_->count_colors(), quality));
  return *best_;
}

}  // namespace palettize
