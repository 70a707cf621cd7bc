#pragma once

#include <vector>

#include "image/raw_image.hpp"

namespace palettize {

void read_png_annotations(ByteView file, Annotations& annotations);
void write_png_annotations(Bytes& chunks, const Annotations& annotations);

/// The text of `Annotations::png_chunks`, as UTF-8.
std::vector<TextField> read_png_text(ByteView chunks);
void add_png_text(Bytes& chunks, std::string_view keyword, std::string_view text);

}  // namespace palettize
