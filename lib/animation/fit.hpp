#pragma once

#include "animation/clip_source.hpp"
#include "palettize/error.hpp"

namespace palettize {

/// What `body` gives, or nothing in place of the Error that a limit on bytes is too low.
template <class Body>
std::optional<Animation> try_to_fit(Body body) {
  try {
    return body();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::too_many_bytes) throw;
    return std::nullopt;
  }
}

/// The same clip, which can be read several times, by one reader after another.
Clip::Source make_replayable(Clip::Source source, const Options& options);

/// The best animation within `max_bytes`, at the frame rate and the width that suit the limit,
/// where the options leave those open. If none is acceptable, the Error gives values that would
/// fit. The source must be replayable.
Animation fit_clip(const Clip::Source& source, const Options& options);

}  // namespace palettize
