#include "mapping/parse/lz77_parser.hpp"

#include <algorithm>

namespace palettize {

Lz77Parser::Lz77Parser(CentreGrid& grid, const DitherRules& rules, const RateSettings& settings,
                       int width)
    : grid_(grid),
      centres_(grid.centres()),
      rules_(rules),
      costs_(settings.costs),
      length_bits_(settings.costs.length_bits),
      shortest_(1 + static_cast<int>(std::ranges::count(length_bits_.subspan(1), kNoSuchCopy))),
      slack_(settings.match_limits.slack),
      depth_(settings.depth),
      per_byte_(8 / depth_),
      bytes_(divide_up(width, per_byte_)),
      run_bits_(settings.costs.distance_bits(1, bytes_) + tuning().run_bits),
      window_(centres_, settings.costs, depth_, bytes_, settings.match_limits.copy_groups,
              settings.text_labels != nullptr),
      labels_(pixels()),
      byte_costs_(bytes_, per_byte_) {
  if (settings.text_labels != nullptr) edges_.emplace(centres_, window_, costs_.window);
}

// The format's compression finds the repeats among bound bytes by itself. Returns how many it took.
int Lz77Parser::take_bound(const RowGoals& goals, int at, int end_byte, Vec4* errors) {
  const int first = at * per_byte_;
  int byte = 0;
  for (int x = first; x < first + per_byte_; ++x) byte = byte << depth_ | goals.nearest[x];
  int end = first + per_byte_;
  while (end < end_byte * per_byte_ && (goals.bound[end] != 0 || goals.is_text(end)) &&
         goals.nearest[end] == goals.nearest[end - per_byte_])
    ++end;
  const int count = (end - first) / per_byte_;
  window_.push(static_cast<std::uint8_t>(byte), count);
  std::copy_n(&goals.nearest[first], count * per_byte_, &labels_[first]);
  std::fill_n(errors + first, count * per_byte_, Vec4{});
  return count;
}

inline Lz77Parser::Literal Lz77Parser::best_literal(const RowGoals& goals, int at,
                                                    Vec4 error) const {
  Literal literal{.cost = goals.literal_bits[static_cast<std::size_t>(at) * per_byte_]};
  for (int x = at * per_byte_; x < (at + 1) * per_byte_; ++x) {
    const PixelGoal& goal = goals.pixels[x];
    const Vec4 wanted = goal.error(error, Vec4{});
    std::int32_t label = 0;
    kernels().look_up(grid_, &wanted, 1, &label);
    if (goals.leave >= 0 &&
        goal.cost(wanted - goals.kept[x]) <= goal.cost(wanted - centres_[label]))
      label = goals.leave;
    error = wanted - goals.shown(x, label, centres_);
    literal.cost += goal.cost(error);
    literal.byte = static_cast<std::uint8_t>(literal.byte << depth_ | label);
  }
  return literal;
}

inline Step Lz77Parser::best_run(const RowGoals& goals, int x, const CopySearch& search,
                                 Step rival) const {
  const std::uint8_t byte = window_.byte_at(1);
  Vec4 error = search.left_error;
  float excess = run_bits_;
  Step best = rival;
  for (int length = 1; length < std::ssize(search.length_bits); ++length) {
    for (int pixel = 0; pixel < per_byte_; ++pixel, ++x) {
      error = goals.pixels[x].error(error, goals.shown(x, window_.label_in(byte, pixel), centres_));
      excess += goals.pixels[x].cost(error);
    }
    excess -= search.expected_costs[length - 1];
    if (excess >= best.excess + search.slack) break;
    if (excess + length_bits_[length] < best.excess)
      best = {excess + length_bits_[length], length, 1};
  }
  return best;
}

// The nearest entry may be too rare to be worth its bits.
inline Lz77Parser::Literal Lz77Parser::best_text_literal(const RowGoals& goals, int x, Vec4 error,
                                                         Literal nearest) const {
  constexpr float kBitsForNotBeingACopy = 1;
  const PixelGoal& goal = goals.pixels[x];
  const auto price = [&](int label) {
    return Literal{static_cast<std::uint8_t>(label),
                   goal.cost(goal.error(error, goals.shown(x, label, centres_))) +
                       goals.label_bits[label] + kBitsForNotBeingACopy};
  };
  return std::ranges::min({price(goals.nearest[x]), price(nearest.byte)}, {}, &Literal::cost);
}

inline Step Lz77Parser::try_distance(const RowGoals& goals, int x, const CopySearch& search,
                                     int distance, Step rival) const {
  if (distance < 1 || distance > std::min<std::int64_t>(window_.position(), costs_.window))
    return rival;
  constexpr float kMaxSetback = 12;  // In bits.
  const std::uint8_t* labels = window_.bytes_at(distance);
  const int longest = std::min(static_cast<int>(search.length_bits.size()) - 1, distance);
  const float distance_bits = costs_.distance_bits(distance, bytes_ + costs_.row_prefix);
  Vec4 error = search.left_error;
  float excess = distance_bits;
  float least_excess = excess;
  for (int length = 1; length <= longest; ++length, ++x) {
    error = goals.pixels[x].error(error, goals.shown(x, labels[length - 1], centres_));
    excess += goals.pixels[x].cost(error) - search.expected_costs[length - 1];
    least_excess = std::min(least_excess, excess);
    if (excess > least_excess + kMaxSetback) break;
    if (excess + length_bits_[length] < rival.excess)
      rival = {excess + length_bits_[length], length, distance};
  }
  return rival;
}

// Strokes continue from the rows above, and glyphs recur anywhere.
Step Lz77Parser::best_text_copy(const RowGoals& goals, int x, const CopySearch& search,
                                Step rival) {
  const int row = bytes_ + costs_.row_prefix;
  for (const int distance : {row, row + 1, row - 1, 2 * row})
    rival = try_distance(goals, x, search, distance, rival);
  const int longest = static_cast<int>(search.length_bits.size()) - 1;
  const int max_offset = std::min(longest, EdgeIndex::kMaxOffset);
  int offset = 0;
  while (offset < max_offset && goals.nearest[x + offset] == window_.byte_at(1)) ++offset;
  // In a photograph, a copy from nearby is seldom beaten.
  constexpr int kGoodDitheredLength = 4;
  if (offset == max_offset || (!goals.is_text(x) && rival.length >= offset + kGoodDitheredLength))
    return rival;
  Signature signature{};
  for (int i = 0; i < std::ssize(signature); ++i)
    signature[i] =
        EdgeIndex::get_tone(search.goals[std::clamp(offset - 1 + i, 0, longest - 1)].target);
  for (const int distance :
       edges_->find_distances(signature,
                              {goals.nearest_entry(x + offset),
                               goals.nearest_entry(x + std::min(offset + 1, longest - 1))},
                              offset))
    rival = try_distance(goals, x, search, distance, rival);
  return rival;
}

void Lz77Parser::fill(cv::Range columns, std::int32_t label) {
  int byte = 0;
  for (int pixel = 0; pixel < per_byte_; ++pixel) byte = byte << depth_ | label;
  window_.push(static_cast<std::uint8_t>(byte), columns.size() / per_byte_);
  std::fill_n(&labels_[columns.start], columns.size(), label);
}

void Lz77Parser::parse(cv::Range columns, const RowGoals& goals, Vec4* errors) {
  const int begin = columns.start / per_byte_;
  const int end_byte = divide_up(columns.end, per_byte_);
  byte_costs_.set(goals, centres_, begin, end_byte);
  const Kernels& kernel = kernels();
  Vec4 error{};
  for (int at = begin; at < end_byte;) {
    if (goals.is_bound(at, per_byte_)) {
      at += take_bound(goals, at, end_byte, errors);
      error = Vec4{};
      continue;
    }
    int x = at * per_byte_;
    const bool is_text = goals.is_text(x);
    Literal literal = best_literal(goals, at, error);
    if (is_text) literal = best_text_literal(goals, x, error, literal);
    const int longest = std::min(static_cast<int>(length_bits_.size()) - 1, end_byte - at);
    const CopySearch search{&goals.pixels[x],
                            &byte_costs_[at],
                            slack_,
                            error,
                            window_.shown(),
                            window_.groups(),
                            shortest_,
                            length_bits_.first(longest + 1),
                            goals.leave >= 0 ? &goals.kept[x] : nullptr,
                            goals.leave >= 0 ? centres_[goals.leave][kAlphaAxis] : 0};
    Step step = best_run(goals, x, search, {literal.cost - byte_costs_[at]});
    if (!is_text) step = kernel.best_copy(search, step);
    if (edges_) step = best_text_copy(goals, x, search, step);
    byte_costs_.learn(at, step);
    for (const int end = at + step.length; at < end; ++at) {
      const std::uint8_t byte = step.distance == 0 ? literal.byte : window_.byte_at(step.distance);
      window_.push(byte);
      for (int pixel = 0; pixel < per_byte_; ++pixel, ++x) {
        labels_[x] = window_.label_in(byte, pixel);
        errors[x] = error = goals.bound[x] != 0 ? Vec4{}
                                                : rules_.limited(goals.pixels[x].error(
                                                      error, goals.shown(x, labels_[x], centres_)));
      }
    }
  }
}

}  // namespace palettize
