#pragma once

// libjpeg's headers need <cstdio> first, and each other in this order.

#include <array>
#include <cstdio>
#include <string>

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace palettize {

inline std::string last_message(j_common_ptr info) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  info->err->format_message(info, message.data());
  return message.data();
}

}  // namespace palettize
