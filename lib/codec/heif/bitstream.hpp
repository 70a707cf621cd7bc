#pragma once

// The colour description in the headers of AV1 and HEVC. Fields are named as in their
// specifications. Only the module uses it.

#include <optional>

#include "image/raw_image.hpp"

namespace palettize {

/// Past the end it gives zeros, with which both headers say nothing of colour.
class BitReader {
 public:
  explicit BitReader(ByteView data) : data_(data) {}

  bool flag() {
    const std::size_t at = position_++;
    return at / 8 < data_.size() && (data_[at / 8] >> (7 - at % 8)) % 2 != 0;
  }
  std::uint32_t bits(std::size_t count) {
    std::uint32_t value = 0;
    for (; count > 0; --count) value = 2 * value + (flag() ? 1 : 0);
    return value;
  }
  std::uint32_t exp_golomb() {
    std::size_t zeros = 0;
    while (zeros < 31 && !flag()) ++zeros;
    return (1U << zeros) - 1 + bits(zeros);
  }
  void skip(std::size_t count) { position_ += count; }
  void skip_exp_golombs(int count) {
    for (; count > 0; --count) exp_golomb();
  }
  CodePoints code_points() { return {static_cast<int>(bits(8)), static_cast<int>(bits(8))}; }

 private:
  ByteView data_;
  std::size_t position_ = 0;
};

inline void skip_av1_operating_points(BitReader& in) {
  std::size_t buffer_delay_length = 0;
  if (in.flag()) {  // timing_info_present_flag
    in.skip(64);
    if (in.flag()) in.exp_golomb();  // equal_picture_interval
    if (in.flag()) {                 // decoder_model_info_present_flag
      buffer_delay_length = in.bits(5) + 1;
      in.skip(32 + 5 + 5);
    }
  }
  const bool initial_display_delay_present = in.flag();
  for (std::uint32_t points = in.bits(5) + 1; points > 0; --points) {
    in.skip(12);                     // operating_point_idc
    if (in.bits(5) > 7) in.skip(1);  // seq_level_idx, seq_tier
    if (buffer_delay_length > 0 && in.flag()) in.skip(2 * buffer_delay_length + 1);
    if (initial_display_delay_present && in.flag()) in.skip(4);
  }
}

/// Section 5.5 of the AV1 specification.
inline std::optional<CodePoints> read_av1_sequence_header(BitReader in) {
  const std::uint32_t profile = in.bits(3);
  in.skip(1);
  const bool reduced = in.flag();
  reduced ? in.skip(5) : skip_av1_operating_points(in);
  const std::uint32_t width_bits = in.bits(4) + 1;
  in.skip(width_bits + in.bits(4) + 1);
  if (!reduced && in.flag()) in.skip(4 + 3);  // frame_id_numbers_present_flag
  in.skip(3);
  if (!reduced) {
    in.skip(4);
    const bool enable_order_hint = in.flag();
    if (enable_order_hint) in.skip(2);
    // Screen content tools and integer motion vectors are each chosen later, or forced here.
    const bool chooses_tools = in.flag();
    if ((chooses_tools || in.flag()) && !in.flag()) in.skip(1);
    if (enable_order_hint) in.skip(3);
  }
  in.skip(3);
  if (in.flag() && profile == 2) in.skip(1);  // high_bitdepth, twelve_bit
  if (profile != 1) in.skip(1);               // mono_chrome
  return in.flag() ? std::optional(in.code_points()) : std::nullopt;
}

/// `units` are an item's OBUs.
inline std::optional<CodePoints> av1_code_points(ByteView units) {
  constexpr unsigned kSequenceHeader = 1;
  for (ByteReader reader(units, Endian::big); !reader.rest().empty();) {
    const unsigned header = reader.u8();
    if ((header & 4U) != 0) reader.take(1);                              // obu_extension_flag
    std::uint64_t size = (header & 2U) != 0 ? 0 : reader.rest().size();  // obu_has_size_field
    for (unsigned shift = 0, byte = 128; (header & 2U) != 0 && byte >= 128 && shift < 56;
         shift += 7) {
      byte = reader.u8();
      size |= std::uint64_t{byte % 128} << shift;
    }
    if ((header >> 3U) % 16 == kSequenceHeader)
      return read_av1_sequence_header(BitReader(reader.rest()));
    if (size > reader.rest().size()) break;
    reader.take(static_cast<std::size_t>(size));
  }
  return std::nullopt;
}

inline void skip_hevc_scaling_lists(BitReader& in) {
  for (int size = 0; size < 4; ++size) {
    for (int matrix = 0; matrix < 6; matrix += size == 3 ? 3 : 1)
      in.skip_exp_golombs(!in.flag() ? 1 : size == 0 ? 16 : size == 1 ? 64 : 65);
  }
}

inline void skip_hevc_reference_sets(BitReader& in) {
  constexpr std::uint32_t kMostSets = 64;
  constexpr std::uint32_t kMostPictures = 16;
  const std::uint32_t sets = std::min(in.exp_golomb(), kMostSets);
  std::uint32_t pictures = 0;
  for (std::uint32_t set = 0; set < sets; ++set) {
    if (set > 0 && in.flag()) {  // inter_ref_pic_set_prediction_flag
      in.skip(1);
      in.exp_golomb();
      for (std::uint32_t left = std::exchange(pictures, 0) + 1; left > 0; --left)
        pictures += in.bits(1) == 1 || in.flag() ? 1 : 0;
      continue;
    }
    pictures = std::min(in.exp_golomb(), kMostPictures);
    pictures += std::min(in.exp_golomb(), kMostPictures);
    for (std::uint32_t i = 0; i < pictures; ++i) {
      in.exp_golomb();
      in.skip(1);
    }
  }
}

/// Sections 7.3.2.2 and E.2.1 of H.265, for a stream of one temporal layer, as a still has.
inline std::optional<CodePoints> read_hevc_sequence_parameters(BitReader in) {
  in.skip(16 + 4);
  if (in.bits(3) > 0) return std::nullopt;  // sps_max_sub_layers_minus1
  in.skip(1 + 96);                          // To the end of profile_tier_level.
  in.exp_golomb();
  if (in.exp_golomb() == 3) in.skip(1);  // chroma_format_idc
  in.skip_exp_golombs(2);
  if (in.flag()) in.skip_exp_golombs(4);  // conformance_window_flag
  in.skip_exp_golombs(2);
  const std::size_t order_count_bits = in.exp_golomb() + 4;
  in.skip(1);
  in.skip_exp_golombs(3 + 6);  // Picture ordering, and block sizes.
  if (const bool scaled = in.flag(); scaled && in.flag()) skip_hevc_scaling_lists(in);
  in.skip(2);
  if (in.flag()) {  // pcm_enabled_flag
    in.skip(8);
    in.skip_exp_golombs(2);
    in.skip(1);
  }
  skip_hevc_reference_sets(in);
  if (in.flag()) in.skip(in.exp_golomb() * (order_count_bits + 1));  // Long-term references.
  in.skip(2);
  if (!in.flag()) return std::nullopt;              // vui_parameters_present_flag
  if (in.flag() && in.bits(8) == 255) in.skip(32);  // The aspect ratio.
  if (in.flag()) in.skip(1);                        // Overscan.
  if (!in.flag()) return std::nullopt;              // video_signal_type_present_flag
  in.skip(4);
  return in.flag() ? std::optional(in.code_points()) : std::nullopt;
}

/// `configuration` is an hvcC box.
inline std::optional<CodePoints> hevc_code_points(ByteView configuration) {
  constexpr std::size_t kArraysAt = 22;
  constexpr int kSequenceParameterSet = 33;
  ByteReader reader(configuration, Endian::big);
  reader.take(kArraysAt);
  for (int arrays = reader.u8(); arrays > 0; --arrays) {
    const int type = reader.u8() % 64;
    for (int units = reader.u16(); units > 0; --units) {
      const ByteView unit = reader.take(reader.u16());
      if (type != kSequenceParameterSet) continue;
      Bytes payload;
      for (std::size_t i = 0; i < unit.size(); ++i) {
        const bool is_escape = i >= 2 && unit[i] == 3 && unit[i - 1] == 0 && unit[i - 2] == 0;
        if (!is_escape) payload.push_back(unit[i]);
      }
      return read_hevc_sequence_parameters(BitReader(payload));
    }
  }
  return std::nullopt;
}

}  // namespace palettize
