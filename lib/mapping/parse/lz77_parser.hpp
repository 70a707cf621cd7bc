#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mapping/parse/copy_window.hpp"
#include "mapping/parse/edge_index.hpp"
#include "mapping/parse/rate_aware.hpp"
#include "mapping/parse/row_goals.hpp"

namespace palettize {

/// Parses the rows of one strip from left to right, in steps of a literal, a run of the byte
/// before, or a copy.
class Lz77Parser {
 public:
  Lz77Parser(CentreGrid& grid, const DitherRules& rules, const RateSettings& settings, int width);

  /// The row's width, filled up to whole bytes.
  [[nodiscard]] int pixels() const { return bytes_ * per_byte_; }

  /// A row is made from left to right, in pieces of whole bytes.
  void start_row() { window_.start_row(); }
  void fill(cv::Range columns, std::int32_t label);
  /// `errors` gets the blurred errors.
  void parse(cv::Range columns, const RowGoals& goals, Vec4* errors);

  [[nodiscard]] std::span<const std::int32_t> labels() const { return labels_; }

 private:
  struct Literal {
    std::uint8_t byte = 0;
    float cost = 0;
  };

  // Each `at` counts bytes from the row's start, and `error` is that on the left of it.
  int take_bound(const RowGoals& goals, int at, int end_byte, Vec4* errors);
  [[nodiscard]] Literal best_literal(const RowGoals& goals, int at, Vec4 error) const;
  [[nodiscard]] Literal best_text_literal(const RowGoals& goals, int x, Vec4 error,
                                          Literal nearest) const;
  [[nodiscard]] Step best_run(const RowGoals& goals, int x, const CopySearch& search,
                              Step rival) const;
  [[nodiscard]] Step try_distance(const RowGoals& goals, int x, const CopySearch& search,
                                  int distance, Step rival) const;
  Step best_text_copy(const RowGoals& goals, int x, const CopySearch& search, Step rival);

  CentreGrid& grid_;
  const CentreSet& centres_;
  const DitherRules& rules_;
  const TokenCosts& costs_;
  std::span<const float> length_bits_;
  int shortest_;
  float slack_;
  int depth_;
  int per_byte_;
  int bytes_;
  float run_bits_;
  CopyWindow window_;
  std::optional<EdgeIndex> edges_;
  std::vector<std::int32_t> labels_;
  ByteCostEstimator byte_costs_;
};

}  // namespace palettize
