#pragma once

#include "convert/source.hpp"

namespace palettize {

/// A file that may be replaced, so that its fallback is the smallest file with the same pixels.
/// The original must outlive it.
class InPlaceSource : public Source {
 public:
  bool has_output_format() override { return true; }
  bool is_quantized() override { return true; }
  std::uint64_t get_original_size() override { return file_.size(); }
  std::uint64_t get_kept_size() override { return get_smallest().size(); }

  Conversion keep() override {
    // What cannot be repacked safely cannot be stripped safely either, in its only copy.
    if (find_obstacle() && request_.preserve == Preserve::everything)
      return describe_copy({original_.begin(), original_.end()}, Action::kept);
    const Bytes& smallest = get_smallest();
    return describe_copy(smallest, &smallest == &file_ ? Action::kept : Action::repacked);
  }

  std::optional<Conversion> encode_exactly() override {
    return repacked_ && obeys_color_limits() ? std::optional(keep()) : std::nullopt;
  }

 protected:
  InPlaceSource(ByteView original, const ConversionRequest& request)
      : request_(request), original_(original), file_(apply_metadata_rule(original, request)) {}

  [[nodiscard]] const ConversionRequest& request() const { return request_; }
  /// Less any metadata that is to go.
  [[nodiscard]] ByteView file() const { return file_; }
  [[nodiscard]] bool is_repacked() const { return repacked_.has_value(); }
  /// For a file that keeps its pixels unless it breaks a limit.
  void set_repacked(std::optional<Bytes> repacked) { repacked_ = std::move(repacked); }

 private:
  [[nodiscard]] const Bytes& get_smallest() const {
    return repacked_ && repacked_->size() < file_.size() ? *repacked_ : file_;
  }

  const ConversionRequest& request_;
  ByteView original_;
  Bytes file_;
  std::optional<Bytes> repacked_;
};

}  // namespace palettize
