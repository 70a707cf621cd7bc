#pragma once

#include <filesystem>
#include <string>

#include "palettize/image.hpp"

#pragma GCC visibility push(default)
namespace palettize {

/// Numbers the areas of one label whose pixels join side to side: from 0, in reading order, as
/// CV_32SC1. `labels` is a single-channel integer matrix.
cv::Mat find_regions(const cv::Mat& labels);

/// Such numbers as a .npy file.
Bytes encode_regions(const cv::Mat& regions);

struct EntryMask {
  std::string name;  ///< Its index and colour, such as "03-ff8800.png".
  Bytes file;        ///< A 1-bit PNG, white where the entry is.
};

std::vector<EntryMask> entry_masks(const IndexedImage& image, const Metadata& metadata = {});

/// For `Options::mask`: a picture's grey, over black, or the values of a .npy array of shape (H,
/// W).
cv::Mat load_mask(const std::filesystem::path& path, const DecodeOptions& options = {});

}  // namespace palettize
#pragma GCC visibility pop
