#include "base/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <mutex>
#include <thread>
#include <vector>

#include "base/arithmetic.hpp"
#include "base/system.hpp"

#ifdef PALETTIZE_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace palettize {
namespace {

// Enough work to hide the cost of a task, and small enough to share a photograph evenly.
constexpr int kBandPixels = 1 << 15;

// An ordering that oneTBB guarantees: all before a release() happens before any later acquire().
// ThreadSanitizer cannot see into that library, so it is told here, and skips this file.
struct HappensBefore {
#ifdef PALETTIZE_THREAD_SANITIZER
  void release() { __tsan_release(this); }
  void acquire() { __tsan_acquire(this); }
#else
  void release() {}
  void acquire() {}
#endif
};

// The tasks that one thread hands out and waits for.
class ForkJoin {
 public:
  ForkJoin() { fork_.release(); }
  ForkJoin(const ForkJoin&) = delete;
  ForkJoin& operator=(const ForkJoin&) = delete;
  ~ForkJoin() { join_.acquire(); }

  template <class Body>
  void run_task(const Body& body) {
    const struct Guard {
      HappensBefore& join;
      ~Guard() { join.release(); }
    } guard{join_};
    fork_.acquire();
    separate_cores();
    body();
  }

  // On a virtual machine, Linux tends to wake a helper on its caller's core and leave both there
  // for 10 to 30 ms, which is most of a photograph's job.
  void separate_cores() const {
    static std::once_flag first;
    if (std::this_thread::get_id() == caller_) {
      // A new helper has to run before it can move.
      std::call_once(first, std::this_thread::yield);
    } else if (current_core() == caller_core_) {
      leave_core(caller_core_);
    }
  }

 private:
  std::thread::id caller_ = std::this_thread::get_id();
  int caller_core_ = current_core();
  HappensBefore fork_;
  HappensBefore join_;
};

}  // namespace

void parallel_workers(std::size_t count, const std::function<void(WorkQueue&)>& worker,
                      std::size_t max_workers) {
  WorkQueue queue(count);
  if (std::min(count, max_workers) <= 1) {
    worker(queue);
    return;
  }
  const auto threads = static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
  ForkJoin tasks;
  tbb::parallel_for(
      std::size_t{0}, std::min({count, threads, max_workers}),
      [&](std::size_t) {
        tasks.run_task([&] {
          if (!queue.empty()) worker(queue);
        });
      },
      tbb::simple_partitioner());
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  parallel_workers(count, [&](WorkQueue& queue) {
    while (const auto index = queue.next()) body(*index);
  });
}

void run_isolated(const std::function<void()>& body) { tbb::this_task_arena::isolate(body); }

void side_by_side(const std::function<void()>& own, const std::function<void()>& other) {
  ForkJoin tasks;
  tbb::task_group group;
  group.run([&] { tasks.run_task(other); });
  tasks.separate_cores();
  // Cancelling the group would end the loops within `other` early, and leave it half-made results.
  std::exception_ptr failure;
  try {
    own();
  } catch (...) {
    failure = std::current_exception();
  }
  group.wait();
  if (failure) std::rethrow_exception(failure);
}

void wavefront(std::size_t rows, int columns, const std::function<void(std::size_t, int)>& body) {
  if (columns == 1) {
    for (std::size_t row = 0; row < rows; ++row) body(row, 0);
    return;
  }
  constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
  std::vector<HappensBefore> along_row(rows);
  std::vector<HappensBefore> down_column(columns);
  ForkJoin tasks;
  std::size_t next = 0;
  auto stages = tbb::make_filter<void, std::size_t>(kInOrder, [&](tbb::flow_control& control) {
    if (next == rows) control.stop();
    return next++;
  });
  for (int column = 0; column < columns; ++column) {
    stages =
        stages & tbb::make_filter<std::size_t, std::size_t>(kInOrder, [&, column](std::size_t row) {
          along_row[row].acquire();
          down_column[column].acquire();
          tasks.run_task([&] { body(row, column); });
          along_row[row].release();
          down_column[column].release();
          return row;
        });
  }
  tbb::parallel_pipeline(
      2 * static_cast<std::size_t>(columns),
      stages & tbb::make_filter<std::size_t, void>(tbb::filter_mode::parallel, [](std::size_t) {}));
}

int thread_limit() {
  const std::size_t allowed =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return std::min(static_cast<int>(allowed), tbb::this_task_arena::max_concurrency());
}

void with_threads(int threads, const std::function<void()>& body) {
  if (threads == 0) {
    body();
  } else {
    // Asking oneTBB for more workers than there are cores makes it print a warning.
    tbb::task_arena(std::min(threads, tbb::this_task_arena::max_concurrency())).execute(body);
  }
}

void with_process_threads(int threads, const std::function<void()>& body) {
  if (threads == 0) {
    body();
    return;
  }
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                  std::min(threads, tbb::info::default_concurrency()));
  body();
}

Bands::Bands(int width, int height, int row_multiple)
    : height_(height),
      rows_(divide_up(std::max(kBandPixels / width, 1), row_multiple) * row_multiple) {}

std::size_t Bands::count() const { return divide_up<std::size_t>(height_, rows_); }
int Bands::begin(std::size_t band) const { return static_cast<int>(band) * rows_; }
int Bands::end(std::size_t band) const {
  return begin(band) + std::min(rows_, height_ - begin(band));
}

void parallel_rows(int width, int height, const std::function<void(int, int)>& body) {
  const Bands bands(width, height);
  parallel_for(bands.count(), [&](std::size_t band) { body(bands.begin(band), bands.end(band)); });
}

}  // namespace palettize
