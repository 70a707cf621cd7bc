#pragma once

#include <opencv2/core/mat.hpp>

#include "base/system.hpp"

namespace palettize {

/// An uninitialised matrix, in huge pages if it is large.
inline cv::Mat allocate_image(int rows, int columns, int type) {
  cv::Mat image(rows, columns, type);
  ask_for_huge_pages(image.data, image.total() * image.elemSize());
  return image;
}

}  // namespace palettize
