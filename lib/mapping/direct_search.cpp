// Analoui and Allebach's direct binary search, for any palette.

#include <algorithm>
#include <array>
#include <cmath>

#include "base/parallel.hpp"
#include "image/colors.hpp"
#include "kernels/centre_grid.hpp"
#include "mapping/mapping.hpp"

namespace palettize {
namespace {

constexpr int kFilterRadius = 6;
constexpr int kSearchStripRows = 64;
constexpr int kMostPasses = 16;

// How much the errors of two pixels overlap once they are blurred, by their distance along one
// axis.
class Overlap {
 public:
  Overlap() {
    constexpr double kSigma = 1.4;
    for (int d = -kFilterRadius; d <= kFilterRadius; ++d)
      shares_[d + kFilterRadius] = static_cast<float>(std::exp(-d * d / (4 * kSigma * kSigma)));
  }
  float operator()(int distance) const { return shares_[distance + kFilterRadius]; }

 private:
  std::array<float, 2 * kFilterRadius + 1> shares_{};
};

// Rows count from the strip's first, and those within reach of it are held too.
class StripSearch {
 public:
  StripSearch(const MapRequest& request, const CentreSet& centres, const DitherRules& rules)
      : source_(request.source),
        rules_(rules),
        centres_(centres),
        grid_(centres, source_.area()),
        width_(source_.width()),
        stride_(static_cast<int>(padded(width_)) + kMaxLanes + 2 * kFilterRadius),
        aims_(static_cast<std::size_t>(std::min(kSearchStripRows, source_.height()) +
                                       2 * kFilterRadius) *
              stride_),
        pulls_(aims_.size()),
        labels_(aims_.size()),
        wishes_(stride_),
        wished_(stride_) {}

  void run(int top, cv::Mat& labels) {
    const int rows = std::min(kSearchStripRows, source_.height() - top);
    load(top, rows, labels);
    constexpr int kSettledOneIn = 1000;
    for (int pass = 0; pass < kMostPasses; ++pass) {
      int changes = 0;
      for (int y = 0; y < rows; ++y) changes += improve_row(y);
      if (changes <= rows * width_ / kSettledOneIn) break;
    }
    for (int y = 0; y < rows; ++y) {
      with_label_row(labels, top + y, [&]<class Label>(Label* out) {
        for (int x = 0; x < width_; ++x) {
          if (labels_[place(x, y)] != kFixed) out[x] = static_cast<Label>(labels_[place(x, y)]);
        }
      });
    }
  }

 private:
  static constexpr std::int32_t kFixed = -1;

  [[nodiscard]] int place(int x, int y) const {
    return (y + kFilterRadius) * stride_ + kFilterRadius + x;
  }

  void load(int top, int rows, const cv::Mat& labels) {
    std::ranges::fill(pulls_, Vec4{});
    std::ranges::fill(labels_, kFixed);
    std::vector<Color> colors = source_.row_buffer();
    std::vector<Vec4> gains(stride_);
    std::vector<std::int32_t> own(width_);
    std::vector<Vec4> along(stride_);
    for (int y = std::max(-kFilterRadius, -top);
         y < std::min(rows + kFilterRadius, source_.height() - top); ++y) {
      source_.read(top + y, colors.data());
      rules_.aim(colors.data(), width_, &aims_[place(0, y)]);
      rules_.gains(top + y, std::span(colors).first(width_), gains.data());
      load_label_row(labels, top + y, own);
      std::ranges::fill(along, Vec4{});
      for (int x = 0; x < width_; ++x) {
        if (gains[x][0] == 0 || colors[x].a != kOpaque || !is_opaque(centres_[own[x]])) continue;
        if (y >= 0 && y < rows) labels_[place(x, y)] = own[x];
        const Vec4 error = centres_[own[x]] - aims_[place(x, y)];
        for (int dx = -kFilterRadius; dx <= kFilterRadius; ++dx)
          along[kFilterRadius + x + dx] += error * overlap_(dx);
      }
      for (int to = std::max(y - kFilterRadius, 0); to < std::min(y + kFilterRadius + 1, rows);
           ++to) {
        for (int x = 0; x < width_; ++x)
          pulls_[place(x, to)] += along[kFilterRadius + x] * overlap_(to - y);
      }
    }
  }

  int improve_row(int y) {
    for (int x = 0; x < width_; ++x) {
      const int at = place(x, y);
      wishes_[x] = labels_[at] == kFixed ? Vec4{} : centres_[labels_[at]] - pulls_[at];
    }
    kernels().look_up(grid_, wishes_.data(), width_, wished_.data());
    int changes = 0;
    for (int x = 0; x < width_; ++x)
      changes +=
          static_cast<int>(labels_[place(x, y)] != kFixed && improve(place(x, y), wished_[x]));
    return changes;
  }

  bool improve(int at, std::int32_t wished) {
    const std::int32_t own = labels_[at];
    constexpr float kLeastGain = 0.01F;  // Above rounding.
    float best = -kLeastGain;
    int partner = at;
    std::int32_t chosen = own;
    // A lone dot costs more than the faint tone that it stands for, so the search would bleach
    // highlights and block up shadows. There dots may only move.
    constexpr float kFaintTone = 0.04F;
    const Vec4 step = centres_[wished] - centres_[own];
    const float change = squared_length(step) + 2 * sum(step * pulls_[at]);
    if (change < best && squared_distance(aims_[at], centres_[wished]) >
                             kFaintTone * kFaintTone * squared_length(step)) {
      best = change;
      chosen = wished;
    }
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx) {
        const int other = at + dy * stride_ + dx;
        const std::int32_t label = labels_[other];
        if (label == own || label == kFixed) continue;
        const Vec4 swap = centres_[label] - centres_[own];
        const float swapped =
            2 * sum(swap * (swap * (1 - overlap_(dx) * overlap_(dy)) + pulls_[at] - pulls_[other]));
        if (swapped >= best) continue;
        best = swapped;
        partner = other;
        chosen = label;
      }
    }
    if (chosen == own) return false;
    relabel(at, chosen);
    if (partner != at) relabel(partner, own);
    return true;
  }

  void relabel(int at, std::int32_t label) {
    const Vec4 step = centres_[label] - centres_[labels_[at]];
    labels_[at] = label;
    for (int dy = -kFilterRadius; dy <= kFilterRadius; ++dy) {
      const Vec4 share = step * overlap_(dy);
      Vec4* row = &pulls_[at + dy * stride_];
      for (int dx = -kFilterRadius; dx <= kFilterRadius; ++dx) row[dx] += share * overlap_(dx);
    }
  }

  const PixelSource& source_;
  const DitherRules& rules_;
  const CentreSet& centres_;
  CentreGrid grid_;
  Overlap overlap_;
  int width_;
  int stride_;
  std::vector<Vec4> aims_;
  std::vector<Vec4> pulls_;  // The errors around each pixel, summed by their overlap with it.
  std::vector<std::int32_t> labels_;
  std::vector<Vec4> wishes_;  // What would suit each pixel of a row best.
  std::vector<std::int32_t> wished_;
};

}  // namespace

void search_directly(const MapRequest& request, const DitherRules& rules, cv::Mat& labels) {
  const CentreSet centres(request.space.to_points(request.palette));
  const int strips = divide_up(request.source.height(), kSearchStripRows);
  // Strips that do not touch cannot affect each other.
  for (int parity = 0; parity < std::min(strips, 2); ++parity) {
    parallel_workers(divide_up(strips - parity, 2), [&](WorkQueue& queue) {
      StripSearch search(request, centres, rules);
      while (const auto strip = queue.next())
        search.run((2 * static_cast<int>(*strip) + parity) * kSearchStripRows, labels);
    });
  }
}

}  // namespace palettize
