#include "codec/module.hpp"

namespace palettize {

Frames open_video(const VideoRequest& request) {
  return load_module({.name = "video", .build_name = "video"}).open_video(request);
}

}  // namespace palettize
