#pragma once

#include "palettize/image.hpp"

namespace palettize {

/// The descriptive tags of an EXIF block or of a whole TIFF file, as a block for upright pixels.
/// Empty if there are none. What is damaged is left out, and so are the thumbnail and the tags
/// that say how the old pixels were stored.
Bytes upright_exif(ByteView tiff);

/// An EXIF block cut down to its orientation. Empty if the picture is upright.
Bytes orientation_only(ByteView exif);

}  // namespace palettize
