#pragma once

#include "animation/frame_cache.hpp"
#include "codec/animation_writer.hpp"
#include "options/plan.hpp"

namespace palettize {

/// Writes every pixel as it is. False if there are too many colours for that: in the whole clip,
/// or with `table_per_frame`, in what one frame changes.
bool write_exactly(FrameCache& frames, const Plan& plan, bool table_per_frame,
                   AnimationWriter& writer);

}  // namespace palettize
