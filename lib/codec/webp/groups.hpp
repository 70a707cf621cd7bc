#pragma once

#include "codec/webp/tokens.hpp"

namespace palettize::webp {

using Prices = std::array<float, kSymbols>;

/// Each symbol's bits in a code made for these counts.
Prices prices_of(const Counts& counts);

/// Palettes run from dark to light, so tiles of like mean label start in one group.
void seed_groups(Tokens& tokens, const cv::Mat& bytes);

/// Moves each tile to the group whose code suits it best, and counts each group's symbols. Groups
/// that are left empty go.
void refine_groups(Tokens& tokens, int width);

}  // namespace palettize::webp
