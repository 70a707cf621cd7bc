#pragma once

// The files of the `cluster` command: arrays of any numbers, and version 2 of the pair.

#include <filesystem>
#include <string>
#include <vector>

#include "palettize/cluster.hpp"
#include "palettize/codec.hpp"

#pragma GCC visibility push(default)
namespace palettize {

inline constexpr int kMaxBands = 256;

/// How a file held its values.
struct Layout {
  std::vector<int> shape;  ///< (N), (N, D), or for an image (H, W) or (H, W, D).
  bool is_image = false;
  std::string type;  ///< As NumPy's codes, without the byte order: "u2", "f4" and so on.

  /// That of the labels. N rows are one pixel wide.
  [[nodiscard]] cv::Size size() const { return {is_image ? shape[1] : 1, shape[0]}; }
};

struct Data {
  cv::Mat rows;  ///< As cluster() takes them: one for each pixel, in reading order.
  Layout layout;
};

/// A .npy array, or an image with its samples as they are stored, red first, and all its bands.
/// Errors name the file.
Data load_data(const std::filesystem::path& path, const DecodeOptions& options = {});

/// `format` is that of a pair. A row without a cluster gets the label K.
Encoded encode_partition(const Partition& partition, const Layout& layout, Format format);

/// Each label's centre, as a ".npy" file, or as a ".tif" or ".png" image, in the type that the data
/// had. load_pair() refuses such a pair with the code `not_colors`. Errors name the file at fault.
Bytes reconstruct_data(const std::filesystem::path& codebook, const std::filesystem::path& labels,
                       std::string_view extension, const PairOptions& options = {});

}  // namespace palettize
#pragma GCC visibility pop
