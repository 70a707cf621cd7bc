#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <span>

#include "color/space.hpp"
#include "image/pixel_source.hpp"
#include "perception/dither_rules.hpp"

namespace palettize {

/// What an animation's canvas shows where a pixel takes the invisible entry.
struct Backdrop {
  const PixelSource& canvas;
  bool holds_settled;  ///< The settled blocks are still on it.
};

/// Each mapping returns labels of the type that IndexedImage holds. Invisible pixels take the
/// first entry with alpha 0, and opaque pixels take only opaque entries, where there are any.
struct MapRequest {
  const PixelSource& source;
  const Space& space;
  std::span<const Color> palette;
};

cv::Mat map_nearest(const MapRequest& request);

/// Gives each pixel the label of the nearest of `proxies`, in place of the nearest entry's index.
cv::Mat map_through(const MapRequest& request, std::span<const Color> proxies,
                    std::span<const std::int32_t> proxy_labels);

cv::Mat map_diffused(const MapRequest& request, const DitherRules& rules);
cv::Mat map_atkinson(const MapRequest& request, const DitherRules& rules);
/// `origin` is where the source lies in the whole picture, to which the pattern is tied.
cv::Mat map_ordered(const MapRequest& request, const DitherRules& rules, Dither dither,
                    cv::Point origin);

/// Changes single labels, and swaps neighbours, for as long as that lowers the blurred error.
void search_directly(const MapRequest& request, const DitherRules& rules, cv::Mat& labels);

/// Gives the invisible entry to the 8-bit labels that the canvas makes needless: those that are
/// settled or show the same, and if they are `nearest` ones, those that are no closer.
void skip_unchanged_pixels(const MapRequest& request, const Importance& importance,
                           const Backdrop& backdrop, bool nearest, cv::Mat& labels);

}  // namespace palettize
