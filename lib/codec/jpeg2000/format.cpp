#include "codec/module.hpp"

namespace palettize {

constexpr FileFormat kJpeg2000{
    .name = "JPEG 2000",
    .build_name = "jpeg2000",
    .extensions = ".jp2 .j2k",
    .recognises =
        [](std::string_view head) {
          return has_at(head, 4, "jP  ") || head.starts_with("\xFF\x4F\xFF\x51");
        },
    .probe = probe_in_module<kJpeg2000>,
    .read = read_in_module<kJpeg2000>,
    .picture_alpha = AlphaSupport::soft,
};

}  // namespace palettize
