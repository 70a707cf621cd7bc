#include "base/format_text.hpp"

namespace palettize {

std::string format_arguments(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

}  // namespace palettize
