#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "codec/decode_request.hpp"
#include "image/number_type.hpp"
#include "palettize/data.hpp"

namespace palettize {

bool is_npy(ByteView file);

/// A two-dimensional array of one channel.
Bytes write_npy(const cv::Mat& array, ByteView trailer = {});
/// The matrix's bytes as any type and shape.
Bytes write_npy(const cv::Mat& array, const NumberType& type, const std::vector<int>& shape,
                ByteView trailer = {});

/// An array of shape (H, W), or (N) as a column.
cv::Mat read_npy_weights(ByteView file, std::uint64_t max_pixels);

Data read_npy_data(ByteView file, std::uint64_t max_pixels);

/// What follows the array's values, which NumPy ignores.
ByteView npy_trailer(ByteView file);

/// An array of shape (K, 3), (K, 4), (K, 1) or (K,), of any real type and byte or index order, as
/// CV_8UC1. Fractions are rounded.
cv::Mat read_npy_codebook(ByteView file);

cv::Size probe_npy_labels(const DecodeRequest& request);

/// An array of shape (H, W) or (H, W, 1) that holds whole numbers, as CV_32SC1. If it
/// `may_be_flat`, one of shape (N) is a column.
cv::Mat read_npy_labels(ByteView file, std::uint64_t max_pixels, bool may_be_flat);

}  // namespace palettize
