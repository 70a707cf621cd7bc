#pragma once

#include <functional>
#include <memory>

#include "rate/selector.hpp"

namespace palettize {

/// Chooses the rate weight, λ, for each pass over a still or a clip, and for each frame in a pass.
/// This one makes a single pass at one weight; its subclasses steer towards a target.
class RateController {
 public:
  explicit RateController(float weight) : weight_(weight) {}
  virtual ~RateController() = default;

  /// Offers the selector one pass after another, until no further one is worth its time.
  void run(Selector& selector, const std::function<std::shared_ptr<Candidate>()>& encode_pass) {
    for (int pass = 1;; ++pass) {
      const std::shared_ptr<Candidate> candidate = encode_pass();
      selector.offer(candidate);
      if (!plan_next_pass(*candidate, selector, pass)) return;
    }
  }

  [[nodiscard]] float weight() const { return weight_; }
  /// For frames that are prepared well before their turn.
  [[nodiscard]] virtual float planning_weight() const { return weight_; }

  /// False if the frame that scored this should be encoded again, at the new weight.
  virtual bool accept_frame(double /*score*/, int /*repeats*/) { return true; }
  struct WrittenFrame {
    std::uint64_t file_size;  ///< So far.
    double seconds;
    int repeats;
    double progress;  ///< The share of the clip that has been read, or 0.
    bool is_graphic;
  };
  virtual void record_frame(const WrittenFrame& /*frame*/) {}
  /// False if the rest of the pass would be of no use.
  [[nodiscard]] virtual bool needs_frames() const { return true; }

 protected:
  /// Sets the next pass's weight, or returns false. `pass` counts from 1.
  virtual bool plan_next_pass(Candidate& /*latest*/, const Selector& /*selector*/, int /*pass*/) {
    return false;
  }
  void set_weight(float weight) { weight_ = weight; }

 private:
  float weight_;
};

/// How many times the loss at `target` that at `score` is. It rises as a power of the weight.
inline double get_loss_ratio(double score, double target) {
  constexpr double kCeiling = 100.5;  // Keeps the loss of an exact picture positive.
  return (kCeiling - score) / (kCeiling - std::min(target, kExactQuality));
}

}  // namespace palettize
