# Settings that every target of this project shares.
function(palettize_compile_settings target)
  target_compile_features(${target} PUBLIC cxx_std_23)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # A precompiled header serves only targets with the same code generation flags, so all get these.
  # An unoptimised parent project would otherwise get a library that is 50 times slower.
  target_compile_options(${target} PRIVATE -fPIC -fno-semantic-interposition -ffunction-sections
    $<$<CONFIG:>:-O3>)
  target_include_directories(${target} SYSTEM PRIVATE ${OpenCVModules_INCLUDE_DIR})
  # Fused multiplies would make results depend on the processor.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    -Wno-missing-field-initializers -Wnon-virtual-dtor -Wold-style-cast -Wimplicit-fallthrough
    $<$<BOOL:${PALETTIZE_WERROR}>:-Werror>)
  if(PALETTIZE_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${PALETTIZE_SANITIZE} -fno-sanitize-recover=all)
    if(PALETTIZE_SANITIZE MATCHES fuzzer)
      target_compile_options(${target} PRIVATE -fsanitize-coverage-allowlist=${PROJECT_SOURCE_DIR}/tests/fuzz/coverage.txt)
    endif()
    target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
    target_link_options(${target} PRIVATE -fsanitize=${PALETTIZE_SANITIZE})
  endif()
endfunction()

# The headers that nearly every source file includes.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(palettize_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
palettize_compile_settings(palettize_headers)
target_precompile_headers(palettize_headers PRIVATE <algorithm> <array> <atomic> <bit> <cmath>
  <deque> <expected> <filesystem> <format> <functional> <map> <memory> <mutex> <numeric> <optional>
  <ranges> <set> <span> <string> <unordered_map> <vector> <opencv2/core.hpp>)

function(palettize_target target)
  palettize_compile_settings(${target})
  target_precompile_headers(${target} REUSE_FROM palettize_headers)
endfunction()

# Compiles each directory's sources as one unit, which instantiates the templates that they share
# once and halves the build. Names in anonymous namespaces must therefore differ within a directory.
function(palettize_unity target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE relative)
    cmake_path(GET relative PARENT_PATH directory)
    # Under this prefix, clang's analyzer takes the files that a unit includes for source files.
    string(MAKE_C_IDENTIFIER "UnifiedSource_${directory}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PALETTIZE_UNITY} UNITY_BUILD_MODE GROUP
    UNITY_BUILD_RELOCATABLE ON)
endfunction()

# NumPy or cv2 may load the system's older libstdc++ first, which then serves the whole process.
# So a wheel's binaries carry their own, with its symbols hidden, and the arithmetic routines that
# it needs from libgcc. The unwinder is not among those: a process must have only one.
function(palettize_runtime_for_wheel target)
  if(PALETTIZE_WHEEL)
    target_link_options(${target} PRIVATE -static-libstdc++)
    target_link_libraries(${target} PRIVATE -l:libstdc++.a -l:libgcc.a)
    palettize_link_flags(${target} hide_static)
  endif()
endfunction()

# The format modules are opened by name, and found through the run path of whatever holds the
# library's code.
set(PALETTIZE_MODULE_BUILD_DIR ${PROJECT_BINARY_DIR}/modules)
cmake_path(SET PALETTIZE_MODULE_DIR NORMALIZE ${CMAKE_INSTALL_LIBDIR}/palettize)
# One run path serves the build and the install: to rewrite it, CMake would pad it with empty
# entries, and those make the loader search the current folder.
function(palettize_loads_modules target build_dir install_dir)
  file(RELATIVE_PATH when_built ${build_dir} ${PALETTIZE_MODULE_BUILD_DIR})
  file(RELATIVE_PATH when_installed /prefix/${install_dir} /prefix/${PALETTIZE_MODULE_DIR})
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${build_dir} LIBRARY_OUTPUT_DIRECTORY ${build_dir}
    INSTALL_RPATH "${PALETTIZE_ORIGIN}/${when_installed};${PALETTIZE_ORIGIN}/${when_built}"
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  palettize_link_flags(${target} inherited_run_path)
  add_dependencies(${target} palettize_modules)
endfunction()
