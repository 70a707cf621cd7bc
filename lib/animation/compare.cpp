#include <cmath>

#include "base/format_text.hpp"
#include "internal/pictures.hpp"
#include "palettize/error.hpp"

namespace palettize {

double pair_frames(const NextFrame& original, const NextFrame& other,
                   const std::function<bool(const FramePair&)>& visit) {
  cv::Mat shown;
  double other_length = 0;
  const auto play_until = [&](double time) {
    for (std::optional<Frame> frame; other_length <= time && (frame = other());) {
      shown = frame->pixels;
      other_length += frame->seconds.value_or(0);
    }
  };
  double length = 0;
  while (const std::optional<Frame> frame = original()) {
    const double seconds = frame->seconds.value_or(0);
    play_until(length + seconds / 2);
    length += seconds;
    if (!visit({frame->pixels, shown, seconds})) return other_length;
  }
  play_until(HUGE_VAL);
  return other_length;
}

ClipDifference compare(const Clip& original, const Clip& other) {
  ClipDifference result{.least_quality = HUGE_VAL};
  Difference& mean = result.mean;
  double length = 0;
  const double other_length =
      pair_frames(original.frames(), other.frames(), [&](const FramePair& pair) {
        const Difference one = compare(pair.original, pair.other);
        if (one.quality < result.least_quality) {
          result.least_quality = one.quality;
          result.worst_frame = {result.frames, length};
        }
        length += pair.seconds;
        result.qualities.push_back(one.quality);
        const auto count = static_cast<double>(++result.frames);
        for (const auto figure : {&Difference::mse, &Difference::delta_e, &Difference::quality})
          mean.*figure += (one.*figure - mean.*figure) / count;
        if (one.ssim) mean.ssim = std::lerp(mean.ssim.value_or(0), *one.ssim, 1 / count);
        return true;
      });
  constexpr double kRounding = 0.03;
  if (std::abs(length - other_length) > kRounding)
    throw Error(format_text("the lengths differ: {:.2f} s and {:.2f} s", length, other_length));
  mean.psnr = psnr(mean.mse);
  return result;
}

}  // namespace palettize
