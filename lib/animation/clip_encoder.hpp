#pragma once

#include "animation/frame_cache.hpp"
#include "codec/animation_writer.hpp"
#include "quantizer/palette_sizes.hpp"
#include "rate/frame_controllers.hpp"

namespace palettize {

/// The ways to write one clip. The source must outlive it.
class ClipEncoder {
 public:
  ClipEncoder(const Clip::Source& source, Options options);

  /// With every pixel as it is, if the clip has few enough colours.
  std::optional<Animation> encode_exactly();

  /// Under the options' target. Without `uses_max_bytes`, as if there were no limit.
  Animation encode_lossy(bool uses_max_bytes, bool needs_score);

  struct FirstPass {
    float weight;
    bool may_stop;
    std::function<bool(const PassSummary&)> accept;
  };
  /// Under `max_bytes`. Nothing unless the first pass is accepted.
  std::optional<Animation> encode_within_limit(const FirstPass& first_pass);

  /// Whether the frames that were read are smaller than the source's.
  [[nodiscard]] bool is_reduced() const { return frames_.reader().is_reduced(); }

  /// The figures of `file`, which is the clip's own.
  Animation describe_original(Bytes file);

  /// With fewer colours than a table holds, they are a limit for the whole clip.
  [[nodiscard]] bool has_table_per_frame() const;

 private:
  // The counts of a whole clip, for one table.
  struct ClipHistogram {
    Plan plan;
    std::optional<PaletteSizes> palettes;
    bool is_graphic = false;  // Any of its frames is.
  };

  [[nodiscard]] bool is_scored() const;
  void measure_rounding(Animation& made);
  Animation finish(AnimationWriter& writer);
  bool needs_one_table();
  float get_default_weight();
  void count_clip_colors();
  Plan make_pass_plan(float rate_weight);
  Animation encode_pass(RateController& controller, bool is_last);
  std::optional<Animation> search(
      RateController& controller, bool is_single_pass,
      const std::function<bool(const Animation&)>& accept_first = nullptr);

  const Clip::Source& source_;
  Options options_;
  Plan plan_;
  const AnimationFormat& format_;
  FrameCache frames_;
  bool needs_score_ = false;
  std::optional<ClipHistogram> clip_histogram_;
  double done_ = 0;  // The share of the job that the passes so far stand for.
};

}  // namespace palettize
