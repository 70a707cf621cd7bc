#include "base/format_text.hpp"
#include "codec/module.hpp"

#include <dlfcn.h>

namespace palettize {

const Module& load_module(const FileFormat& format) {
  check_built_in(format);
  // Found through the run path that the build gives the command and the library. Never closed,
  // since the images that a module returns refer to its code.
  void* library =
      dlopen(format_text("palettize-{}.so", format.build_name).c_str(), RTLD_LAZY | RTLD_LOCAL);
  const void* module = library == nullptr ? nullptr : dlsym(library, "palettize_module");
  if (module == nullptr)
    throw Error(format_text("cannot load the module for {}: {}", format.name, dlerror()),
                ErrorCode::left_out);
  return *static_cast<const Module*>(module);
}

}  // namespace palettize
