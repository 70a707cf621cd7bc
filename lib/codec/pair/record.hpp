#pragma once

// What both versions of the pair share.

#include "image/raw_image.hpp"
#include "palettize/data.hpp"

namespace palettize {

inline constexpr std::string_view kRecordKeyword = "palettize";

/// What the label PNG's text chunk holds, or what follows the array of .npy labels; docs/format.md
/// specifies it.
struct Record {
  ChannelOrder order = ChannelOrder::bgr;
  std::string codebook_crc32;
  Metadata color_tags = {};
  std::optional<Layout> layout = {};  ///< Version 2 has this, and of the rest only the checksum.

  /// Throws Error unless it is the codebook that the labels were written with.
  void check(const cv::Mat& codebook, const std::filesystem::path& name) const;
};

std::string checksum_of(const cv::Mat& codebook);
const char* name_of(ChannelOrder order);

/// With its keyword.
std::string to_text(const Record& record);
std::optional<Record> read_record(ByteView labels);

RawImage read_labels(ByteView file, std::uint64_t max_pixels, bool may_be_flat = false);

}  // namespace palettize
