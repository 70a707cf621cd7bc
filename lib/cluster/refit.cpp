#include "cluster/refit.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "image/color_set.hpp"

namespace palettize {
namespace {

// Blurred error dies away within a few rows, so strips this tall can be treated apart.
constexpr int kStripRows = 32;

// Of conjugate gradients. More gain nothing, as the labels are chosen again afterwards.
constexpr int kSteps = 2;

// A value for each entry.
using PerEntry = std::vector<Vec4>;

struct Gradient {
  PerEntry pull;
  PerEntry weight;
};

// Half the downhill gradient of visible error. Without the image it is that of the quadratic part
// alone, which conjugate gradients need for a direction.
class StripGradient {
 public:
  StripGradient(const RefitRequest& request, const PerEntry& entries, bool with_image)
      : request_(request),
        entries_(entries),
        with_image_(with_image),
        width_(request.source.width()),
        stride_(padded(width_) + 2),
        colors_(request.source.row_buffer()),
        aims_(padded(width_)),
        labels_(width_) {}

  Gradient run(int begin, int end) {
    const std::size_t size = stride_ * (end - begin + 2);
    errors_.assign(size, Vec4{});
    gains_.assign(size, Vec4{});
    weights_.resize(size);
    Gradient gradient{PerEntry(entries_.size()), PerEntry(entries_.size())};
    for (int y = begin; y < end; ++y) blur_row(y, (y - begin + 1) * stride_ + 1, gradient);
    for (int y = end - 1; y >= begin; --y)
      trace_row_back(y, (y - begin + 1) * stride_ + 1, gradient);
    return gradient;
  }

 private:
  void blur_row(int y, std::size_t first, Gradient& gradient) {
    request_.source.read(y, colors_.data());
    request_.space.to_points(colors_.data(), width_, aims_.data());
    request_.rules.gains(y, std::span(colors_).first(width_), &gains_[first]);
    request_.rules.weights(y, std::span(aims_).first(width_), &weights_[first]);
    load_label_row(request_.labels, y, labels_);
    // Some weight on the unblurred error keeps entries from flying apart to widen their mixtures.
    constexpr float kPlainShare = 1.5F;
    Vec4 left{};
    for (int x = 0; x < width_; ++x) {
      const std::size_t at = first + x;
      const Vec4 own = (with_image_ ? aims_[x] : Vec4{}) - entries_[labels_[x]];
      const Vec4 gain = gains_[at];
      gradient.pull[labels_[x]] +=
          own * (weights_[at] * (gain[0] == 0 ? 1 + kPlainShare : kPlainShare));
      gradient.weight[labels_[x]] += weights_[at];
      left = gain[0] == 0 ? Vec4{}
                          : own + error_from_above(&errors_[at - stride_]) * gain +
                                left * (gain * kFromLeft);
      errors_[at] = left;
    }
  }

  // The adjoint of blur_row(): each error is replaced by its blame, times its gain.
  void trace_row_back(int y, std::size_t first, Gradient& gradient) {
    load_label_row(request_.labels, y, labels_);
    Vec4 right{};
    for (int x = width_ - 1; x >= 0; --x) {
      const std::size_t at = first + x;
      const Vec4* below = &errors_[at + stride_];
      const Vec4 blame =
          errors_[at] * weights_[at] +
          (below[-1] * kFromAboveRight + below[0] * kFromAbove + below[1] * kFromAboveLeft) +
          right * kFromLeft;
      if (gains_[at][0] != 0) gradient.pull[labels_[x]] += blame;
      errors_[at] = right = blame * gains_[at];
    }
  }

  const RefitRequest& request_;
  const PerEntry& entries_;
  bool with_image_;
  int width_;
  std::size_t stride_;
  std::vector<Color> colors_;
  std::vector<Vec4> aims_;
  std::vector<std::int32_t> labels_;
  std::vector<Vec4> errors_;
  std::vector<Vec4> gains_;
  std::vector<Vec4> weights_;
};

Gradient gradient_at(const RefitRequest& request, const PerEntry& entries, bool with_image) {
  const Bands strips(request.source.width(), request.source.height(), kStripRows);
  std::vector<Gradient> parts(strips.count());
  parallel_workers(parts.size(), [&](WorkQueue& queue) {
    StripGradient strip(request, entries, with_image);
    while (const auto i = queue.next()) parts[*i] = strip.run(strips.begin(*i), strips.end(*i));
  });
  Gradient total = std::move(parts[0]);
  for (const Gradient& part : std::span(parts).subspan(1)) {
    for (std::size_t i = 0; i < entries.size(); ++i) {
      total.pull[i] += part.pull[i];
      total.weight[i] += part.weight[i];
    }
  }
  return total;
}

Vec4 dot(const PerEntry& a, const PerEntry& b) {
  Vec4 total = splat(1e-12F);  // An axis with nothing to gain then takes no step.
  for (std::size_t i = 0; i < a.size(); ++i) total += a[i] * b[i];
  return total;
}

// Preconditioned conjugate gradients, for each axis at once.
PerEntry solve(const RefitRequest& request, const std::vector<Color>& palette) {
  PerEntry entries = request.space.to_points(palette);
  Gradient gradient = gradient_at(request, entries, true);
  PerEntry freedom(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (gradient.weight[i][0] == 0 || request.is_fixed(palette[i])) continue;
    const float hue = is_grey(palette[i]) && request.space.is_perceptual() ? 0 : 1;
    freedom[i] = Vec4{1, hue, hue, is_opaque(entries[i]) ? 0.0F : 1.0F} / gradient.weight[i];
  }
  PerEntry& residual = gradient.pull;
  PerEntry direction(entries.size());
  PerEntry scaled(entries.size());
  Vec4 previous = splat(1);
  for (int step = 0; step < kSteps; ++step) {
    std::ranges::transform(residual, freedom, scaled.begin(), std::multiplies());
    const Vec4 progress = dot(residual, scaled);
    for (std::size_t i = 0; i < entries.size(); ++i)
      direction[i] = scaled[i] + direction[i] * (progress / previous);
    previous = progress;
    const PerEntry change = gradient_at(request, direction, false).pull;
    const Vec4 curvature = upper(-dot(direction, change), splat(1e-6F));
    for (std::size_t i = 0; i < entries.size(); ++i) {
      entries[i] += direction[i] * (progress / curvature);
      residual[i] += change[i] * (progress / curvature);
    }
  }
  return entries;
}

}  // namespace

std::vector<Color> refit_palette(const RefitRequest& request, std::vector<Color> palette) {
  const PerEntry entries = solve(request, palette);
  ColorSet taken;
  for (const Color color : palette) taken.insert(color);
  for (std::size_t i = 0; i < palette.size(); ++i) {
    const Color moved = snap(request.space.to_color(entries[i]), request.bits);
    if (!request.is_fixed(palette[i]) && taken.insert(moved)) palette[i] = moved;
  }
  return palette;
}

}  // namespace palettize
