#pragma once

#include "image/token_costs.hpp"
#include "mapping/mapping.hpp"
#include "mapping/parse/entropy_table.hpp"

namespace palettize {

struct MatchSearchLimits {
  int copy_groups = 1;  ///< How widely to search, in CopyGroups.
  float slack = 8;      ///< How many bits a copy may fall behind before it is given up.
  /// Strips are parsed apart, so that threads can share them; each costs about a row of literals.
  int strip_rows = 128;
};

struct RateSettings {
  const TokenCosts& costs;
  /// The visible error that one bit of the file is worth; positive.
  float rate_weight = 1;
  int depth = 8;  ///< The bits that the file gives a label.
  MatchSearchLimits match_limits = {};
  const Backdrop* backdrop = nullptr;  ///< It needs an invisible entry.
  /// With this, and a `depth` of 8, a graphic's text is traded for bits too. Its colours are the
  /// palette.
  const EntropyTable* text_labels = nullptr;
};

/// Chooses labels, from at most 256, as a lossy LZ77 or LZW parse of their rows that minimises
/// visible error + rate weight * bits. The format's compression then finds the repeats that this
/// plants.
cv::Mat map_rate_aware(const MapRequest& request, const DitherRules& rules,
                       const RateSettings& settings);

}  // namespace palettize
