#include "mapping/parse/entropy_table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace palettize {
namespace {

// Sums of cells, with `point` times `weight`.
void add_cell(ColorCells::Cell& total, const ColorCells::Cell& cell) {
  total.point += cell.point * cell.weight;
  total.weight += cell.weight;
  total.coded_count += cell.coded_count;
  total.grey_weight += cell.grey_weight;
}

}  // namespace

ColorCells::ColorCells(const PixelSource& source, const Space& space, const DitherRules& rules) {
  count_pixels(source, rules);
  const std::vector<Vec4> points = space.to_points(colors_);
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    cells_[i].point = points[i];
    cells_[i].grey_weight = is_grey(colors_[i]) ? cells_[i].weight[0] : 0;
    // A flat area takes its nearest entry at any price.
    if (rules.importance().is_solid(colors_[i])) cells_[i].coded_count = 0;
  }
  merge_rare_colors();
}

inline ColorCells::Cell& ColorCells::insert(Color color) {
  if (const std::int32_t cell = find_cell(color); cell >= 0) return cells_[cell];
  colors_.push_back(color);
  const bool grows = 2 * colors_.size() > slots_.size();
  if (grows) slots_.assign(std::size_t{1} << ++slot_bits_, {});
  for (std::size_t i = grows ? 0 : cells_.size(); i < colors_.size(); ++i)
    slots_[find_slot(colors_[i])] = {colors_[i], static_cast<std::int32_t>(i)};
  return cells_.emplace_back();
}

void ColorCells::count_block_row(const DitherRules& rules, std::span<const Color> row,
                                 std::span<const Color> above, cv::Point start) {
  constexpr int kBlock = Importance::kBlock;
  // Dither hides about half of a pixel's error, and the parse saves about half of its bits.
  constexpr float kDitheredFactor = 0.5F * kBlock;
  const int first = start.x;
  const int y = start.y;
  const auto block_class = rules.importance().block_classes(y)[first / kBlock];
  const bool is_text = rules.is_text(y, first);
  // One row of a solid or a dithered block stands for all four.
  if (block_class == Importance::BlockClass::settled || (!is_text && y % kBlock != 0)) return;
  if (block_class == Importance::BlockClass::solid) {
    if (row[first].a != 0)
      insert(row[first]).weight += rules.weigh_in_graphic(y, first, row[first]) * (kBlock * kBlock);
    return;
  }
  const float factor = is_text ? 1 : kDitheredFactor;
  for (int x = first; x < std::min(first + kBlock, static_cast<int>(row.size())); ++x) {
    if (row[x].a == 0) continue;
    Cell& cell = insert(row[x]);
    cell.weight += rules.weigh_in_graphic(y, x, row[x]) * factor;
    const bool repeats =
        packed(row[x]) == packed(above[x]) || (x > 0 && packed(row[x]) == packed(row[x - 1]));
    cell.coded_count += repeats ? 0 : factor;
  }
}

void ColorCells::count_pixels(const PixelSource& source, const DitherRules& rules) {
  std::vector<Color> row = source.row_buffer();
  std::vector<Color> above = source.row_buffer();
  for (int y = 0; y < source.height(); ++y) {
    row.swap(above);
    source.read(y, row.data());
    for (int x = 0; x < source.width(); x += Importance::kBlock)
      count_block_row(rules, std::span(row).first(source.width()), above, {x, y});
  }
}

void ColorCells::merge_rare_colors() {
  constexpr std::size_t kMaxCells = 3072;  // A dozen for each entry.
  constexpr std::size_t kOwnCells = kMaxCells / 3;
  if (cells_.size() <= kMaxCells) return;
  std::vector<std::int32_t> order(cells_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto rank = [&](std::int32_t i) {
    const float weight = cells_[i].weight[0];
    return std::pair(weight, i);
  };
  std::vector<std::int32_t> heaviest = order;
  std::ranges::nth_element(heaviest, heaviest.begin() + kOwnCells, std::greater(), rank);
  const auto threshold = rank(heaviest[kOwnCells]);
  std::vector<Cell> merged;
  for (unsigned shift = 2; merged.empty() || merged.size() > kMaxCells; ++shift) {
    merged.clear();
    std::unordered_map<std::uint32_t, std::int32_t> bins;
    for (std::size_t i = 0; i < cells_.size() && merged.size() <= kMaxCells; ++i) {
      const Color color = colors_[i];
      const auto bin = [&](std::uint8_t level) {
        return static_cast<std::uint8_t>(level >> shift);
      };
      const Color key{bin(color.b), bin(color.g), bin(color.r),
                      color.a == kOpaque ? kOpaque : bin(color.a)};
      const auto next = static_cast<std::int32_t>(merged.size());
      const bool stays = is_grey(color) && color.a == kOpaque;
      order[i] = stays || rank(static_cast<std::int32_t>(i)) > threshold
                     ? next
                     : bins.emplace(packed(key), next).first->second;
      if (order[i] == next) merged.emplace_back();
      add_cell(merged[order[i]], cells_[i]);
    }
  }
  for (Cell& cell : merged) cell.point /= cell.weight;
  for (Slot& slot : slots_) slot.cell = slot.cell < 0 ? slot.cell : order[slot.cell];
  cells_ = std::move(merged);
}

EntropyTable::EntropyTable(const ColorCells& cells, std::vector<Color> colors,
                           const Settings& settings)
    : cells_(cells),
      colors_(std::move(colors)),
      label_bits_(colors_.size()),
      labels_(cells.cells().size()) {
  constexpr int kIterations = 8;
  assign_labels(settings);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    refit_entries(settings);
    assign_labels(settings);
  }
}

void EntropyTable::assign_labels(const Settings& settings) {
  const CentreSet centres(settings.space.to_points(colors_));
  std::vector<float> bits = label_bits_;
  bits.resize(padded(bits.size()));

  std::ranges::transform(cells_.cells(), labels_.begin(), [&](const ColorCells::Cell& cell) {
    Vec4 weight = cell.weight;
    if (is_opaque(cell.point) && centres.has_opaque()) weight[kAlphaAxis] *= kFarAway;
    return static_cast<std::uint8_t>(kernels().find_cheapest(
        centres.all(), cell.point, weight, bits.data(), settings.rate_weight * cell.coded_count));
  });
}

void EntropyTable::refit_entries(const Settings& settings) {
  constexpr float kSolidBits = 3;        // Its runs are copies, so its count says nothing.
  constexpr float kTableBits = 16;       // For the entry itself, shared by its pixels.
  constexpr float kMinGreyShare = 0.3F;  // An entry that serves so many greys is grey.
  std::vector<ColorCells::Cell> totals(colors_.size());
  float coded_count = 1;
  for (std::size_t i = 0; i < labels_.size(); ++i) {
    add_cell(totals[labels_[i]], cells_.cells()[i]);
    coded_count += cells_.cells()[i].coded_count;
  }
  ColorSet taken;
  for (const Color color : colors_) taken.insert(color);
  std::vector<Color> colors;
  label_bits_.clear();
  for (std::size_t i = 0; i < totals.size(); ++i) {
    const ColorCells::Cell& total = totals[i];
    const Freedom freedom = settings.get_freedom(colors_[i]);
    if (total.weight[0] == 0 && freedom != Freedom::pinned && !labels_.empty()) continue;
    Color& color = colors.emplace_back(colors_[i]);

    label_bits_.push_back(freedom == Freedom::droppable
                              ? kSolidBits
                              : std::log2(coded_count / (total.coded_count + 1)) +
                                    kTableBits / (total.coded_count + 1));
    if (freedom != Freedom::movable || total.weight[0] == 0) continue;
    Vec4 mean = total.point / total.weight;
    if (color.a == kOpaque) mean[kAlphaAxis] = 0;
    Color moved = settings.space.to_color(mean);
    if (total.grey_weight > kMinGreyShare * total.weight[0])
      moved.r = moved.g = moved.b = static_cast<std::uint8_t>((luma(moved) + 500) / 1000);
    moved = snap(moved, settings.bits);

    if (taken.insert(moved)) color = moved;
  }
  colors_ = std::move(colors);
}

}  // namespace palettize
