#include <algorithm>

#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "image/colors.hpp"
#include "kernels/centre_grid.hpp"
#include "mapping/mapping.hpp"
#include "perception/dither_rules.hpp"

namespace palettize {
namespace {

constexpr int kRowsAtOnce = kMaxDiffusionRows;
// Strips are dithered apart, so that threads can share them. Each first dithers some rows of the
// strip above, to start from errors like those that it would have been handed.
constexpr int kStripRows = 128;
constexpr int kMostStripRows = 256;
constexpr int kLeadInRows = kRowsAtOnce;

int rows_held(const MapRequest& request) { return std::min(kRowsAtOnce, request.source.height()); }

class StripDiffuser {
 public:
  StripDiffuser(const MapRequest& request, const CentreSet& centres, const DitherRules& rules)
      : request_(request),
        rules_(rules),
        width_(request.source.width()),
        stride_(padded(width_) + kMaxLanes + 2),
        grid_(centres, request.source.area()),
        colors_(request.source.row_buffer()),
        points_(stride_ * (rows_held(request) + 1)),
        gains_(points_.size() + 1),
        boosts_(rules.conserves_error() ? points_.size() : 0),
        labels_(stride_ * rows_held(request)) {}

  void run(int begin, int end, cv::Mat& labels) {
    std::fill_n(points_.begin(), stride_, Vec4{});
    for (int top = std::max(begin - kLeadInRows, 0); top < end; top += kRowsAtOnce) {
      const int count = std::min(kRowsAtOnce, end - top);
      const Band band{top, count, top >= begin ? &labels : nullptr};
      int x = 0;
      for (const auto& [columns, color] : plain_spans(band)) {
        diffuse(band, {x, columns.start});
        fill(band, columns, color);
        x = columns.end;
      }
      diffuse(band, {x, width_});
    }
  }

 private:
  struct Band {
    int top;
    int count;
    cv::Mat* labels;  // Null while leading in.
  };

  Vec4* row_points(int row) { return &points_[(row + 1) * stride_ + 1]; }
  Vec4* row_gains(int row) { return &gains_[row * stride_ + 1]; }

  // Those that both of the band's rows of blocks have.
  [[nodiscard]] std::vector<DitherRules::PlainSpan> plain_spans(const Band& band) const {
    static_assert(kRowsAtOnce == 2 * Importance::kBlock);
    const auto lower = rules_.plain_spans(band.top + band.count - 1, request_.source);
    std::vector<DitherRules::PlainSpan> both;
    auto first = lower.begin();
    for (const auto& [columns, color] : rules_.plain_spans(band.top, request_.source)) {
      while (first != lower.end() && first->columns.end <= columns.start) ++first;
      for (auto other = first; other != lower.end() && other->columns.start < columns.end;
           ++other) {
        if (other->color == color) both.push_back({columns & other->columns, color});
      }
    }
    return both;
  }

  void fill(const Band& band, cv::Range columns, Color color) {
    std::fill_n(row_points(-1) + columns.start, columns.size(), Vec4{});
    const std::int32_t label = rules_.nearest(color, grid_);
    for (int row = 0; row < band.count && band.labels != nullptr; ++row) {
      with_label_row(*band.labels, band.top + row, [&]<class Label>(Label* out) {
        std::fill(out + columns.start, out + columns.end, static_cast<Label>(label));
      });
    }
  }

  void diffuse(const Band& band, cv::Range columns) {
    if (columns.empty()) return;
    const int x = columns.start;
    const int width = columns.size();
    for (int row = 0; row < band.count; ++row) {
      request_.source.read(band.top + row, x, width, colors_.data());
      rules_.aim(colors_.data(), width, row_points(row) + x);
      rules_.gains(band.top + row, std::span(colors_).first(width), row_gains(row), x);
      row_points(row)[x - 1] = row_points(row)[columns.end] = row_gains(row)[width] = Vec4{};
    }
    if (!boosts_.empty()) set_boosts(band.top, band.count);
    kernels().diffuse(grid_,
                      {row_points(0) + x, row_gains(0), boosts_.empty() ? nullptr : boosts_.data(),
                       labels_.data(), stride_, width, band.count, rules_.error_limit()});
    std::copy_n(row_points(band.count - 1) + x, width, row_points(-1) + x);
    for (int row = 0; row < band.count && band.labels != nullptr; ++row) {
      with_label_row(*band.labels, band.top + row,
                     [&](auto* out) { std::copy_n(&labels_[row * stride_], width, out + x); });
    }
  }

  // Only for whole rows, as a palette that conserves error has no plain spans.
  void set_boosts(int top, int count) {
    if (top + count < request_.source.height()) {
      request_.source.read(top + count, colors_.data());
      rules_.gains(top + count, std::span(colors_).first(width_), row_gains(count));
      row_gains(count)[width_] = Vec4{};
    } else {
      std::fill_n(row_gains(count), width_, Vec4{});
    }
    const auto taken = [](Vec4 gain, float share) { return gain[0] == 0 ? 0 : share; };
    for (int row = 0; row < count; ++row) {
      const Vec4* own = row_gains(row);
      const Vec4* below = row_gains(row + 1);
      for (int x = 0; x < width_; ++x) {
        const float total = taken(own[x + 1], kFromLeft) + taken(below[x - 1], kFromAboveRight) +
                            taken(below[x], kFromAbove) + taken(below[x + 1], kFromAboveLeft);
        boosts_[row * stride_ + x] = 1 / std::max(total, kFromAboveLeft);
      }
    }
  }

  const MapRequest& request_;
  const DitherRules& rules_;
  int width_;
  std::size_t stride_;
  CentreGrid grid_;
  std::vector<Color> colors_;
  std::vector<Vec4> points_;
  std::vector<Vec4> gains_;
  std::vector<float> boosts_;
  std::vector<std::int32_t> labels_;
};

}  // namespace

cv::Mat map_diffused(const MapRequest& request, const DitherRules& rules) {
  const PixelSource& source = request.source;
  const CentreSet centres(request.space.to_points(request.palette));
  cv::Mat labels =
      allocate_image(source.height(), source.width(), label_type(request.palette.size()));
  constexpr int kEnoughStrips = 8;
  const int rows = rules.has_bold_dots()
                       ? source.height() + kRowsAtOnce
                       : std::clamp(source.height() / kEnoughStrips, kStripRows, kMostStripRows);
  const Bands strips(source.width(), source.height(), rows / kRowsAtOnce * kRowsAtOnce);
  parallel_workers(strips.count(), [&](WorkQueue& queue) {
    StripDiffuser diffuser(request, centres, rules);
    while (const auto strip = queue.next()) {
      diffuser.run(strips.begin(*strip), strips.end(*strip), labels);
    }
  });
  return labels;
}

}  // namespace palettize
