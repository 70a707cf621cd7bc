#include <deque>
#include <opencv2/core.hpp>

#include "animation/canvas.hpp"
#include "base/format_text.hpp"
#include "base/parallel.hpp"
#include "internal/pictures.hpp"
#include "report/html.hpp"
#include "report/paths.hpp"
#include "report/report.hpp"
#include "report/viewer.hpp"

namespace palettize::app {
namespace {

// The element that replaces the area in which `frame` differs from `previous`. Browsers cannot
// pause or step an animated file, so the page draws these on a canvas.
std::string embed_change(const cv::Mat& frame, const cv::Mat& previous) {
  const cv::Rect area = previous.empty() ? cv::Rect({}, frame.size())
                                         : bounds_where(frame, previous, std::not_equal_to());
  if (area.empty()) return "<i></i>";
  return format_text(R"(<i data-x="{}" data-y="{}" data-src="{}"></i>)", area.x, area.y,
                     make_data_url(encode_exact_picture({frame(area).clone()})));
}

// The frames that a page holds: all, or as many as fit around the worst.
class FrameStore {
 public:
  explicit FrameStore(std::size_t worst_index) : worst_index_(worst_index) {}

  // False once it is full.
  bool add(const FramePair& pair) {
    const bool is_key = next_index_ % kGroupSize == 0;
    while (is_key && size_ > kMaxSize / 2 && first_index_ + 2 * kGroupSize <= next_index_ &&
           next_index_ <= worst_index_) {
      size_ -= groups_.front().size();
      groups_.pop_front();
      first_index_ += kGroupSize;
    }
    if (is_key) groups_.emplace_back();
    std::string before;
    std::string after;
    side_by_side(
        [&] { before = embed_change(pair.original, is_key ? cv::Mat() : previous_.original); },
        [&] { after = embed_change(pair.other, is_key ? cv::Mat() : previous_.other); });
    const std::string html =
        format_text("<p data-index=\"{}\" data-time=\"{:.3f}\" data-seconds=\"{}\"{}>{}{}</p>\n",
                    next_index_++, clock_, pair.seconds, is_key ? " data-key" : "", before, after);
    groups_.back() += html;
    size_ += html.size();
    clock_ += pair.seconds;
    previous_ = pair;
    return size_ < kMaxSize || next_index_ <= worst_index_;
  }

  [[nodiscard]] std::string get_html(std::size_t frame_count) const {
    std::string html = R"(<div id="frames" hidden>)";
    for (const std::string& group : groups_) html += group;
    html += "</div>";
    if (first_index_ > 0 || next_index_ < frame_count)
      html += format_text("<p>To stay small, this page holds only frames {} to {}.</p>\n",
                          first_index_, next_index_ - 1);
    return html;
  }

 private:
  // Each group starts with whole frames, so that a step back has few to draw.
  static constexpr std::size_t kGroupSize = 16;
  static constexpr std::size_t kMaxSize = 64 << 20;

  std::size_t worst_index_;
  std::size_t first_index_ = 0;
  std::size_t next_index_ = 0;
  std::size_t size_ = 0;
  double clock_ = 0;
  FramePair previous_{};
  std::deque<std::string> groups_;
};

std::string make_player(const std::vector<double>& qualities, std::size_t worst_index) {
  const auto scores = qualities | std::views::transform([](double quality) {
                        return format_text("{:.1f}", quality);
                      });
  return format_text(
      R"(<div id="player" data-scores="{}" data-worst="{}"><div class="tools"><button id="play">Pause</button>)"
      R"(<button data-frames="-1" aria-label="Previous frame">◂</button><button data-frames="1" aria-label="Next frame">▸</button>)"
      R"(<button id="worst">Worst frame</button><output id="position"></output></div>)"
      R"(<svg id="scores" role="img" aria-label="The quality of each frame" preserveAspectRatio="none">)"
      R"(<polyline/><line class="worst"/><line class="cursor"/></svg></div>)"
      "<p><span id=\"range\"></span> Choose a point to see its frame. The comma and the full stop "
      "step, and K pauses.</p>\n",
      join_values(std::vector(std::from_range, scores), " "), worst_index);
}

}  // namespace

Bytes animation_report(const Outcome& outcome, const Clip& source, const Animation& made,
                       ByteView output, const Arguments& arguments) {
  const Clip result = Clip::from_bytes(output, {.max_pixels = arguments.options.max_pixels});
  const bool has_source = can_replay(source);
  const auto read_source = [&] {
    return has_source ? read_reference_frames(source, arguments.options, made, output)
                      : result.frames();
  };
  const ClipDifference difference =
      has_source ? compare(Clip(read_source()), result) : ClipDifference();
  FrameStore store(difference.worst_frame.index);
  pair_frames(read_source(), result.frames(),
              [&](const FramePair& pair) { return store.add(pair); });

  Outcome summary = outcome;
  if (has_source) {
    const std::vector<Figure> measured = figures_of(difference);
    std::erase_if(summary.figures, [&](const Figure& figure) {
      return std::ranges::contains(measured, std::string_view(figure.key), &Figure::key);
    });
    summary.figures.append_range(measured);
  }
  const std::string canvas = format_text(R"(<canvas width="{}" height="{}"></canvas>)",
                                         outcome.size.width, outcome.size.height);
  return html_page(
      outcome.input.filename().string(), format_command_line(arguments),
      make_viewer(outcome.size, {has_source ? canvas : "", canvas}) +
          make_player(difference.qualities, difference.worst_frame.index) +
          (has_source ? "" : "<p>A pipe cannot be read again, so the source is not shown.</p>\n") +
          store.get_html(has_source ? difference.frames : made.frames) +
          figure_list(list_figures(summary, {})));
}

}  // namespace palettize::app
