#pragma once

#include "palettize/codec.hpp"

namespace palettize {

/// Whether an extension such as ".jpg", in lower case, is that of a format that is read.
bool is_image_extension(std::string_view extension);

bool holds_animations(Format format);

/// The format that writes files of this one's kind, if it is a PNG, a GIF or a WebP.
std::optional<Format> find_own_format(ByteView file);

/// Whether this is a label image that palettize wrote, whatever it is called now.
bool holds_labels(ByteView file);

/// strip_metadata() and remove_location(), for a picture that may be too damaged to recognise.
Bytes make_public_copy(ByteView picture);

/// These throw what encode_picture() and encode_palette() would for an unknown format.
void check_picture_format(std::string_view extension);
void check_palette_format(std::string_view extension);

/// The picture of a pair, or what reconstruct_data() gives for a pair of data. `output` is
/// only for errors to name.
struct ReconstructedFile {
  Picture picture;
  cv::Size size = {};  ///< Empty for data.
  std::size_t color_count = 0;
};
ReconstructedFile reconstruct_pair(const std::filesystem::path& codebook,
                                   const std::filesystem::path& labels,
                                   const std::filesystem::path& output, std::string_view extension,
                                   const PairOptions& options, Color background);

}  // namespace palettize
