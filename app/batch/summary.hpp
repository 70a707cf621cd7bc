#pragma once

#include <map>
#include <mutex>

#include "console.hpp"
#include "outcome.hpp"

namespace palettize::app {

/// Prints each outcome as it comes, from any thread, and the totals at the end.
class Summary {
 public:
  explicit Summary(const Arguments& arguments) : arguments_(arguments) {}

  void add(const Outcome& outcome);

  /// Returns the exit status.
  int finish();

 private:
  const Arguments& arguments_;
  Stopwatch watch_;
  std::mutex mutex_;
  std::map<Status, std::size_t> counts_;
  std::size_t grown_ = 0;
  double bytes_in_ = 0;
  double bytes_out_ = 0;
  std::vector<std::string> failures_;
};

}  // namespace palettize::app
