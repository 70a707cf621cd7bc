#include <cmath>
#include <unordered_map>

#include "base/format_text.hpp"
#include "palettize/error.hpp"
#include "palettize/metrics.hpp"

namespace palettize {
namespace {

using Counts = std::unordered_map<std::uint64_t, std::uint64_t>;

std::uint64_t pairs_among(std::uint64_t count) { return count * (count - 1) / 2; }

double pairs_within(const Counts& groups) {
  std::uint64_t pairs = 0;
  for (const auto& group : groups) pairs += pairs_among(group.second);
  return static_cast<double>(pairs);
}

}  // namespace

// Every pair count follows from the contingency table, so the pixels are read once.
Agreement compare_labels(const cv::Mat& first, const cv::Mat& second) {
  if (first.empty() || first.channels() != 1 || second.channels() != 1)
    throw UsageError("labels are non-empty single-channel matrices");
  if (first.size() != second.size()) {
    throw Error(format_text("the sizes differ: {} x {} and {} x {}", first.cols, first.rows,
                            second.cols, second.rows));
  }
  Counts joint;
  cv::Mat a;
  cv::Mat b;
  for (int y = 0; y < first.rows; ++y) {
    first.row(y).convertTo(a, CV_32S);
    second.row(y).convertTo(b, CV_32S);
    for (int x = 0; x < first.cols; ++x)
      ++joint[std::uint64_t{a.ptr<std::uint32_t>()[x]} << 32U | b.ptr<std::uint32_t>()[x]];
  }
  Counts by_first;
  Counts by_second;
  for (const auto& [labels, count] : joint) {
    by_first[labels >> 32U] += count;
    by_second[labels & UINT32_MAX] += count;
  }
  const double both = pairs_within(joint);
  const double in_first = pairs_within(by_first);
  const double in_second = pairs_within(by_second);
  const double either = in_first + in_second - both;
  if (either == 0) return {1, 1, 0};  // Every pixel is alone; scikit-learn gives 1 and 0.
  return {1 - (either - both) / static_cast<double>(pairs_among(first.total())), both / either,
          both == 0 ? 0 : both / std::sqrt(in_first * in_second)};
}

}  // namespace palettize
