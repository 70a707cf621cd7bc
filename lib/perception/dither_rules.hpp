#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "color/gamut_map.hpp"
#include "color/space.hpp"
#include "perception/importance.hpp"

namespace palettize {

struct DitherSettings {
  float strength = 1;
  /// The palette was made for this image, so only small errors are left to hide. Otherwise
  /// mixtures must stand in for missing colours, in flat areas too.
  bool fitted = true;
  /// How far the eye is taken to blur errors together: from 0, not at all, to 1, without end.
  float blur = 1;
  float blur_in_texture = 1;
  float band_care = 1;  ///< How many times the usual weight errors in gradients get.
  float blur_if_smooth = 0.95F;
  float outline_care = 0;  ///< In a graphic, the weight of an error on a clean outline.
};

/// The model of visible error that every dither and the palette's refit share. A pixel's error,
/// plus a share of the errors of the pixels before it, is its blurred error; what shows is the sum
/// of the squares of those, each weighted by how little the texture around it hides.
class DitherRules {
 public:
  DitherRules(const Space& space, std::span<const Color> palette, const Importance& importance,
              const DitherSettings& settings);

  /// The points that the dither aims at, which mixtures of the entries can reach. Both arrays are
  /// padded.
  void aim(const Color* colors, std::size_t count, Vec4* out) const {
    space_.to_points(colors, count, out);
    if (gamut_) gamut_->move({colors, count}, out);
  }

  /// The label for an undithered colour.
  [[nodiscard]] std::int32_t nearest(Color color, CentreGrid& grid) const;

  /// Invisible pixels, and flat areas that the nearest entry serves well enough.
  [[nodiscard]] bool stays_undithered(Color color) const {
    return color.a == 0 || undithered_.contains(color);
  }

  /// The share of earlier errors that each pixel of row `y` takes in. A pixel with 0 on the first
  /// axis takes the nearest entry and passes no error on. `row` starts at `first_x`, the start of
  /// a block, and `out` is padded.
  void gains(int y, std::span<const Color> row, Vec4* out, int first_x = 0) const;
  /// Likewise, how much each pixel's squared blurred error shows. `points` are their aims.
  void weights(int y, std::span<const Vec4> points, Vec4* out, int first_x = 0) const;

  /// Whether the pixel lies in a graphic's text or line art, which is not dithered.
  [[nodiscard]] bool is_text(int y, int x) const {
    return importance_.block_classes(y)[x / Importance::kBlock] ==
               Importance::BlockClass::near_solid &&
           !importance_.blocks(y)[x / Importance::kBlock].is_gradient();
  }
  /// In a graphic, how much a pixel's squared error shows, in place of weights().
  [[nodiscard]] Vec4 weigh_in_graphic(int y, int x, Color color) const;

  /// Columns that are all one colour, and have no gain.
  struct PlainSpan {
    cv::Range columns;
    Color color;
  };
  /// The wide ones among the blocks that hold row `y`, from the left. They start and end on
  /// multiples of 8.
  [[nodiscard]] std::vector<PlainSpan> plain_spans(int y, const PixelSource& source) const;

  /// The same, given each block's colour if it is plain, by its first column.
  template <class ColorAt>
  static std::vector<PlainSpan> wide_spans(int width, ColorAt color_at) {
    constexpr int kStep = 2 * Importance::kBlock;
    constexpr int kNarrowest = 4 * kStep;
    std::vector<PlainSpan> spans;
    for (int x = 0; x < width;) {
      const std::optional<Color> color = color_at(x);
      int end = x;
      while (color && end + kStep <= width && color_at(end) == color &&
             color_at(end + Importance::kBlock) == color)
        end += kStep;
      if (color && end >= x + kNarrowest) spans.push_back({{x, end}, *color});
      x = std::max(end, x + kStep);
    }
    return spans;
  }

  /// Whether error that would go to undithered pixels has to go to the others. A thin line needs
  /// all of its own to keep its tone.
  [[nodiscard]] bool conserves_error() const {
    return !settings_.fitted && (has_invisible_ || !undithered_.empty());
  }
  /// As with a panel's few inks. Then a seam shows where two patterns meet.
  [[nodiscard]] bool has_bold_dots() const { return has_bold_dots_; }
  [[nodiscard]] const Importance& importance() const { return importance_; }
  [[nodiscard]] float strength() const { return settings_.strength; }

  /// A colour that no mixture reaches would otherwise pile up error, and spill it far around.
  [[nodiscard]] Vec4 error_limit() const { return error_limit_; }
  [[nodiscard]] Vec4 limited(Vec4 error) const {
    return lower(upper(error, -error_limit_), error_limit_);
  }

 private:
  [[nodiscard]] Vec4 gain_in(Importance::Block block, Importance::BlockClass block_class) const;

  const Space& space_;
  std::optional<GamutMap> gamut_;
  const Importance& importance_;
  DitherSettings settings_;

  ColorSet undithered_;
  bool has_invisible_;
  bool has_translucent_;
  bool has_bold_dots_;
  Vec4 error_limit_;
};

}  // namespace palettize
