#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "base/parallel.hpp"
#include "image/colors.hpp"

namespace palettize {

/// The strings of a greedy LZW coder, as labels go by. The GIF writer and the parse share it, so
/// that the writer finds just the strings that the parse chose.
class LzwDictionary {
 public:
  /// A label is the string of itself, and longer strings are numbered from here.
  static constexpr int kFirstString = kByteLabels;
  /// As many as 12-bit codes leave room for, whatever the palette's size.
  static constexpr int kEnd = 4096 - 2;
  static constexpr int kNone = -1;

  /// Each of these starts with an empty dictionary, so that threads can share them.
  static Bands strips(cv::Size size) { return {size.width, size.height, 128}; }

  LzwDictionary() { restart(); }

  void restart() {
    forget_strings();
    open_ = kNone;
  }

  /// The string that the latest labels spell, which the next may extend.
  [[nodiscard]] int open() const { return open_; }
  /// The number that the next new string gets.
  [[nodiscard]] int next() const { return next_; }

  /// Returns the string that the label closes, or kNone if it extends the open one. A full
  /// dictionary forgets its strings after closing one.
  int add(std::uint8_t label) {
    if (open_ == kNone) {
      open_ = label;
      return kNone;
    }
    const std::size_t slot = slot_for(open_, label);
    if (slots_[slot] != 0) {
      open_ = static_cast<int>(slots_[slot] % kStrings);
      return kNone;
    }
    if (next_ == kEnd) {
      forget_strings();
    } else {
      slots_[slot] = key_of(open_, label) * kStrings + next_;
      ++next_;
    }
    return std::exchange(open_, label);
  }

  /// In place of adding the labels that lead from the open string to this one.
  void extend_to(int string) { open_ = string; }

 private:
  static constexpr std::uint32_t kStrings = 4096;
  static constexpr int kSlotBits = 14;

  static std::uint32_t key_of(int string, std::uint8_t label) {
    return static_cast<std::uint32_t>(string) << 8U | label;
  }

  // The one that holds the longer string, or else the free one where it would go.
  [[nodiscard]] std::size_t slot_for(int string, std::uint8_t label) const {
    const std::uint32_t key = key_of(string, label);
    std::size_t slot = hash_bits(key, kSlotBits);
    while (slots_[slot] != 0 && slots_[slot] / kStrings != key) slot = (slot + 1) % slots_.size();
    return slot;
  }

  void forget_strings() {
    slots_.fill(0);
    next_ = kFirstString;
  }

  std::array<std::uint32_t, 1 << kSlotBits> slots_{};  // A key, above the longer string's number.
  int next_ = kFirstString;
  int open_ = kNone;
};

}  // namespace palettize
