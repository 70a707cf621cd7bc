#pragma once

// What FFmpeg's demuxers do not report. The module and a fuzz target use this, so it is all inline.

#include <array>
#include <bit>
#include <opencv2/core/types.hpp>
#include <optional>

#include "codec/boxes.hpp"

namespace palettize {

inline std::uint64_t read_number_at(ByteView file, std::uint64_t offset, int size, Endian endian) {
  if (!lies_within(offset, size, file)) return 0;
  return ByteReader(file.subspan(offset), endian).number(size);
}

/// Whether a top-level box runs past the end.
inline bool is_mp4_truncated(ByteView file) {
  constexpr std::uint64_t kHeaderSize = 8;
  for (std::uint64_t offset = 0; file.size() - offset >= kHeaderSize;) {
    std::uint64_t size = read_number_at(file, offset, 4, Endian::big);
    if (size == 1) size = read_number_at(file, offset + kHeaderSize, 8, Endian::big);
    if (size < kHeaderSize) break;  // 0 means "to the end".
    const std::string_view type = as_text(file.subspan(offset + 4, 4));
    // Phones append data of their own, which is no box.
    if (size > file.size() - offset) return type == "mdat" || type == "moof" || type == "moov";
    offset += size;
  }
  return false;
}

/// Whether an element runs past the end. One of unknown size, as a live recording has, is entered.
inline bool is_matroska_truncated(ByteView file) {
  constexpr int kMaxWidth = 8;
  for (std::size_t offset = 0; offset < file.size();) {
    // Each number's first byte gives its width in leading zeros.
    const int id_width = std::countl_zero(file[offset]) + 1;
    if (id_width > 4) return false;  // Padding.
    offset += id_width;
    if (offset >= file.size()) return true;
    const int width = std::countl_zero(file[offset]) + 1;
    if (width > kMaxWidth) return false;
    if (!lies_within(offset, width, file)) return true;
    const std::uint64_t unknown = (std::uint64_t{1} << (7 * width)) - 1;
    const std::uint64_t size = read_number_at(file, offset, width, Endian::big) & unknown;
    const bool is_segment =
        as_text(file.subspan(offset - id_width, id_width)) == "\x18\x53\x80\x67";
    offset += width;
    if (size == unknown) continue;
    if (size > file.size() - offset) return true;
    if (is_segment) return false;
    offset += size;
  }
  return false;
}

/// Whether the last page is incomplete, or ends no stream.
inline bool is_ogg_truncated(ByteView file) {
  constexpr std::size_t kHeaderSize = 27;
  constexpr unsigned kEndOfStream = 4;
  bool has_ended = false;
  for (ByteView rest = file; as_text(rest).starts_with("OggS");) {
    if (rest.size() < kHeaderSize || rest.size() < kHeaderSize + rest[kHeaderSize - 1]) return true;
    std::size_t size = kHeaderSize + rest[kHeaderSize - 1];
    for (const std::uint8_t segment : rest.subspan(kHeaderSize, rest[kHeaderSize - 1]))
      size += segment;
    if (size > rest.size()) return true;
    has_ended = (rest[5] & kEndOfStream) != 0;
    rest = rest.subspan(size);
  }
  return !has_ended;
}

/// By the size in the File Properties object, which a broadcast leaves invalid.
inline bool is_asf_truncated(ByteView file) {
  constexpr std::size_t kFirstObject = 30;
  constexpr std::size_t kGuidSize = 16;
  constexpr std::size_t kFileSizeOffset = 40;
  constexpr std::size_t kFlagsOffset = 88;
  for (std::uint64_t offset = kFirstObject; lies_within(offset, kFlagsOffset + 4, file);) {
    if (as_text(file.subspan(offset)).starts_with("\xA1\xDC\xAB\x8C"))
      return file[offset + kFlagsOffset] % 2 == 0 &&
             read_number_at(file, offset + kFileSizeOffset, 8, Endian::little) > file.size();
    const std::uint64_t size = read_number_at(file, offset + kGuidSize, 8, Endian::little);
    if (size == 0 || size > file.size()) break;
    offset += size;
  }
  return false;
}

/// Whether the container's own sizes show that the file is cut off. Nothing if they cannot tell.
/// `demuxer` is FFmpeg's name for it.
inline std::optional<bool> is_truncated(ByteView file, std::string_view demuxer) {
  if (demuxer.starts_with("mov")) return is_mp4_truncated(file);
  if (demuxer.starts_with("matroska")) return is_matroska_truncated(file);
  if (demuxer == "ogg") return is_ogg_truncated(file);
  if (demuxer == "asf") return is_asf_truncated(file);
  return std::nullopt;
}

/// What an MP4 or QuickTime track says beside its samples.
struct TrackFacts {
  std::optional<cv::Rect> clean_aperture;  ///< The part of each picture that is shown.
  double last_seconds = 0;                 ///< The duration of its last sample.
};

inline ByteView skip_bytes(ByteView data, std::size_t count) {
  return data.subspan(std::min(count, data.size()));
}

inline std::optional<cv::Rect> read_clean_aperture(ByteView box, cv::Size size) {
  constexpr std::size_t kFractionSize = 8;
  if (box.size() < 4 * kFractionSize) return std::nullopt;
  // The width, the height, and the centre's offsets from the picture's.
  std::array<double, 4> values{};
  for (ByteReader reader(box, Endian::big); double& value : values) {
    value = static_cast<std::int32_t>(reader.u32());
    value /= std::max(reader.u32(), 1U);
  }
  const cv::Rect2d area((size.width - values[0]) / 2 + values[2],
                        (size.height - values[1]) / 2 + values[3], values[0], values[1]);
  const cv::Rect inside(area & cv::Rect2d(0, 0, size.width, size.height));
  const cv::Rect shown = inside & cv::Rect({}, size);
  return shown.empty() ? std::nullopt : std::optional(shown);
}

inline TrackFacts read_track_facts(ByteView file, std::uint64_t track_id, cv::Size size) {
  // Version 1 of a header has times of 64 bits before this field.
  const auto read_after_times = [](ByteView header) {
    return read_number_at(header, read_number_at(header, 0, 1, Endian::big) == 1 ? 20 : 12, 4,
                          Endian::big);
  };
  constexpr std::size_t kTableHeaderSize = 8;
  constexpr std::size_t kVisualEntrySize = 78;
  TrackFacts facts;
  for (const FileBox& track : boxes_in(find_box(file, "moov"))) {
    if (track.type != "trak" || read_after_times(find_box(track.data, "tkhd")) != track_id)
      continue;
    const ByteView media = find_box(track.data, "mdia");
    const ByteView tables = find_box(find_box(media, "minf"), "stbl");
    const std::vector<FileBox> entries =
        boxes_in(skip_bytes(find_box(tables, "stsd"), kTableHeaderSize));
    if (!entries.empty())
      facts.clean_aperture = read_clean_aperture(
          find_box(skip_bytes(entries[0].data, kVisualEntrySize), "clap"), size);
    const ByteView runs = skip_bytes(find_box(tables, "stts"), kTableHeaderSize);
    const std::uint64_t scale = read_after_times(find_box(media, "mdhd"));
    if (scale != 0 && runs.size() >= 8)
      facts.last_seconds =
          static_cast<double>(read_number_at(runs, runs.size() - 4, 4, Endian::big)) /
          static_cast<double>(scale);
  }
  return facts;
}

}  // namespace palettize
