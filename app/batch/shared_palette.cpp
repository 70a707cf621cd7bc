#include "batch/shared_palette.hpp"

#include <atomic>
#include <mutex>

#include "batch/in_place.hpp"
#include "batch/listing.hpp"
#include "batch/product.hpp"
#include "batch/schedule.hpp"
#include "conversion.hpp"

namespace palettize::app {
namespace {

SharedPalettePart part_of(const Task& task, PixelBudget& budget, const Arguments& arguments,
                          const std::function<void(const cv::Mat&)>& add_frame) {
  if (task.work == Work::rewrite) {
    if (!may_be_rewritten(task.input)) return {};
    const Bytes file = read_file(task.input);
    if (!budget.admits(file)) return {};
    SharedPalettePart part = get_shared_palette_part(file, make_in_place_request(arguments));
    if (reason_not_to_replace(task.input, arguments)) part.pixels.release();
    return part;
  }
  if (task.work != Work::convert) return {};
  Input input = read_input(task, arguments);
  if (!input.is_picture || !budget.admits(input.file)) return {};
  if (keeps_animations(arguments) && is_animation(input.file)) {
    const NextFrame next = Clip::from_bytes(input.file, arguments.decode).frames(arguments.options);
    while (const std::optional<Frame> frame = next()) add_frame(frame->pixels);
    return {};
  }
  const DecodeOptions decode{arguments.options.max_pixels, arguments.options.frame, true};
  return {decode_image(std::move(input.file), decode).pixels};
}

// The same choice on every run: a file can only add the same table, or one with an entry more.
auto rank(const Palette& palette) {
  std::string text;
  for (const Color color : palette.colors()) text += to_hex(color);
  return std::pair(palette.size(), text);
}

}  // namespace

Options share_palette(std::span<const Task> tasks, const Arguments& arguments) {
  PaletteBuilder builder(arguments.options, false);
  std::atomic<bool> any = false;
  // In place, an earlier run's palette cannot be built again, as its pictures are gone.
  std::optional<Palette> earlier;
  std::mutex earlier_mutex;
  schedule(
      tasks.size(), arguments.decode.frame, !arguments.quiet,
      [&](std::size_t i, PixelBudget& budget) {
        const auto add = [&](const cv::Mat& pixels) {
          builder.add(pixels);
          any = true;
        };
        const SharedPalettePart part = part_of(tasks[i], budget, arguments, add);
        if (!part.pixels.empty()) add(part.pixels);
        const std::lock_guard lock(earlier_mutex);
        if (part.taken && (!earlier || rank(*part.taken) < rank(*earlier))) earlier = part.taken;
      },
      [](std::size_t, const std::exception&) {});
  if (earlier) return with_shared_palette(arguments.options, *earlier);
  return any ? builder.mapping_options() : arguments.options;
}

}  // namespace palettize::app
