#pragma once

#include <opencv2/core/types.hpp>
#include <string>
#include <string_view>

namespace palettize::app {

/// Each is an <img> or a <canvas> that fills the picture. Only `after` is required.
struct ViewerLayers {
  std::string_view before;
  std::string_view after;
  std::string_view errors = {};
};

/// The zoomable viewer, with its buttons. With `before`, it has a divider.
std::string make_viewer(cv::Size size, const ViewerLayers& layers);

}  // namespace palettize::app
