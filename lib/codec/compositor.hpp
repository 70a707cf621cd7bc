#pragma once

// Modules use this too, so it is all inline.

#include <opencv2/core/mat.hpp>

#include <utility>

#include "codec/frame_reader.hpp"
#include "image/canvas_pool.hpp"
#include "image/colors.hpp"

namespace palettize {

/// Plays the frames of an animation onto a canvas, as GIF and APNG define it.
class Compositor {
 public:
  /// What becomes of a frame's area before the next frame is drawn.
  enum class Disposal { leave, clear, restore };

  explicit Compositor(cv::Size size) : canvas_(size, CV_8UC4, cv::Scalar::all(0)) {}
  /// For a whole clip, whose limit is checked first.
  Compositor(cv::Size size, const DecodeOptions& options) {
    check_frame_size(size, options);
    canvas_ = cv::Mat(size, CV_8UC4, cv::Scalar::all(0));
  }

  /// `frame` is BGRA. What lies outside the canvas is left out.
  void draw(const cv::Mat& frame, cv::Point at, bool blend, Disposal disposal) {
    if (disposal_ != Disposal::leave) changed_ |= bounds_;
    if (disposal_ == Disposal::clear) area_.setTo(0);
    if (disposal_ == Disposal::restore) before_.copyTo(area_);
    const cv::Rect inside = cv::Rect(at, frame.size()) & cv::Rect({0, 0}, canvas_.size());
    disposal_ = inside.empty() ? Disposal::leave : disposal;
    if (inside.empty()) return;
    area_ = canvas_(inside);
    changed_ |= bounds_ = inside;
    const bool reaches_canvas = !std::exchange(has_drawn_, true) || !blend;
    if (disposal == Disposal::restore) before_ = area_.clone();
    for (int y = 0; y < area_.rows; ++y) {
      const auto* in = frame.ptr<Color>(y);
      auto* out = area_.ptr<Color>(y);
      for (int x = 0; x < area_.cols; ++x) {
        if (in[x].a == 0) (reaches_canvas ? hidden_ : skipped_).add(in[x]);
        out[x] = blend && in[x].a != kOpaque ? over(in[x], out[x])
                 : in[x].a == 0              ? kTransparent
                                             : in[x];
      }
    }
  }

  /// BGRA, as it is shown after the last draw().
  [[nodiscard]] const cv::Mat& canvas() const { return canvas_; }

  /// The canvas as a clip's frame, with the rest of `image`.
  RawFrame take_frame(RawImage image, double seconds) {
    const cv::Rect changed = std::exchange(changed_, {});
    image.pixels = pool_.take_snapshot(canvas_, changed);
    image.model = ColorModel::bgr;
    return frame_of(std::move(image), seconds, changed);
  }

  /// Reports the colours of the invisible pixels so far.
  void describe(AnimationFacts& facts) const {
    facts.hidden = hidden_;
    facts.has_skipped_content = skipped_.is_varied;
  }

 private:
  static Color over(Color front, Color back) {
    const int behind = back.a * (kOpaque - front.a);
    const int total = front.a * kOpaque + behind;
    if (total == 0) return kTransparent;
    const auto mix = [&](int f, int b) {
      return static_cast<std::uint8_t>((f * front.a * kOpaque + b * behind + total / 2) / total);
    };
    return {mix(front.b, back.b), mix(front.g, back.g), mix(front.r, back.r),
            static_cast<std::uint8_t>((total + 127) / kOpaque)};
  }

  cv::Mat canvas_;
  cv::Mat area_;
  cv::Rect bounds_;   // Of that area.
  cv::Rect changed_;  // Since the last take_frame().
  CanvasPool pool_;
  cv::Mat before_;
  bool has_drawn_ = false;
  HiddenColors hidden_;
  HiddenColors skipped_;
  Disposal disposal_ = Disposal::leave;
};

}  // namespace palettize
