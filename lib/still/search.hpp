#pragma once

#include <functional>

#include "quantizer/job.hpp"

namespace palettize {

using Encoder = std::function<Encoded(const Result&)>;

/// Offers a selector candidates until one is close enough to the plan's target. The result has its
/// `quality`, and its `encoded` if sizes had to be compared.
Result search(const Job& job, const Encoder& encoder);

}  // namespace palettize
