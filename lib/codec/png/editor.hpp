#pragma once

#include <optional>
#include <string>

#include "codec/png/png.hpp"

namespace palettize {

/// Marks a file that took a palette built for several. Its data tells such palettes apart.
inline constexpr std::string_view kSharedPaletteChunk = "shPL";

/// Gives a PNG other pixel data, and keeps all else that it holds. The file must outlive it.
class PngEditor {
 public:
  PngEditor(ByteView file, const DecodeOptions& options);

  [[nodiscard]] const PngChunks& chunks() const { return chunks_; }
  [[nodiscard]] const PngHeader& header() const { return header_; }

  /// A chunk of unknown meaning, which PNG forbids copying to other pixel data.
  [[nodiscard]] std::optional<std::string> chunk_tied_to_pixels() const;

  /// The colour that bKGD names.
  [[nodiscard]] std::optional<Color> background() const;

  /// The same samples and table, packed at a level of zlib_compress().
  [[nodiscard]] Bytes repacked(int level) const;

  /// The same pixels, in whichever form is smallest. An indexed file keeps its table and indices.
  [[nodiscard]] Bytes smallest(Effort effort) const;

  /// With this picture in place of its own. `shared_mark`, if any, goes in kSharedPaletteChunk.
  [[nodiscard]] Bytes with_picture(const IndexedImage& image, ByteView shared_mark,
                                   const Packing& packing) const;

 private:
  [[nodiscard]] PngForm own_form() const;
  [[nodiscard]] Bytes with_pixels_of(const Bytes& packed,
                                     std::initializer_list<std::string_view> replaced) const;
  [[nodiscard]] Bytes significant_bits_of_table(ByteView bits) const;

  PngChunks chunks_;
  PngHeader header_;
};

}  // namespace palettize
