#include "segment/smooth.hpp"

#include <opencv2/core.hpp>

#include "base/arithmetic.hpp"
#include "base/parallel.hpp"
#include "image/colors.hpp"
#include "kernels/kernels.hpp"

namespace palettize {
namespace {

class LevelPlanes {
 public:
  LevelPlanes(const cv::Mat& pixels, bool has_holes) {
    const std::size_t stride = pixels.cols + ShiftPlanes::kLanes;
    for (std::size_t c = 0; c < (has_holes ? 4U : 3U); ++c) planes_[c].resize(stride * pixels.rows);
    view_ = {{planes_[0].data(), planes_[1].data(), planes_[2].data(), planes_[3].data()},
             stride,
             has_holes};
    parallel_for(pixels.rows, [&](std::size_t y) {
      std::size_t at = y * stride;
      for (const Color color : std::span(pixels.ptr<Color>(static_cast<int>(y)), pixels.cols)) {
        planes_[0][at] = color.b;
        planes_[1][at] = color.g;
        planes_[2][at] = color.r;
        if (has_holes) planes_[3][at] = color.a == 0 ? UINT16_MAX : 0;
        ++at;
      }
    });
  }

  [[nodiscard]] const ShiftPlanes& view() const { return view_; }

 private:
  std::array<std::vector<std::uint16_t>, 4> planes_;
  ShiftPlanes view_{};
};

cv::Mat transposed(const cv::Mat& pixels) {
  cv::Mat turned;
  cv::transpose(pixels, turned);
  return turned;
}

class Smoother {
 public:
  Smoother(const cv::Mat& pixels, bool has_holes, double spatial_radius, double color_radius)
      : size_(pixels.size()),
        reach_(std::max(static_cast<float>(spatial_radius), 1.0F)),
        squared_radius_(cvRound(color_radius * color_radius)),
        by_rows_(pixels, has_holes),
        by_columns_(transposed(pixels), has_holes) {}

  struct Place {
    cv::Point at;
    Color color;  // Opaque.

    bool operator==(const Place&) const = default;
  };

  // With OpenCV's rounding. It stays where no pixel is alike.
  [[nodiscard]] Place step(Place from) const {
    const cv::Point2f centre = from.at;
    const cv::Rect window =
        cv::Rect(cv::Point(centre - cv::Point2f(reach_, reach_)),
                 cv::Point(centre + cv::Point2f(reach_, reach_)) + cv::Point(1, 1)) &
        cv::Rect({}, size_);
    const std::array sums = sum_alike(window, {from.color.b, from.color.g, from.color.r});
    if (sums[0] == 0) return from;
    const double count = sums[0];
    const double share = 1 / count;
    const auto level = [&](int c) {
      return static_cast<std::uint8_t>(cvRound(sums[3 + c] * share));
    };
    return {{cvRound((sums[1] + count * window.x) * share),
             cvRound((sums[2] + count * window.y) * share)},
            {level(0), level(1), level(2)}};
  }

 private:
  // Usual windows are a column wider than whole vectors, and that is quicker to read as a row.
  [[nodiscard]] std::array<std::uint32_t, 6> sum_alike(cv::Rect window,
                                                       std::array<int, 3> color) const {
    constexpr int kMostSpare = 5;
    const int spare = window.width % (ShiftPlanes::kLanes / 2);
    if (spare == 0 || spare > kMostSpare || spare == window.width)
      return kernel_.sum_alike(by_rows_.view(), window, color, squared_radius_);
    window.width -= spare;
    std::array sums = kernel_.sum_alike(by_rows_.view(), window, color, squared_radius_);
    std::array rest =
        kernel_.sum_alike(by_columns_.view(), {window.y, window.br().x, window.height, spare},
                          color, squared_radius_);
    std::swap(rest[1], rest[2]);
    rest[1] += rest[0] * window.width;
    std::ranges::transform(sums, rest, sums.begin(), std::plus());
    return sums;
  }

  const Kernels& kernel_ = kernels();
  cv::Size size_;
  float reach_;
  int squared_radius_;
  LevelPlanes by_rows_;
  LevelPlanes by_columns_;
};

// The paths of neighbouring pixels often meet, so recent steps are remembered.
class Walker {
 public:
  explicit Walker(const Smoother& smoother) : smoother_(smoother) {}

  // With OpenCV's default rule for stopping.
  Color settle(cv::Point at, Color start) {
    constexpr int kMostSteps = 5;
    Place place{at, {start.b, start.g, start.r}};
    for (int step = 0; step < kMostSteps; ++step) {
      const Place before = place;
      place = step == 0 ? smoother_.step(place) : remembered_step(place);
      const cv::Point move = place.at - before.at;
      const cv::Vec3i change(place.color.b - before.color.b, place.color.g - before.color.g,
                             place.color.r - before.color.r);
      if (move == cv::Point() || std::abs(move.x) + std::abs(move.y) + change.dot(change) <= 1)
        break;
    }
    place.color.a = start.a;
    return place.color;
  }

 private:
  using Place = Smoother::Place;
  static constexpr int kSlotBits = 12;

  Place remembered_step(Place from) {
    const auto spot =
        static_cast<std::uint32_t>(from.at.y) << 16U ^ static_cast<std::uint32_t>(from.at.x);
    auto& [known, next] =
        steps_[hash_bits(spot, kSlotBits) ^ hash_bits(packed(from.color), kSlotBits)];
    if (known != from) next = smoother_.step(known = from);
    return next;
  }

  const Smoother& smoother_;
  std::vector<std::pair<Place, Place>> steps_{std::size_t{1} << kSlotBits, {{{-1, -1}, {}}, {}}};
};

}  // namespace

cv::Mat smooth(const PixelSource& source, double spatial_radius, double color_radius) {
  cv::Mat pixels = source.to_bgra();
  const Smoother smoother(pixels, source.has_invisible(), spatial_radius, color_radius);
  constexpr int kTile = 64;
  const int across = divide_up(pixels.cols, kTile);
  parallel_workers(
      static_cast<std::size_t>(across) * divide_up(pixels.rows, kTile), [&](WorkQueue& queue) {
        Walker walker(smoother);
        while (const auto tile = queue.next()) {
          const cv::Point corner(static_cast<int>(*tile % across),
                                 static_cast<int>(*tile / across));
          const cv::Rect area =
              cv::Rect(corner * kTile, cv::Size(kTile, kTile)) & cv::Rect({}, pixels.size());
          for (int y = area.y; y < area.br().y; ++y) {
            auto* colors = pixels.ptr<Color>(y);
            for (int x = area.x; x < area.br().x; ++x) {
              if (colors[x].a != 0) colors[x] = walker.settle({x, y}, colors[x]);
            }
          }
        }
      });
  return pixels;
}

}  // namespace palettize
