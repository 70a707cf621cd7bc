#pragma once

#include <functional>
#include <span>
#include <vector>

#include "mapping/mapping.hpp"

namespace palettize {

/// A graphic's colours, each with how much its error shows and how often its label is paid for.
/// Where there are too many, the rare ones share a cell with their neighbours.
class ColorCells {
 public:
  struct Cell {
    Vec4 point;
    Vec4 weight;
    /// Pixels that repeat their left or upper neighbour are nearly free, and are not counted.
    float coded_count;
    float grey_weight;  ///< The part of `weight`'s first axis that is from grey pixels.
  };

  ColorCells(const PixelSource& source, const Space& space, const DitherRules& rules);

  [[nodiscard]] std::span<const Cell> cells() const { return cells_; }
  /// The index of the colour's cell, or -1.
  [[nodiscard]] std::int32_t find_cell(Color color) const { return slots_[find_slot(color)].cell; }

 private:
  struct Slot {
    Color color;
    std::int32_t cell = -1;
  };

  [[nodiscard]] std::size_t find_slot(Color color) const {
    std::size_t slot = hash_bits(packed(color), slot_bits_);
    while (slots_[slot].cell >= 0 && packed(slots_[slot].color) != packed(color))
      slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }
  Cell& insert(Color color);
  void count_block_row(const DitherRules& rules, std::span<const Color> row,
                       std::span<const Color> above, cv::Point start);
  void count_pixels(const PixelSource& source, const DitherRules& rules);
  void merge_rare_colors();

  int slot_bits_ = 10;
  std::vector<Slot> slots_ = std::vector<Slot>(std::size_t{1} << slot_bits_);
  std::vector<Color> colors_;  // Of the cells, until they are merged.
  std::vector<Cell> cells_;
};

/// Entropy-constrained vector quantization (Chou, Lookabaugh and Gray, 1989): each colour has the
/// one label with the least error + rate weight * bits, so equal glyphs get equal labels.
class EntropyTable {
 public:
  enum class Freedom { pinned, droppable, movable };

  struct Settings {
    const Space& space;
    float rate_weight;
    Bits bits;
    std::function<Freedom(Color)> get_freedom;
  };

  /// Refits `colors`, and drops those that are not worth their bits. `cells` must outlive it.
  EntropyTable(const ColorCells& cells, std::vector<Color> colors, const Settings& settings);

  [[nodiscard]] const std::vector<Color>& colors() const { return colors_; }
  /// What each label costs as a literal.
  [[nodiscard]] std::span<const float> label_bits() const { return label_bits_; }
  /// The label for a colour that the cells hold, or -1.
  [[nodiscard]] std::int32_t find_label(Color color) const {
    const std::int32_t cell = cells_.find_cell(color);
    return cell < 0 ? cell : labels_[cell];
  }

 private:
  void assign_labels(const Settings& settings);
  void refit_entries(const Settings& settings);

  const ColorCells& cells_;
  std::vector<Color> colors_;
  std::vector<float> label_bits_;
  std::vector<std::uint8_t> labels_;  // By cell.
};

}  // namespace palettize
