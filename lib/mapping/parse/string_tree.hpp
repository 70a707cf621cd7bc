#pragma once

#include <array>
#include <span>
#include <vector>

#include "image/lzw_dictionary.hpp"
#include "kernels/kernels.hpp"

namespace palettize {

/// An LZW dictionary as a tree, laid out so that four ways to extend a string are tried at once.
class StringTree {
 public:
  static constexpr int kNone = LzwDictionary::kNone;
  static constexpr int kLanes = 4;

  /// Strings that differ in their last label alone. A spare lane's colour is far from any.
  struct Siblings {
    std::array<Vec4, 3> color{splat(kFarAway), Vec4{}, Vec4{}};
    Vec4 leaves{};  ///< 1 where the label shows the canvas, and `color` is 0.
    std::array<std::int16_t, kLanes> strings{};
    std::int16_t count = 0;
    std::int16_t next = kNone;
  };

  struct Node {
    std::int16_t shorter = kNone;
    std::int16_t longer = kNone;  ///< The first of its Siblings.
    std::uint8_t label = 0;
  };

  /// `colors` has each label's, with alpha folded into the first axis.
  StringTree(std::vector<Vec4> colors, int leave) : colors_(std::move(colors)), leave_(leave) {
    forget_strings();
  }

  void add(std::uint8_t label) {
    const int string = dictionary_.next();
    const int closed = dictionary_.add(label);
    if (closed == kNone) return;
    if (string == LzwDictionary::kEnd) return forget_strings();
    nodes_[string] = {static_cast<std::int16_t>(closed), kNone, label};
    std::int16_t& first = nodes_[closed].longer;
    if (first == kNone || siblings_[first].count == kLanes) {
      siblings_.push_back({.next = first});
      first = static_cast<std::int16_t>(siblings_.size() - 1);
    }
    join(siblings_[first], string);
  }

  /// The labels that lead to a string, from the open one or from none.
  void add(std::span<const std::int32_t> labels, int string) {
    const bool is_full = dictionary_.next() == LzwDictionary::kEnd;
    for (const std::int32_t label : labels.first(is_full ? labels.size() : 1))
      add(static_cast<std::uint8_t>(label));
    if (!is_full && labels.size() > 1) dictionary_.extend_to(string);
  }

  void join(Siblings& siblings, int string) const {
    const int label = nodes_[string].label;
    const int lane = siblings.count++;
    for (int axis = 0; axis < 3; ++axis)
      siblings.color[axis][lane] = label == leave_ ? 0 : colors_[label][axis];
    siblings.leaves[lane] = label == leave_ ? 1 : 0;
    siblings.strings[lane] = static_cast<std::int16_t>(string);
  }

  [[nodiscard]] int open() const { return dictionary_.open(); }
  const Node& operator[](int string) const { return nodes_[string]; }
  [[nodiscard]] const Siblings& siblings(int index) const { return siblings_[index]; }

 private:
  void forget_strings() {
    siblings_.clear();
    for (int label = 0; label < LzwDictionary::kFirstString; ++label)
      nodes_[label] = {.label = static_cast<std::uint8_t>(label)};
  }

  std::vector<Vec4> colors_;
  int leave_;
  LzwDictionary dictionary_;
  std::array<Node, LzwDictionary::kEnd> nodes_;
  std::vector<Siblings> siblings_;
};

}  // namespace palettize
