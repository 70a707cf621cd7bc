#pragma once

#include <span>
#include <vector>

#include "image/colors.hpp"
#include "mapping/parse/copy_window.hpp"

namespace palettize {

/// Finds earlier pieces of text that look like the next one, anywhere in a CopyWindow. An edge is a
/// label unlike the one before it, and its signature is the lightness of the pixels around it.
class EdgeIndex {
 public:
  static constexpr int kMaxOffset = 64;

  EdgeIndex(const CentreSet& centres, const CopyWindow& window, int max_distance);

  [[nodiscard]] static std::uint8_t get_tone(Vec4 point);

  /// The distances from `offset` bytes after the window's end to the edges with the most similar
  /// signatures, among those whose first two `labels` are about as light. With an `offset` of 0,
  /// the pixel before the edge is ignored.
  std::span<const std::int32_t> find_distances(const Signature& signature,
                                               std::array<int, 2> labels, int offset);

 private:
  static constexpr int kToneClasses = 4;
  // Beyond so many edges of a kind, older ones add more time than choice.
  static constexpr std::size_t kMaxSearched = 1024;
  static constexpr std::size_t kCapacity = 2 * kMaxSearched;

  struct Bucket {
    /// A plane for each pixel.
    std::vector<std::uint8_t> signatures =
        std::vector<std::uint8_t>(std::tuple_size_v<Signature> * kCapacity + kSignaturePadding);
    std::vector<std::int64_t> positions;
    std::size_t first = 0;  ///< The oldest edge that is still searched.
  };

  Bucket& get_bucket(int first_label, int second_label);
  void index_new_edges();

  const CopyWindow& window_;
  int max_distance_;
  std::array<std::uint8_t, kByteLabels> tones_{};
  std::array<Bucket, std::size_t{kToneClasses} * kToneClasses> buckets_;
  std::int64_t indexed_end_ = 1;
  std::array<std::int32_t, kSimilarCount> distances_{};
};

}  // namespace palettize
