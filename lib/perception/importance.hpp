#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "image/color_set.hpp"
#include "image/pixel_source.hpp"

namespace palettize {

/// Where in an image an error would show, per block of 4 x 4 pixels. The histogram, the dither,
/// the parse and the refit all read this one plane.
class Importance {
 public:
  static constexpr int kBlock = 4;

  enum class BlockClass : std::uint8_t {
    varied,
    near_solid,  ///< Between solid areas, where text and line art are.
    solid,       ///< All one solid colour, or invisible.
    settled,     ///< In an animation, as an earlier frame left it.
  };

  struct Block {
    /// From 1 where every error shows, towards 0 in heavy texture, which masks them. A clean
    /// outline masks little.
    float exposure;
    /// From 1 in a gradient with no grain at all, where even a step of one level is a band, to 0.
    float smoothness;

    [[nodiscard]] bool is_gradient() const { return smoothness >= 0.5F; }
  };

  struct Solid {
    Color color;
    double share;  ///< Of the image that its flat blocks cover.
  };

  explicit Importance(const PixelSource& source);

  /// That of an area whose corner is a block's, where errors count `emphasis` times: a float for
  /// each of the whole image's blocks, which is 0 for a settled one.
  [[nodiscard]] Importance emphasised(const cv::Mat& emphasis, cv::Rect area) const;

  /// The blocks that hold pixel row `y`.
  [[nodiscard]] std::span<const Block> blocks(int y) const {
    return std::span(blocks_).subspan(first_of(y), columns_);
  }
  [[nodiscard]] std::span<const BlockClass> block_classes(int y) const {
    return std::span(block_classes_).subspan(first_of(y), columns_);
  }

  [[nodiscard]] bool is_emphasised() const { return !emphasis_.empty(); }
  [[nodiscard]] float emphasis(int y, std::size_t block) const {
    return emphasis_.empty() ? 1 : emphasis_[first_of(y) + block];
  }

  /// Whether the colour fills a large area, or areas that end in hard edges, such as a page or a
  /// bar in a chart, and not the steps of a gradient. Those should come out exact and undithered.
  [[nodiscard]] bool is_solid(Color color) const { return solid_set_.contains(color); }
  /// The largest first.
  [[nodiscard]] std::span<const Solid> solids() const { return solids_; }

  /// As a screenshot is.
  [[nodiscard]] bool is_mostly_solid() const {
    double share = 0;
    for (const Solid& area : solids_) share += area.share;
    return share > 0.5;
  }

  /// Whether it has the flat areas of a drawn picture, as even a desktop with a wallpaper has.
  [[nodiscard]] bool is_graphic() const { return !text_exposures_.empty(); }
  /// In a graphic, like `exposure`, but any contrast masks errors, as a glyph's does its fringe's.
  [[nodiscard]] float text_exposure(int y, std::size_t block) const {
    return text_exposures_[first_of(y) + block];
  }

  /// The share of the image that is not solid, invisible or settled; above 0.
  [[nodiscard]] double varied_share() const { return varied_share_; }

 private:
  Importance() = default;

  [[nodiscard]] std::size_t first_of(int y) const {
    return static_cast<std::size_t>(y / kBlock) * columns_;
  }

  std::size_t columns_ = 0;
  std::vector<Block> blocks_;
  std::vector<BlockClass> block_classes_;
  std::vector<float> text_exposures_;
  std::vector<float> emphasis_;
  std::vector<Solid> solids_;
  ColorSet solid_set_;
  double varied_share_ = 1;
};

}  // namespace palettize
