#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

namespace palettize {

/// Hands out the indices below a count, each once.
class WorkQueue {
 public:
  explicit WorkQueue(std::size_t count) : count_(count) {}

  std::optional<std::size_t> next() {
    const std::size_t index = next_.fetch_add(1, std::memory_order_relaxed);
    return index < count_ ? std::optional(index) : std::nullopt;
  }
  [[nodiscard]] bool empty() const { return next_.load(std::memory_order_relaxed) >= count_; }

 private:
  std::size_t count_;
  std::atomic<std::size_t> next_ = 0;
};

/// Runs `worker` on up to `count` threads that share one queue, so each can keep scratch memory.
/// Which items a worker gets varies from run to run, so no result may depend on what an earlier
/// item left there. A single item runs inline, which spares small images the thread pool's start.
void parallel_workers(std::size_t count, const std::function<void(WorkQueue&)>& worker,
                      std::size_t max_workers = SIZE_MAX);

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

/// While `body` waits for its own tasks, this thread takes no others.
void run_isolated(const std::function<void()>& body);

/// Runs `own` on this thread, and `other` on any that is free.
void side_by_side(const std::function<void()>& own, const std::function<void()>& other);

/// Calls `body(row, column)` for each cell of a grid, after the cells above it and to its left.
void wavefront(std::size_t rows, int columns, const std::function<void(std::size_t, int)>& body);

/// The most threads that the caller's work may use.
int thread_limit();

/// Runs `body` with at most `threads` threads; 0 sets no limit.
void with_threads(int threads, const std::function<void()>& body);

/// The same for the whole process, as a program's main() needs.
void with_process_threads(int threads, const std::function<void()>& body);

/// Cuts an image into bands of rows. The cut depends on the size alone, never on the thread count.
class Bands {
 public:
  Bands(int width, int height, int row_multiple = 1);

  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] int begin(std::size_t band) const;
  [[nodiscard]] int end(std::size_t band) const;

 private:
  int height_;
  int rows_;
};

/// Calls `body(begin, end)` for each band of rows, in parallel.
void parallel_rows(int width, int height, const std::function<void(int, int)>& body);

}  // namespace palettize
