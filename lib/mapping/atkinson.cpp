// Bill Atkinson's diffusion hands on only three quarters of each error, which raises contrast.

#include <algorithm>
#include <array>

#include "base/memory.hpp"
#include "image/colors.hpp"
#include "kernels/centre_grid.hpp"
#include "mapping/mapping.hpp"

namespace palettize {
namespace {

constexpr int kRows = kMaxLanes;
constexpr int kReach = 2;  // Of an error, down and to the right.

class AtkinsonDiffuser {
 public:
  AtkinsonDiffuser(const MapRequest& request, const CentreSet& centres, const DitherRules& rules)
      : source_(request.source),
        rules_(rules),
        grid_(centres, source_.area()),
        stride_(static_cast<int>(padded(source_.width())) + kMaxLanes + kReach),
        colors_(source_.row_buffer()),
        points_(std::size_t{kRows} * stride_),
        gains_(points_.size()),
        errors_(std::size_t{kRows + kReach} * stride_) {}

  // Each row lags behind the one above, so that a pixel of every row is looked up at once.
  void run(int top, cv::Mat& labels) {
    const int width = source_.width();
    const int count = std::min(kRows, source_.height() - top);
    for (int row = 0; row < count; ++row) {
      source_.read(top + row, colors_.data());
      rules_.aim(colors_.data(), width, &points_[row * stride_]);
      rules_.gains(top + row, std::span(colors_).first(width), &gains_[row * stride_]);
    }
    std::array<Vec4, kRows> targets{};
    std::array<std::int32_t, kRows> found{};
    for (int step = 0; step < width + kReach * (count - 1); ++step) {
      const int first = std::max((step - width + kReach) / kReach, 0);
      const int end = std::min(step / kReach + 1, count);
      for (int row = first; row < end; ++row) targets[row] = target(row, step - kReach * row);
      kernels().look_up(grid_, targets.data(), end, found.data());
      for (int row = first; row < end; ++row) {
        const int x = step - kReach * row;
        *error_at(row, x) = gains_[row * stride_ + x][0] == 0
                                ? Vec4{}
                                : rules_.limited(targets[row] - grid_.centres()[found[row]]);
        with_label_row(labels, top + row,
                       [&]<class Label>(Label* out) { out[x] = static_cast<Label>(found[row]); });
      }
    }
    std::copy(errors_.end() - kReach * stride_, errors_.end(), errors_.begin());
  }

 private:
  Vec4* error_at(int row, int x) { return &errors_[(row + kReach) * stride_ + kReach + x]; }

  Vec4 target(int row, int x) {
    const Vec4* own = error_at(row, x);
    const Vec4* above = error_at(row - 1, x);
    const Vec4 handed = own[-2] + own[-1] + above[-1] + above[0] + above[1] + *error_at(row - 2, x);
    return points_[row * stride_ + x] + handed * gains_[row * stride_ + x] / 8;
  }

  const PixelSource& source_;
  const DitherRules& rules_;
  CentreGrid grid_;
  int stride_;
  std::vector<Color> colors_;
  std::vector<Vec4> points_;
  std::vector<Vec4> gains_;
  std::vector<Vec4> errors_;
};

}  // namespace

cv::Mat map_atkinson(const MapRequest& request, const DitherRules& rules) {
  const PixelSource& source = request.source;
  const CentreSet centres(request.space.to_points(request.palette));
  cv::Mat labels =
      allocate_image(source.height(), source.width(), label_type(request.palette.size()));
  AtkinsonDiffuser diffuser(request, centres, rules);
  for (int top = 0; top < source.height(); top += kRows) diffuser.run(top, labels);
  return labels;
}

}  // namespace palettize
