#pragma once

#include "codec/format.hpp"

namespace palettize {

cv::Size probe_jpeg(const DecodeRequest& request);
RawImage read_jpeg(const DecodeRequest& request);

/// With cv::imwrite's settings, without the wait for imgcodecs.
Bytes write_jpeg(const IndexedImage& image, const Metadata& metadata);

}  // namespace palettize
