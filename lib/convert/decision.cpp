#include <cmath>

#include "base/format_text.hpp"
#include "convert/source.hpp"
#include "image/colors.hpp"
#include "internal/option_table.hpp"
#include "rate/selector.hpp"

namespace palettize {
namespace {

class Decision {
 public:
  Decision(Source& source, const ConversionRequest& request)
      : source_(source),
        request_(request),
        options_(request.options),
        is_in_place_(request.preserve == Preserve::everything),
        may_grow_(request.preserve == Preserve::picture) {}

  Conversion decide() {
    if (std::optional<std::string> obstacle = source_.find_obstacle()) return keep(*obstacle);
    if (options_.lossless) return prefer_original(source_.repack(), "");

    std::optional<Conversion> exact = source_.encode_exactly();
    if (exact) {
      // Quantizing twice would add up two errors, of which only the second is measured.
      const bool is_final = !may_grow_ && source_.is_quantized();
      const bool has_reason = is_final && exact->action != Action::converted;
      exact = prefer_original(std::move(*exact), has_reason ? kAlreadyIndexed : "");
      if (fits(get_size(*exact)) && (is_final || !options_.quality)) return std::move(*exact);
    }

    // An original that fits already is no reason to give up any quality.
    const bool is_over_limit =
        options_.max_bytes && (may_grow_ || !can_keep() || !fits(source_.get_kept_size()));
    const std::optional<double> floor = get_quality_floor(is_over_limit);
    Source::Attempt lossy =
        source_.encode({.uses_max_bytes = is_over_limit, .needs_score = floor.has_value()});
    if (!lossy) return keep(lossy.error());
    if (options_.quality) lossy = prefer_default(std::move(*lossy));
    if (exact && fits(get_size(*exact)) && !beats_exact(*lossy, *exact)) return std::move(*exact);

    if ((!may_grow_ || options_.quality) && !request_.needs_labels && is_no_smaller(*lossy))
      return keep(kNoSmaller);
    if (floor && lossy->quality && *lossy->quality < *floor)
      return keep(format_text("it would have scored {:.1f}, under {}",
                              std::floor(*lossy->quality * 10) / 10, *floor));
    return std::move(*lossy);
  }

 private:
  [[nodiscard]] bool fits(std::uint64_t size) const {
    return size <= options_.max_bytes.value_or(UINT64_MAX);
  }

  // The original can stand in for a result, unless the user asked for what it lacks.
  [[nodiscard]] bool can_keep() const {
    if (is_in_place_) return true;
    return (request_.preserve == Preserve::size_in_any_format || source_.has_output_format()) &&
           (!forces_conversion(options_) || source_.is_unchanged()) && source_.obeys_color_limits();
  }

  [[nodiscard]] bool is_no_smaller(const Conversion& result) const {
    return can_keep() &&
           get_size(result) >= (source_.obeys_color_limits() ? source_.get_kept_size()
                                                             : source_.get_original_size());
  }

  [[nodiscard]] Conversion keep(std::string reason) const {
    Conversion kept = source_.keep();
    kept.reason = std::move(reason);
    return kept;
  }

  // Both have the same pixels, so the figures hold for either.
  [[nodiscard]] Conversion prefer_original(Conversion exact, std::string reason) const {
    if (exact.action != Action::kept && !is_in_place_ && is_no_smaller(exact)) {
      Conversion kept = source_.keep();
      exact.action = kept.action;
      exact.encoded = std::move(kept.encoded);
      if (kept.animation) exact.animation = std::move(kept.animation);
      exact.notes = std::move(kept.notes);
      exact.losses = {};
      exact.mse = 0;
      exact.is_exact = true;
    }
    if (exact.reason.empty())
      exact.reason =
          reason.empty() && exact.action == Action::kept ? kNoSmaller : std::move(reason);
    return exact;
  }

  [[nodiscard]] bool beats_exact(const Conversion& lossy, const Conversion& exact) const {
    if (lossy.quality < options_.quality) return lossy.quality > exact.quality;
    return is_worth_loss(get_size(lossy), get_size(exact));
  }

  [[nodiscard]] Conversion prefer_default(Conversion result) const {
    if (!source_.may_lose_to_default(result)) return result;
    Source::Attempt plain = source_.encode({.uses_quality = false, .needs_score = true});
    if (!plain || get_size(*plain) > get_size(result) || plain->quality < result.quality)
      return result;
    if (plain->quality < options_.quality)
      plain->notes.push_back(
          describe_shortfall(*options_.quality, plain->colors, plain->quality.value_or(0)));
    return std::move(*plain);
  }

  // An only copy is replaced only if it scores well. A limit of the user's own stands in for that.
  [[nodiscard]] std::optional<double> get_quality_floor(bool is_over_limit) const {
    constexpr double kMinQuality = 70;  // Below this, most people see the loss at a glance.
    const bool limits_colors = std::cmp_less(get_color_count(options_), kByteLabels) ||
                               (options_.palette && request_.shared_mark.empty());
    if (!is_in_place_ || options_.min_quality || is_over_limit || limits_colors)
      return std::nullopt;
    return std::min(kMinQuality, options_.quality.value_or(kMinQuality));
  }

  Source& source_;
  const ConversionRequest& request_;
  const Options& options_;
  bool is_in_place_;
  bool may_grow_;
};

}  // namespace

Conversion choose_output(Source& source, const ConversionRequest& request) {
  return Decision(source, request).decide();
}

}  // namespace palettize
