#pragma once

#include "palettize/image.hpp"

namespace palettize {

/// The XMP with the text added to it, for a format that has no text of its own.
std::string xmp_with_text(const Annotations& annotations);

}  // namespace palettize
