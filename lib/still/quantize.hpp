#pragma once

#include "still/search.hpp"

namespace palettize {

/// quantize() on transformed pixels, with the encoder whose sizes `max_bytes` and `quality` go by.
Result quantize_still(const cv::Mat& pixels, const Plan& plan, const Encoder& encoder,
                      bool needs_score = false);

/// The image's own table and indices, if it has them and they obey the options. Programs that cycle
/// a palette, or swap it, rely on its order.
std::optional<Result> take_own_table(const Image& image, const Options& options);

}  // namespace palettize
