#pragma once

#include "animation/error_tally.hpp"
#include "animation/frame_preparer.hpp"
#include "codec/animation_writer.hpp"
#include "rate/controller.hpp"

namespace palettize {

/// One pass over frames that has just been rewound, with a plan as FramePreparer takes it.
ErrorTally write_lossy(FrameCache& frames, const Plan& plan, RateController& controller,
                       bool scores, AnimationWriter& writer);

}  // namespace palettize
