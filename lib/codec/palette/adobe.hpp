#pragma once

// Adobe's colour tables (.act) and swatch exchange files (.ase).

#include "codec/palette/text.hpp"
#include "palettize/codec.hpp"

namespace palettize {

Swatches read_act(ByteView file);
/// It holds 256 colours, of which one may be invisible and the rest are opaque.
Bytes write_act(const Palette& palette);

bool is_ase(ByteView file);
Swatches read_ase(ByteView file);
/// The colours are opaque, and each has a name.
Bytes write_ase(const Palette& palette, std::span<const std::string> names);

}  // namespace palettize
