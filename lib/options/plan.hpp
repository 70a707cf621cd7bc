#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "cluster/builder.hpp"
#include "codec/format.hpp"
#include "color/space.hpp"
#include "internal/option_table.hpp"

namespace palettize {

/// What the search aims at.
struct Target {
  enum class Kind {
    none,          ///< No search: one palette and one pass of labelling.
    best_looking,  ///< The highest score for the palette's size.
    quality,       ///< The fewest bytes that score `value`.
    bytes,         ///< The highest score within `value` bytes.
  };

  Kind kind = Kind::none;
  double value = 0;
};

/// What a user's Options come to, with every default chosen. Stages get only their own parts.
struct Plan {
  struct Pixels {
    ChannelOrder order;
    AlphaMode alpha;
    std::optional<Color> background;
    cv::Mat mask = {};  ///< Empty, or as the transform stage leaves it.
    std::optional<std::array<double, 2>> smooth = {};
  };

  struct Entries {
    int count;
    Bits bits = Bits::rgb888;
    std::vector<Color> given;   ///< If not empty, the palette, and none is built.
    std::vector<Color> chart;   ///< If not empty, the palette is built of these colours alone.
    std::vector<Color> pinned;  ///< As they will be stored.
    /// The colours of large flat areas, the largest first. The score hardly notices if one shifts,
    /// but beside its true colour that is plain to see. Up to half of the entries are kept for
    /// them.
    std::vector<Color> solids;
    Color invisible = kTransparent;  ///< What the entry for invisible pixels is stored as.
    /// The palette suits the image, so that only small errors are left to hide.
    bool fitted;
    std::vector<Color> first = {};  ///< The kept colours, in the order given.
    std::optional<Sort> sort = {};

    [[nodiscard]] bool is_sorted() const { return sort || !first.empty(); }

    /// Whether the entry must stay as it is.
    [[nodiscard]] bool is_pinned(Color color) const {
      return color.a == 0 || std::ranges::count(pinned, color) > 0;
    }
  };

  Pixels pixels;
  Entries entries;
  std::shared_ptr<const Builder> builder;
  /// Whether the palette should favour pixels where errors show most.
  bool weighs_pixels;
  Space builder_space;
  Space space;  ///< Where pixels are matched to entries.
  Dither dither;
  float dither_strength;
  bool searches_labels;  ///< Diffusion is only the start of a direct search.
  int min_region;
  Effort effort;
  Target target;
  double min_quality;  ///< Minus infinity if there is none.
  const IndexedFormat* format;
  bool packs_labels;  ///< The output has several to a byte, if there are few entries.
  std::optional<Palette> device_palette;
  std::vector<std::uint8_t> device_codes;
  std::function<void(double)> progress;
  /// For a limit on bytes that leaves the dither open: the plan of `colors` entries and no dither.
  std::function<Plan(int colors)> make_undithered = nullptr;
};

/// The options with `colors` entries, no dither and no limit on bytes. Under a very tight limit,
/// those can beat the parse. Nothing if the user chose the palette or the dither.
std::optional<Options> get_undithered_options(Options options, int colors);

/// Validates the options. `encoding` is that of the pixels.
Plan make_plan(const Options& options, const SharedEncoding& encoding = {});

/// The same for the frames of an animation, whose labels are parsed with or without a target.
Plan make_animation_plan(const Options& options);

/// The options with the goal, colour space and dither that they imply.
Options with_implied(Options options);

/// `with_limit` says that `max_bytes` was searched for with this very packing. Otherwise a limit
/// has to hold for a result that is saved later, with the effort alone.
Packing get_packing(const Options& options, bool with_limit);

}  // namespace palettize
