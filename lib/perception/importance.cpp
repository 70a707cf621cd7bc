#include "perception/importance.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "base/parallel.hpp"
#include "image/colors.hpp"
#include "kernels/kernels.hpp"
#include "perception/tuning.hpp"

namespace palettize {
namespace {

static_assert(Importance::kBlock == kSummaryBlock);
constexpr int kBlockPixels = Importance::kBlock * Importance::kBlock;

// A neighbour within this many levels continues a gradient; a farther one is across an edge.
constexpr int kGentleStep = 4;
// A solid colour has at least this many more hard borders than twice its gentle ones.
constexpr int kSolidMargin = 8;

// Or it covers this share of the image, and has so many blocks for each vote against it, as a page
// under a soft shadow has.
constexpr double kLargeShare = 0.04;
constexpr std::int64_t kBlocksPerVoteAgainst = 3;

struct FlatArea {
  std::int64_t votes = 0;
  std::int64_t blocks = 0;
};

using Votes = std::unordered_map<std::uint32_t, FlatArea>;  // By packed colour.
using Summaries = std::vector<BlockSummary>;

Summaries summarise(const PixelSource& source, std::size_t columns) {
  Summaries blocks(columns * divide_up(source.height(), Importance::kBlock));
  const Bands bands(source.width(), source.height(), Importance::kBlock);
  const std::size_t stride = padded(source.width());
  parallel_workers(bands.count(), [&](WorkQueue& queue) {
    std::vector<Color> rows(stride * Importance::kBlock);
    while (const auto band = queue.next()) {
      for (int top = bands.begin(*band); top < bands.end(*band); top += Importance::kBlock) {
        for (int i = 0; i < Importance::kBlock; ++i) {
          Color* row = &rows[i * stride];
          source.read(std::min(top + i, source.height() - 1), row);
          std::fill(row + source.width(), row + stride, row[source.width() - 1]);
        }
        kernels().summarise_blocks(rows.data(), stride, columns,
                                   &blocks[top / Importance::kBlock * columns]);
      }
    }
  });
  return blocks;
}

float get_variance(const BlockSummary& block) {
  return static_cast<float>(block.squares * kBlockPixels - block.sum * block.sum) *
         (1.0F / (kBlockPixels * kBlockPixels));
}

// What a row of blocks holds, per pixel and in levels of luma, with the first and last repeated.
struct RowStatistics {
  explicit RowStatistics(std::size_t columns)
      : mean(round_up(columns, kAxes) + 2), variance(mean), upright(mean), slanted(mean) {}

  void set(std::span<const BlockSummary> row) {
    constexpr float kPerPixel = 1.0F / kBlockPixels;
    // A slope's sum, squared and times this, is the variance that the slope explains.
    constexpr float kPerSlope = kPerPixel / (kBlockPixels * 5);
    for (std::size_t x = 0; x < row.size(); ++x) {
      const BlockSummary& block = row[x];
      mean[x + 1] = block.sum * kPerPixel;
      variance[x + 1] = get_variance(block);
      upright[x + 1] =
          static_cast<float>(block.across * block.across - block.down * block.down) * kPerSlope;
      slanted[x + 1] = static_cast<float>(2 * block.across * block.down) * kPerSlope;
    }
    for (std::vector<float>* plane : {&mean, &variance, &upright, &slanted}) {
      plane->front() = (*plane)[1];
      (*plane)[row.size() + 1] = (*plane)[row.size()];
    }
  }

  std::vector<float> mean;
  std::vector<float> variance;
  // The structure tensor's part that has a direction. Slopes that cross cancel in its sums.
  std::vector<float> upright;
  std::vector<float> slanted;
};

Vec4 four_at(const float* values) { return Vec4{values[0], values[1], values[2], values[3]}; }

// Four blocks' values, for each of their neighbours above, below, left and right, and their own.
using Cross = std::array<Vec4, 5>;

// From each block and its four neighbours, four blocks at a time.
void weigh_blocks(const RowStatistics& above, const RowStatistics& row, const RowStatistics& below,
                  std::span<Importance::Block> out) {
  // Beside a calm block, contrast is an outline, and masks at most this many times what that does.
  constexpr float kOutlineMasking = 5;
  constexpr float kCalmVariance = 2;
  // The variance, other than that of a steady slope, at which grain starts to hide bands.
  constexpr float kGrain = 1.5F;
  constexpr float kSlopeIgnored = 0.9F;
  constexpr float kNoVariance = 0.01F;
  const Tuning tuned = tuning();
  const auto blend = [&](const Cross& v) {
    return ((v[0] + v[1]) + (v[2] + v[3])) * ((1 - tuned.own_share) / 4) + v[4] * tuned.own_share;
  };
  for (std::size_t x = 0; x < out.size(); x += kAxes) {
    const auto around = [&](auto plane) {
      return Cross{four_at(&(above.*plane)[x + 1]), four_at(&(below.*plane)[x + 1]),
                   four_at(&(row.*plane)[x]), four_at(&(row.*plane)[x + 2]),
                   four_at(&(row.*plane)[x + 1])};
    };
    Cross steps = around(&RowStatistics::mean);
    const Vec4 mean = blend(steps);
    for (Vec4& step : steps) step = (step - mean) * (step - mean);
    const Cross variances = around(&RowStatistics::variance);
    const Vec4 within = blend(variances);
    Vec4 calmest = variances[0];
    for (const Vec4 variance : variances) calmest = lower(calmest, variance);
    const Vec4 upright = blend(around(&RowStatistics::upright));
    const Vec4 slanted = blend(around(&RowStatistics::slanted));
    Vec4 directed = upright * upright + slanted * slanted;
    for (int i = 0; i < kAxes; ++i) directed[i] = std::sqrt(directed[i]);
    const Vec4 texture = (within + tuned.step_share * blend(steps)) *
                         (1 - tuned.edge_discount * directed / (within + kNoVariance));
    const Vec4 masking = lower(texture, kOutlineMasking * (kCalmVariance + calmest));
    const Vec4 exposure = tuned.half_masking_variance / (tuned.half_masking_variance + masking);
    const Vec4 smooth = kGrain / (kGrain + (within - kSlopeIgnored * directed));
    for (std::size_t i = 0; i < std::min<std::size_t>(kAxes, out.size() - x); ++i)
      out[x + i] = {exposure[i], smooth[i] * smooth[i]};
  }
}

bool is_same_flat(const BlockSummary& flat, const BlockSummary& other) {
  return other.flat && packed(flat.first) == packed(other.first);
}

// +1 if `other` lies across a hard edge from a flat block, -2 if it continues a gradient.
inline int border_vote(const BlockSummary& flat, const BlockSummary& other) {
  if (is_same_flat(flat, other)) return 0;
  const Color a = flat.first;
  const Color b = other.first;
  const int step = std::max(
      {std::abs(a.b - b.b), std::abs(a.g - b.g), std::abs(a.r - b.r), std::abs(a.a - b.a)});
  const int level = flat.sum / kBlockPixels;
  const int squared_gap = other.squares - 2 * level * other.sum + flat.squares;
  return step > kGentleStep || squared_gap > kBlockPixels * kGentleStep * kGentleStep ? 1 : -2;
}

void vote_on_borders(const BlockSummary* above, const BlockSummary* row, const BlockSummary* below,
                     std::size_t columns, Votes& votes) {
  for (std::size_t x = 0; x < columns; ++x) {
    if (!row[x].flat) continue;
    const std::size_t first = x;
    std::int64_t total = border_vote(row[x], row[x > 0 ? x - 1 : x]);
    for (;; ++x) {
      total += border_vote(row[x], above[x]) + border_vote(row[x], below[x]);
      if (x + 1 == columns || !is_same_flat(row[x], row[x + 1])) break;
    }
    FlatArea& area = votes[packed(row[x].first)];
    area.votes += total + border_vote(row[x], row[x + 1 < columns ? x + 1 : x]);
    area.blocks += static_cast<std::int64_t>(x + 1 - first);
  }
}

// Marks the blocks that have solid ones on opposite sides, as text has and a picture's edge has
// not.
void mark_grounds(const Summaries& blocks, std::size_t columns, const ColorSet& solids,
                  std::vector<Importance::BlockClass>& block_classes) {
  constexpr std::size_t kWidestGap = 8;  // In blocks: a line of large text.
  const std::size_t rows = blocks.size() / columns;
  std::vector<std::size_t> solid_above(columns, SIZE_MAX - kWidestGap - 1);
  Color known = kTransparent;
  bool known_is_solid = false;
  for (std::size_t y = 0; y < rows; ++y) {
    std::size_t solid_left = SIZE_MAX - kWidestGap - 1;
    for (std::size_t x = 0; x < columns; ++x) {
      const BlockSummary& block = blocks[y * columns + x];
      if (!block.flat) continue;
      if (packed(block.first) != packed(known))
        known_is_solid = solids.contains(known = block.first);
      if (block.first.a == 0) block_classes[y * columns + x] = Importance::BlockClass::solid;
      if (!known_is_solid) continue;
      const std::size_t across = x - std::exchange(solid_left, x);
      const std::size_t down = y - std::exchange(solid_above[x], y);
      block_classes[y * columns + x] = Importance::BlockClass::solid;
      for (std::size_t i = 1; i < across && across <= kWidestGap + 1; ++i)
        block_classes[y * columns + x - i] = Importance::BlockClass::near_solid;
      for (std::size_t i = 1; i < down && down <= kWidestGap + 1; ++i)
        block_classes[(y - i) * columns + x] = Importance::BlockClass::near_solid;
    }
  }
}

std::vector<float> measure_text_exposures(const Summaries& blocks, std::size_t columns) {
  using fitted::graphic::kHalfMaskingVariance;
  using fitted::graphic::kOwnShare;
  std::vector<float> variances(blocks.size());
  std::ranges::transform(blocks, variances.begin(), get_variance);
  std::vector<float> exposures(blocks.size());
  for (std::size_t first = 0; first < blocks.size(); first += columns) {
    const float* row = &variances[first];
    const float* above = first > 0 ? row - columns : row;
    const float* below = first + columns < blocks.size() ? row + columns : row;
    for (std::size_t x = 0; x < columns; ++x) {
      const float around =
          (above[x] + below[x]) + (row[x > 0 ? x - 1 : x] + row[std::min(x + 1, columns - 1)]);
      exposures[first + x] = kHalfMaskingVariance / (kHalfMaskingVariance + kOwnShare * row[x] +
                                                     (1 - kOwnShare) / 4 * around);
    }
  }
  return exposures;
}

}  // namespace

Importance::Importance(const PixelSource& source) : columns_(divide_up(source.width(), kBlock)) {
  const Summaries summaries = summarise(source, columns_);
  const int rows = divide_up(source.height(), kBlock);
  const auto row_at = [&](int y) {
    return std::span(summaries).subspan(std::clamp(y, 0, rows - 1) * columns_, columns_);
  };
  blocks_.resize(summaries.size());
  Votes votes;
  std::mutex votes_mutex;
  parallel_rows(source.width(), rows, [&](int begin, int end) {
    Votes band_votes;
    RowStatistics above(columns_);
    RowStatistics row(columns_);
    RowStatistics below(columns_);
    row.set(row_at(begin - 1));
    below.set(row_at(begin));
    for (int y = begin; y < end; ++y) {
      std::swap(above, row);
      std::swap(row, below);
      below.set(row_at(y + 1));
      weigh_blocks(above, row, below, std::span(blocks_).subspan(y * columns_, columns_));
      vote_on_borders(row_at(y - 1).data(), row_at(y).data(), row_at(y + 1).data(), columns_,
                      band_votes);
    }
    const std::lock_guard lock(votes_mutex);
    for (const auto& [color, area] : band_votes) {
      votes[color].votes += area.votes;
      votes[color].blocks += area.blocks;
    }
  });
  std::size_t varied = summaries.size();
  for (const auto& [color, area] : votes) {
    const double share = static_cast<double>(area.blocks) / static_cast<double>(summaries.size());
    const bool is_large =
        share >= kLargeShare &&
        area.blocks >= std::max<std::int64_t>(kSolidMargin, -area.votes * kBlocksPerVoteAgainst);
    if (area.votes < kSolidMargin && !is_large && color != packed(kTransparent)) continue;
    varied -= area.blocks;
    if (color == packed(kTransparent)) continue;
    solids_.push_back({std::bit_cast<Color>(color), share});
    solid_set_.insert(solids_.back().color);
  }
  varied_share_ =
      static_cast<double>(std::max<std::size_t>(varied, 1)) / static_cast<double>(summaries.size());
  std::ranges::sort(solids_, std::greater(),
                    [](const Solid& solid) { return std::pair(solid.share, packed(solid.color)); });
  block_classes_.resize(summaries.size());
  if (varied < summaries.size()) mark_grounds(summaries, columns_, solid_set_, block_classes_);
  // The clipped or compressed parts of a photograph seldom come to this.
  constexpr double kMinFlatShareInGraphics = 0.18;
  if (static_cast<double>(std::ranges::count(summaries, true, &BlockSummary::flat)) >
      kMinFlatShareInGraphics * static_cast<double>(summaries.size()))
    text_exposures_ = measure_text_exposures(summaries, columns_);
}

Importance Importance::emphasised(const cv::Mat& emphasis, cv::Rect area) const {
  Importance part;
  part.columns_ = divide_up(area.width, kBlock);
  part.solids_ = solids_;
  part.solid_set_ = solid_set_;
  std::size_t varied = 0;
  for (int y = area.y; y < area.br().y; y += kBlock) {
    for (int x = area.x / kBlock; x < divide_up(area.br().x, kBlock); ++x) {
      const float times = part.emphasis_.emplace_back(emphasis.at<float>(y / kBlock, x));
      part.blocks_.push_back(blocks(y)[x]);
      if (is_graphic()) part.text_exposures_.push_back(text_exposure(y, x));
      const BlockClass block_class =
          part.block_classes_.emplace_back(times == 0 ? BlockClass::settled : block_classes(y)[x]);
      varied += block_class == BlockClass::varied || block_class == BlockClass::near_solid ? 1 : 0;
    }
  }
  part.varied_share_ = static_cast<double>(std::max<std::size_t>(varied, 1)) /
                       static_cast<double>(part.blocks_.size());
  return part;
}

}  // namespace palettize
