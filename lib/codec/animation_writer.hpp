#pragma once

#include <memory>

#include "base/spool.hpp"
#include "codec/format.hpp"
#include "palettize/animation.hpp"

namespace palettize {

/// Puts an animation's file together from its patches, in bounded memory.
class AnimationWriter {
 public:
  /// `invisible` is stored in place of kTransparent.
  AnimationWriter(const AnimationFormat& format, const Packing& packing, Color invisible)
      : format_(format), packing_(packing), invisible_(invisible) {}

  struct Packed {
    Patch patch;
    Bytes data;
  };

  /// May be called from several threads at once.
  [[nodiscard]] Packed pack(Patch patch) const;
  /// Without a patch, the frame before lasts longer.
  void add(std::optional<Packed> frame, std::int64_t ticks);

  /// Of the frames so far, near enough.
  [[nodiscard]] std::uint64_t bytes() const {
    return frames_->size() + (latest_ ? latest_->data.size() : 0);
  }

  /// Fills all but the measures of error and the notes. `colors` counts only visible entries.
  Animation finish(const AnimationFacts& facts);

 private:
  void write_latest();

  const AnimationFormat& format_;
  Packing packing_;
  Color invisible_;
  std::shared_ptr<Spool> frames_ = std::make_shared<Spool>();
  std::optional<Palette> first_table_;
  std::optional<Packed> latest_;
  std::int64_t latest_ticks_ = 0;
  std::int64_t total_ticks_ = 0;
  Animation made_;
};

}  // namespace palettize
