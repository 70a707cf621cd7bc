// Our own parsers of HEIF and of video containers, and the removal of GPS data.

#include "codec/video/container.hpp"

#include <cstdlib>

#include "codec/heif/bitstream.hpp"
#include "codec/heif/items.hpp"
#include "palettize/palettize.hpp"
#include "target.hpp"

namespace {

using namespace palettize;

void read_heif(ByteView file) {
  const HeifItems items(file);
  static_cast<void>(items.links());
  for (const std::uint32_t item : {1U, 2U}) {
    static_cast<void>(items.parts_of(item));
    const std::vector<FileBox> properties = items.properties_of(item);
    orientation_of(properties);
    is_monochrome(properties);
    for (const FileBox& box : properties) {
      if (box.type == "av1C") av1_code_points(items.data_of(item));
      if (box.type == "hvcC") hevc_code_points(box.data);
    }
  }
}

void read_video(ByteView file) {
  for (const char* demuxer : {"mov", "matroska", "ogg", "asf"}) is_truncated(file, demuxer);
  const cv::Rect picture(0, 0, 32, 32);
  const cv::Rect shown = read_track_facts(file, 1, picture.size()).clean_aperture.value_or(picture);
  if (shown.empty() || (shown & picture) != shown) std::abort();
}

void clean_location(ByteView file) {
  if (const auto clean = remove_location(file); clean && clean->size() != file.size()) std::abort();
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const auto parse : {read_heif, read_video, clean_location}) {
    try {
      parse({data, size});
    } catch (const Error&) {
      continue;
    }
  }
  return 0;
}
