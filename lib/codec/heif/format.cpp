#include "codec/module.hpp"

namespace palettize {
namespace {

bool is_heif(std::string_view head) {
  if (!has_at(head, 4, "ftyp")) return false;
  constexpr std::array kBrands{"heic", "heix", "hevc", "hevx", "mif1", "msf1", "avif", "avis"};
  const std::string_view brands = head.substr(0, static_cast<std::uint8_t>(head[3]));
  return std::ranges::any_of(kBrands, [&](const char* brand) { return brands.contains(brand); });
}

}  // namespace

constexpr FileFormat kHeif{
    .name = "HEIF",
    .build_name = "heif",
    .extensions = ".heic .heif .avif",
    .recognises = is_heif,
    .probe = probe_in_module<kHeif>,
    .read = read_in_module<kHeif>,
};

}  // namespace palettize
