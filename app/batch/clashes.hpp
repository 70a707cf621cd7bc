#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "batch/plan.hpp"
#include "writing.hpp"

namespace palettize::app {

/// Keeps outputs off the inputs and off each other, wherever links make two names one file.
/// Nothing is looked up before the first question, so a run with nothing to do is spared it.
class Clashes {
 public:
  /// `tasks` are those of every shard.
  Clashes(const std::vector<Task>& tasks, std::function<Inputs()> find_inputs)
      : tasks_(tasks), find_inputs_(std::move(find_inputs)) {}

  /// Each throws Error for a clash, and may be called from several threads.
  void check(const Task& task);
  void check_report(const fs::path& report);

 private:
  void survey();

  const std::vector<Task>& tasks_;
  std::function<Inputs()> find_inputs_;
  std::once_flag surveyed_;
  Inputs inputs_;
  std::map<std::string, const Task*> writers_;  // By resolved path.
  std::map<fs::path, const Task*> taken_;       // Outputs that are an earlier task's file.
};

}  // namespace palettize::app
