#include "batch/schedule.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <vector>

#include "base/parallel.hpp"
#include "console.hpp"
#include "palettize/error.hpp"

namespace palettize::app {
namespace {

// The pixels in memory at once, unless a single image has more: about a gigabyte.
constexpr std::uint64_t kPixelBudget = 128'000'000;

}  // namespace

bool PixelBudget::admits(ByteView file) {
  try {
    const cv::Size size = pixels_ == UINT64_MAX ? cv::Size() : probe(file, frame_).size;
    has_refused_ = static_cast<std::uint64_t>(size.width) * size.height > pixels_;
  } catch (const Error&) {
    has_refused_ = false;  // Decoding will give the cause.
  }
  return !has_refused_;
}

void schedule(std::size_t count, std::optional<int> frame, bool show_progress,
              const std::function<void(std::size_t, PixelBudget&)>& work,
              const std::function<void(std::size_t, const std::exception&)>& failed) {
  ProgressBar bar(show_progress);
  std::atomic<std::size_t> done = 0;
  std::vector<std::size_t> pending(count);
  std::iota(pending.begin(), pending.end(), 0);
  std::size_t workers = count <= 1 ? 1 : thread_limit();
  for (; !pending.empty(); workers = std::max<std::size_t>(workers / 2, 1)) {
    std::vector<std::size_t> deferred;
    std::mutex deferred_mutex;
    const auto attempt = [&](std::size_t file) {
      PixelBudget budget(workers == 1 ? UINT64_MAX : kPixelBudget / workers, frame);
      try {
        work(file, budget);
      } catch (const std::exception& error) {
        failed(file, error);
      }
      if (budget.has_refused()) {
        const std::lock_guard lock(deferred_mutex);
        deferred.push_back(file);
        return;
      }
      const std::size_t finished = ++done;
      bar.update(static_cast<double>(finished) / static_cast<double>(count), finished);
    };
    parallel_workers(
        pending.size(),
        [&](WorkQueue& queue) {
          // A thread that waits inside one file must not start on the rest of the queue.
          while (const auto index = queue.next()) {
            if (workers == 1) {
              attempt(pending[*index]);
            } else {
              run_isolated([&] { attempt(pending[*index]); });
            }
          }
        },
        workers);
    pending = std::move(deferred);
  }
}

std::string failure_text(const std::filesystem::path& input, const std::exception& error) {
  return dynamic_cast<const Error*>(&error) != nullptr ? cause_of(error)
                                                       : input.string() + ": " + cause_of(error);
}

}  // namespace palettize::app
