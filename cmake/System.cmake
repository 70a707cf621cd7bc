# All that depends on the operating system or the linker. Each part is tested for, not assumed.

include(CheckCXXSourceCompiles)
include(CheckCXXSymbolExists)
include(CheckLinkerFlag)
include(CheckStructHasMember)

# For lib/base/system.cpp.
check_cxx_symbol_exists(M_ARENA_MAX malloc.h PALETTIZE_HAS_MALLOPT)
check_cxx_symbol_exists(renameat2 stdio.h PALETTIZE_HAS_RENAMEAT2)
check_cxx_symbol_exists(sched_getcpu sched.h PALETTIZE_HAS_AFFINITY)
check_struct_has_member("struct stat" st_mtim sys/stat.h PALETTIZE_HAS_ST_MTIM LANGUAGE CXX)
check_cxx_source_compiles("#include <sys/xattr.h>\nint main() { return listxattr(\"\", nullptr, 0) < 0; }" PALETTIZE_HAS_XATTR)
foreach(feature AFFINITY MALLOPT RENAMEAT2 ST_MTIM XATTR)
  list(APPEND PALETTIZE_SYSTEM_FEATURES PALETTIZE_HAS_${feature}=$<BOOL:${PALETTIZE_HAS_${feature}}>)
endforeach()

set(palettize_flag_bind_locally -Bsymbolic-functions)
set(palettize_flag_drop_unused --gc-sections,--as-needed)
set(palettize_flag_export_public --version-script=${PROJECT_SOURCE_DIR}/lib/exports.map)
set(palettize_flag_hide_static --exclude-libs,ALL)
set(palettize_flag_no_undefined --no-undefined)
# The older kind of run path also serves the libraries that a module needs, and still applies when
# a sanitizer wraps dlopen().
set(palettize_flag_inherited_run_path --disable-new-dtags)

# Gives a target each of the named flags above that the linker takes.
function(palettize_link_flags target)
  foreach(name IN LISTS ARGN)
    check_linker_flag(CXX LINKER:${palettize_flag_${name}} palettize_linker_has_${name})
    if(palettize_linker_has_${name})
      target_link_options(${target} PRIVATE LINKER:${palettize_flag_${name}})
    endif()
  endforeach()
endfunction()

# How a run path names the folder of the file that holds it.
if(APPLE)
  set(PALETTIZE_ORIGIN @loader_path)
else()
  set(PALETTIZE_ORIGIN $ORIGIN)
endif()
