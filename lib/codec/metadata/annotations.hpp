#pragma once

#include "image/raw_image.hpp"

namespace palettize {

/// Text that is not valid UTF-8 is taken to be Latin-1.
std::string as_utf8(std::string_view text);

/// Makes the annotations, as the file has them, into those of the upright pixels.
void settle_annotations(RawImage& image);

}  // namespace palettize
