#include "batch/summary.hpp"

#include "base/format_text.hpp"

namespace palettize::app {

void Summary::add(const Outcome& outcome) {
  print_outcome(outcome, arguments_);
  const std::lock_guard lock(mutex_);
  ++counts_[outcome.status];
  bytes_in_ += static_cast<double>(outcome.bytes_in);
  bytes_out_ += static_cast<double>(outcome.bytes_out);
  if (outcome.bytes_out > outcome.bytes_in && arguments_.mode != Command::reconstruct) ++grown_;
  if (outcome.status == Status::failed) failures_.push_back(outcome.error);
}

int Summary::finish() {
  std::ranges::sort(failures_);
  for (const std::string& failure : failures_) print_message(failure);
  std::string text = format_text("{} written", counts_[Status::written]);
  const char* others = arguments_.mode == Command::reconstruct ? "not pairs"
                       : arguments_.in_place                   ? "not PNGs"
                                                               : "not images";
  for (const auto& [status, words] :
       {std::pair{Status::planned, "to change"},
        {Status::copied, "copied"},
        {Status::unchanged, "left unchanged"},
        {Status::skipped, "already done"},
        {Status::withheld, "skipped as private"},
        {Status::removed, "removed"},
        {Status::orphaned, "kept from earlier runs (--json lists them)"},
        {Status::not_image, others},
        {Status::failed, "failed"}}) {
    if (counts_[status] > 0) text += format_text(", {} {}", counts_[status], words);
  }
  if (bytes_in_ > 0) {
    const double saved = bytes_in_ - bytes_out_;
    text += format_text("; {} -> {}, {} {} ({:.0f}%)", format_bytes(bytes_in_),
                        format_bytes(bytes_out_), saved < 0 ? "grew by" : "saved",
                        format_bytes(std::abs(saved)), 100 * std::abs(saved) / bytes_in_);
  }
  if (grown_ > 0) text += format_text("; {} file{} grew", grown_, grown_ == 1 ? "" : "s");
  if (!arguments_.quiet) print_message(format_text("{}; {:.2f} s", text, watch_.seconds()));
  return failures_.empty() && !(arguments_.check && counts_[Status::planned] > 0) ? kDone : kFailed;
}

}  // namespace palettize::app
