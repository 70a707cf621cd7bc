#pragma once

#include <array>
#include <span>
#include <vector>

#include "mapping/parse/rate_aware.hpp"
#include "mapping/parse/row_goals.hpp"
#include "mapping/parse/string_tree.hpp"

namespace palettize {

/// Parses rows from left to right, each time into one of the strings that an LZW coder then knows.
/// It is used as an Lz77Parser is.
class LzwParser {
 public:
  LzwParser(CentreGrid& grid, const DitherRules& rules, const RateSettings& settings, int width);

  [[nodiscard]] int pixels() const { return static_cast<int>(labels_.size()); }
  void start_row() {}
  void fill(cv::Range columns, std::int32_t label);
  void parse(cv::Range columns, const RowGoals& goals, Vec4* errors);
  [[nodiscard]] std::span<const std::int32_t> labels() const { return labels_; }

 private:
  using Siblings = StringTree::Siblings;
  /// An entry and the nearest others, any of which may start a string in its place.
  using Starts = std::array<Siblings, 2>;

  // Four strings that have been followed up to a pixel.
  struct Tried {
    std::array<Vec4, 3> error;
    Vec4 cost;
    std::array<std::int16_t, StringTree::kLanes> strings;
  };
  // A lane of one, and Siblings that extend it.
  struct Lead {
    std::int16_t tried;
    std::int16_t lane;
    std::int16_t longer;
  };
  struct Choice {
    Step step;
    int string;
  };
  class BeamSearch;

  const Starts& starts_for(int label);
  void try_starts(int nearest, Vec4 error, BeamSearch& beam);
  Choice best_string(const RowGoals& goals, cv::Range rest, Vec4 error);

  const CentreSet& centres_;
  const DitherRules& rules_;
  float slack_;
  int leave_;
  StringTree tree_;
  std::vector<Starts> starts_;  // Each is filled on first use.
  ByteCostEstimator byte_costs_;
  std::vector<std::int32_t> labels_;
  std::array<std::vector<Tried>, 2> tried_;  // At even and at odd lengths.
  std::vector<Lead> leads_;
};

}  // namespace palettize
