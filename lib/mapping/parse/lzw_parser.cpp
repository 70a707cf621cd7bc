#include "mapping/parse/lzw_parser.hpp"

#include <algorithm>
#include <cmath>

namespace palettize {
namespace {

constexpr int kLanes = StringTree::kLanes;
constexpr int kNone = StringTree::kNone;
// How many Siblings are tried at one pixel, at most.
constexpr std::size_t kMostTried = 96;

// The share of the slack by which a string may trail the cheapest one of its length.
constexpr float kBeam = 0.75F;

// A GIF's alpha is on or off, so three axes do if invisible points lie far along one.
Vec4 folded(Vec4 point) {
  constexpr float kApart = 1e4F;
  point[0] += point[kAlphaAxis] * kApart;
  return point;
}

std::vector<Vec4> folded(const CentreSet& centres) {
  std::vector<Vec4> colors(centres.size());
  for (std::size_t i = 0; i < colors.size(); ++i) colors[i] = folded(centres[i]);
  return colors;
}

int first_invisible(const CentreSet& centres) {
  for (std::size_t i = 0; i < centres.size(); ++i) {
    if (!is_opaque(centres[i])) return static_cast<int>(i);
  }
  return kNone;
}

}  // namespace

// Extends strings by one pixel.
class LzwParser::BeamSearch {
 public:
  BeamSearch(const RowGoals& goals, int x, Tried* out) : first_(out), out_(out) {
    const PixelGoal& goal = goals.pixels[x];
    const Vec4 target = folded(goal.target);
    const Vec4 kept = goals.leave >= 0 ? folded(goals.kept[x]) : Vec4{};
    for (int axis = 0; axis < 3; ++axis) kept_[axis] = splat(kept[axis]);
    target_ = target;
    carry_ = goal.carry;
    light_weight_ = splat(goal.weight[0]);
    color_weight_ = splat(goal.weight[1]);
  }

  void add(const Siblings& siblings, Vec4 left_error, Vec4 cost) {
    const Vec4 wanted = target_ + left_error * carry_;
    std::array<Vec4, 3> error{};
    for (int axis = 0; axis < 3; ++axis)
      error[axis] = wanted[axis] - (siblings.color[axis] + siblings.leaves * kept_[axis]);
    cost += error[0] * error[0] * light_weight_ +
            (error[1] * error[1] + error[2] * error[2]) * color_weight_;
    least_ = lower(least_, cost);
    *out_++ = {error, cost, siblings.strings};
  }

  [[nodiscard]] std::span<const Tried> tried() const { return {first_, out_}; }
  [[nodiscard]] float least() const {
    return std::min(std::min(least_[0], least_[1]), std::min(least_[2], least_[3]));
  }

 private:
  Tried* first_;
  Tried* out_;
  Vec4 target_;
  Vec4 carry_;
  std::array<Vec4, 3> kept_{};
  Vec4 light_weight_;
  Vec4 color_weight_;
  Vec4 least_ = splat(HUGE_VALF);
};

LzwParser::LzwParser(CentreGrid& grid, const DitherRules& rules, const RateSettings& settings,
                     int width)
    : centres_(grid.centres()),
      rules_(rules),
      slack_(settings.match_limits.slack),
      leave_(settings.backdrop != nullptr ? first_invisible(centres_) : kNone),
      tree_(folded(centres_), leave_),
      starts_(centres_.size()),
      byte_costs_(width, 1),
      labels_(width),
      tried_{std::vector<Tried>(kMostTried), std::vector<Tried>(kMostTried)},
      leads_(kMostTried * (kLanes + 1) + 1) {}

void LzwParser::fill(cv::Range columns, std::int32_t label) {
  for (int x = columns.start; x < columns.end; ++x)
    tree_.add(static_cast<std::uint8_t>(labels_[x] = label));
}

const LzwParser::Starts& LzwParser::starts_for(int label) {
  Starts& starts = starts_[label];
  if (starts[0].count > 0) return starts;
  std::array<std::pair<float, int>, 2 * kLanes> nearest;
  nearest.fill({HUGE_VALF, kNone});
  const auto offer = [&](int other, float distance) {
    if (distance >= nearest.back().first) return;
    std::size_t at = nearest.size() - 1;
    for (; at > 0 && nearest[at - 1].first > distance; --at) nearest[at] = nearest[at - 1];
    nearest[at] = {distance, other};
  };
  offer(label, 0);
  if (leave_ != kNone && leave_ != label) offer(leave_, 0);
  // Entries run from dark to light, so going outwards meets the nearest first.
  const auto count = static_cast<int>(centres_.size());
  for (int step = 1; step <= std::max(label, count - label); ++step) {
    for (const int other : {label - step, label + step}) {
      if (other >= 0 && other < count && is_opaque(centres_[other]))
        offer(other, squared_length(centres_[label] - centres_[other]));
    }
  }
  for (std::size_t i = 0; i < nearest.size() && nearest[i].second != kNone; ++i)
    tree_.join(starts[i / kLanes], nearest[i].second);
  return starts;
}

// The coder is greedy, so a label that can extend the open string will, and for nothing.
inline void LzwParser::try_starts(int nearest, Vec4 error, BeamSearch& beam) {
  constexpr float kCodeBits = 12;
  std::array<bool, kByteLabels> extends{};
  for (int i = tree_.open() == kNone ? kNone : tree_[tree_.open()].longer; i != kNone;) {
    const Siblings& longer = tree_.siblings(i);
    beam.add(longer, error, Vec4{});
    for (int lane = 0; lane < kLanes; ++lane)
      extends[tree_[longer.strings[lane]].label] |= lane < longer.count;
    i = longer.next;
  }
  for (const Siblings& starts : starts_for(nearest)) {
    Vec4 cost{};
    for (int lane = 0; lane < kLanes; ++lane)
      cost[lane] = extends[starts.strings[lane]] ? HUGE_VALF : kCodeBits;
    beam.add(starts, error, cost);
  }
}

// Breadth first through the dictionary, following the strings that stay near the cheapest.
LzwParser::Choice LzwParser::best_string(const RowGoals& goals, cv::Range rest, Vec4 error) {
  Choice best{{HUGE_VALF, 1}, goals.nearest_entry(rest.start)};
  BeamSearch beam(goals, rest.start, tried_[1].data());
  try_starts(goals.nearest_entry(rest.start), error, beam);
  float expected = 0;
  for (int length = 1;; ++length) {
    expected += byte_costs_[rest.start + length - 1];
    const float least = beam.least();
    const bool is_best = least - expected < best.step.excess;
    if (is_best) best.step = {least - expected, length};
    const float limit = std::min(best.step.excess + expected + slack_,
                                 least + (length == 1 ? slack_ : kBeam * slack_));

    const std::span<const Tried> tried = beam.tried();
    std::size_t leads = 0;
    int cheapest = 0;
    for (std::size_t i = 0; i < tried.size(); ++i) {
      for (int lane = 0; lane < kLanes; ++lane) {
        const float cost = tried[i].cost[lane];
        const std::int16_t string = tried[i].strings[lane];
        cheapest = cost == least ? string : cheapest;
        leads_[leads] = {static_cast<std::int16_t>(i), static_cast<std::int16_t>(lane),
                         tree_[string].longer};
        leads += static_cast<std::size_t>(cost < limit) &
                 static_cast<std::size_t>(tree_[string].longer != kNone);
      }
    }
    if (is_best) best.string = cheapest;
    if (leads == 0 || length == rest.size()) return best;

    beam = BeamSearch(goals, rest.start + length, tried_[(length + 1) % 2].data());
    for (std::size_t i = 0; i < std::min(leads, kMostTried); ++i) {
      const auto [from, lane, longer] = leads_[i];
      const Tried& before = tried[from];
      const Siblings& siblings = tree_.siblings(longer);
      beam.add(siblings,
               Vec4{before.error[0][lane], before.error[1][lane], before.error[2][lane], 0},
               splat(before.cost[lane]));
      leads_[leads] = {from, lane, siblings.next};
      leads += static_cast<std::size_t>(siblings.next != kNone);
    }
  }
}

void LzwParser::parse(cv::Range columns, const RowGoals& goals, Vec4* errors) {
  byte_costs_.set(goals, centres_, columns.start, columns.end);
  Vec4 error{};
  for (int x = columns.start; x < columns.end;) {
    Choice choice{{0, 1}, goals.nearest[x]};
    // A bound pixel has a choice only if its entry is what the canvas shows.
    if (goals.bound[x] == 0 ||
        (leave_ != kNone && same_bits(goals.kept[x], centres_[goals.nearest_entry(x)]))) {
      choice = best_string(goals, {x, columns.end}, error);
      byte_costs_.learn(x, choice.step);
    }
    const int end = x + choice.step.length;
    for (int at = end, string = choice.string; at-- > x; string = tree_[string].shorter)
      labels_[at] = tree_[string].label;
    tree_.add(std::span(labels_).subspan(x, end - x), choice.string);
    for (; x < end; ++x) {
      errors[x] = error =
          goals.bound[x] != 0
              ? Vec4{}
              : rules_.limited(goals.pixels[x].error(error, goals.shown(x, labels_[x], centres_)));
    }
  }
}

}  // namespace palettize
