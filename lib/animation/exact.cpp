#include "animation/exact.hpp"

#include <unordered_map>

#include "animation/canvas.hpp"
#include "base/parallel.hpp"

namespace palettize {
namespace {

// Colours in the order in which they were met.
class Table {
 public:
  Table(std::span<const Color> first, std::size_t room) : room_(room) {
    for (const Color color : first) find_label(color);
  }

  // Nothing if it is full.
  std::optional<std::uint8_t> find_label(Color color) {
    Recent& recent = recent_[hash_bits(packed(color), kRecentBits)];
    if (recent.label && recent.color == color) return recent.label;
    const auto found = labels_.find(packed(color));
    if (found != labels_.end()) return (recent = {color, found->second}).label;
    if (colors_.size() == room_) return std::nullopt;
    colors_.push_back(color);
    return labels_[packed(color)] = static_cast<std::uint8_t>(colors_.size() - 1);
  }

  // False if it is full.
  bool add_row(std::span<const Color> row) {
    for (std::size_t x = 0; x < row.size(); ++x) {
      if ((x == 0 || packed(row[x]) != packed(row[x - 1])) && !find_label(row[x])) return false;
    }
    return true;
  }

  [[nodiscard]] const std::vector<Color>& colors() const { return colors_; }

 private:
  static constexpr int kRecentBits = 11;
  struct Recent {
    Color color;
    std::optional<std::uint8_t> label;
  };

  std::size_t room_;
  std::vector<Color> colors_;
  std::unordered_map<std::uint32_t, std::uint8_t> labels_;
  std::vector<Recent> recent_ = std::vector<Recent>(1 << kRecentBits);
};

// With the invisible entry first, if there is room for one.
std::optional<Table> collect_clip_colors(FrameCache& frames, const Plan& plan) {
  Table table(plan.entries.pinned, plan.entries.count);
  frames.rewind(false, {0, 0.2});
  while (const std::optional<DecodedFrame> decoded = frames.next()) {
    const cv::Mat changed = decoded->pixels(decoded->changed);
    for (int y = 0; y < changed.rows; ++y) {
      if (!table.add_row({changed.ptr<Color>(y), static_cast<std::size_t>(changed.cols)}))
        return std::nullopt;
    }
  }
  table = Table(table.colors(), kByteLabels);
  table.find_label(kTransparent);
  std::vector<Color> colors = table.colors();
  std::ranges::stable_sort(colors, {}, [](Color color) { return std::pair(color.a, luma(color)); });
  return Table(colors, colors.size());
}

// What one frame has to do.
struct Change {
  cv::Mat pixels;
  cv::Mat canvas;
  Placement place;
  std::int64_t ticks;
  bool is_first;
};

// With `leaves`, pixels that the canvas shows already take the invisible entry.
std::optional<Patch> make_patch(const Change& change, Table table, bool leaves) {
  const cv::Rect area = change.place.area;
  cv::Mat labels(area.size(), CV_8UC1);
  for (int y = 0; y < area.height; ++y) {
    const auto* wanted = change.pixels.ptr<Color>(area.y + y, area.x);
    const auto* shown = change.canvas.ptr<Color>(area.y + y, area.x);
    for (int x = 0; x < area.width; ++x) {
      const auto label =
          table.find_label(leaves && wanted[x] == shown[x] ? kTransparent : wanted[x]);
      if (!label) return std::nullopt;
      *labels.ptr(y, x) = *label;
    }
  }
  // Some readers know transparency only from the first frame, or clear a frame to a colour without
  // it.
  if (change.is_first || change.place.is_cleared) table.find_label(kTransparent);
  return Patch{change.place, {Palette(table.colors()), std::move(labels)}};
}

// Leaving pixels breaks up the repeats of a picture that moves, so both ways are tried.
std::optional<AnimationWriter::Packed> pack_smaller_patch(Change change, const Table& table,
                                                          const AnimationFormat& format,
                                                          const AnimationWriter& writer) {
  const cv::Rect area = change.place.area;
  const bool may_leave =
      !change.is_first &&
      (!format.can_replace ||
       bounds_where(change.pixels(area), change.canvas(area), [](Color now, Color before) {
         return now != before && now.a != kOpaque;
       }).empty());
  std::optional<AnimationWriter::Packed> best;
  for (const bool leaves : {true, false}) {
    change.place.replaces = format.can_replace && !leaves;
    std::optional<Patch> patch =
        may_leave || !leaves ? make_patch(change, table, leaves) : std::nullopt;
    if (!patch) continue;
    AnimationWriter::Packed packed = writer.pack(std::move(*patch));
    if (!best || packed.data.size() < best->data.size()) best = std::move(packed);
  }
  return best;
}

bool write_changes(std::span<const Change> changes, const Table& table,
                   const AnimationFormat& format, AnimationWriter& writer) {
  std::vector<std::optional<AnimationWriter::Packed>> frames(changes.size());
  parallel_for(changes.size(), [&](std::size_t i) {
    frames[i] = pack_smaller_patch(changes[i], table, format, writer);
  });
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (!frames[i]) return false;
    writer.add(std::move(frames[i]), changes[i].ticks);
  }
  return true;
}

}  // namespace

bool write_exactly(FrameCache& frames, const Plan& plan, bool table_per_frame,
                   AnimationWriter& writer) {
  std::optional<Table> table = collect_clip_colors(frames, plan);
  if (!table && !table_per_frame) return false;
  if (!table) table.emplace(plan.entries.pinned, kByteLabels);

  const AnimationFormat& format = *plan.format->animation;
  frames.rewind(false, {0.2, 1});
  std::vector<Change> changes;
  cv::Mat canvas;
  cv::Rect erased;  // From the canvas, after the frame before.
  for (std::optional<DecodedFrame> decoded = frames.next(); decoded;) {
    const cv::Mat pixels = decoded->pixels;
    const cv::Rect suspect = decoded->changed | erased;
    Change change{pixels,
                  canvas.empty() ? pixels : canvas,
                  {cv::Rect({}, pixels.size())},
                  decoded->ticks,
                  canvas.empty()};
    // The first frame goes alone, as the others are packed knowing its table. Most clips end there.
    if (change.is_first && !make_patch(change, *table, false)) return false;
    decoded = frames.next();
    const cv::Rect cleared =
        decoded && decoded->has_alpha && !format.can_replace
            ? find_vanishing_area(pixels(decoded->changed), decoded->pixels(decoded->changed)) +
                  decoded->changed.tl()
            : cv::Rect();
    cv::Rect& area = change.place.area;
    if (!change.is_first)
      area = aligned(
          (bounds_where(pixels(suspect), canvas(suspect), std::not_equal_to()) + suspect.tl()) |
              cleared,
          format.alignment);
    if (area.empty()) area = {0, 0, 1, 1};  // Clearing the frame before did all.
    change.place.is_cleared = !cleared.empty();
    canvas = cleared.empty() ? pixels : pixels.clone();
    erased = cleared.empty() ? cv::Rect() : area;
    if (!erased.empty()) canvas(erased).setTo(0);

    changes.push_back(change);
    constexpr std::size_t kPixelsAtOnce = 8'000'000;
    if (decoded && !change.is_first &&
        changes.size() < count_frames_within(kPixelsAtOnce, pixels.size(),
                                             4 * static_cast<std::size_t>(thread_limit())))
      continue;
    if (!write_changes(std::exchange(changes, {}), *table, format, writer)) return false;
  }
  return true;
}

}  // namespace palettize
