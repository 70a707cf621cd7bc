#include <unordered_map>

#include "kernels/centre_grid.hpp"
#include "mapping/by_color.hpp"

namespace palettize {
namespace {

class NearestSolver {
 public:
  NearestSolver(const MapRequest& request, const CentreSet& centres)
      : space_(request.space),
        grid_(centres, request.source.area() / kPixelsPerNewColor),
        points_(padded(request.source.width())) {}

  void operator()(const Color* colors, std::size_t count, std::int32_t* labels) {
    space_.to_points(colors, count, points_.data());
    if (space_.power() == 2 && grid_.centres().size() > kMaxEntriesToTryAll) {
      kernels().look_up(grid_, points_.data(), count, labels);
      return;
    }
    for (std::size_t first = 0; first < count; first += kMaxLanes) try_all(first, labels + first);
  }

 private:
  static constexpr std::size_t kPixelsPerNewColor = 4;
  // Up to here, trying every entry on a vector of pixels beats the grid.
  static constexpr std::size_t kMaxEntriesToTryAll = 32;

  void try_all(std::size_t first, std::int32_t* labels) {
    std::array<std::array<float, kMaxLanes>, kAxes> axes{};
    for (std::size_t i = 0; i < kMaxLanes; ++i) {
      for (int axis = 0; axis < kAxes; ++axis) axes[axis][i] = points_[first + i][axis];
    }
    const Planes planes{axes[0].data(), axes[1].data(), axes[2].data(), axes[3].data()};
    const CentreSet& centres = grid_.centres();
    std::array<float, kMaxLanes> distances{};
    kernels().assign(centres.for_opaque(), planes, kMaxLanes, space_.power(), labels,
                     distances.data());
    if (std::ranges::all_of(axes[kAlphaAxis], [](float alpha) { return alpha == 0; })) return;
    std::array<std::int32_t, kMaxLanes> any{};
    kernels().assign(centres.all(), planes, kMaxLanes, space_.power(), any.data(),
                     distances.data());
    for (std::size_t i = 0; i < kMaxLanes; ++i) {
      if (axes[kAlphaAxis][i] != 0) labels[i] = any[i];
    }
  }

  const Space& space_;
  CentreGrid grid_;
  std::vector<Vec4> points_;
};

struct AsIs {
  std::int32_t operator()(std::int32_t label, int /*x*/, int /*y*/) const { return label; }
};

}  // namespace

cv::Mat map_nearest(const MapRequest& request) {
  const CentreSet centres(request.space.to_points(request.palette));
  return map_by_color<std::int32_t>(
      request, [&] { return NearestSolver(request, centres); }, AsIs());
}

cv::Mat map_through(const MapRequest& request, std::span<const Color> proxies,
                    std::span<const std::int32_t> proxy_labels) {
  const CentreSet centres(request.space.to_points(proxies));
  std::unordered_map<std::uint32_t, std::int32_t> places(proxies.size());
  for (std::size_t i = 0; i < proxies.size(); ++i) places.emplace(packed(proxies[i]), i);
  const auto make_solver = [&] {
    return [&, nearest = NearestSolver(request, centres)](const Color* colors, std::size_t count,
                                                          std::int32_t* labels) mutable {
      // Unless the histogram was binned, every colour is a proxy, and no search is needed.
      std::size_t known = 0;
      for (; known < count; ++known) {
        const auto found = places.find(packed(colors[known]));
        if (found == places.end()) break;
        labels[known] = found->second;
      }
      if (known < count) nearest(colors, count, labels);
      for (std::int32_t& label : std::span(labels, count)) label = proxy_labels[label];
    };
  };
  return map_by_color<std::int32_t>(request, make_solver, AsIs());
}

}  // namespace palettize
