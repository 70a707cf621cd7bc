# Refuses an old compiler here, where the cause is clear, and not in the middle of the build.

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# No source file uses C++ modules, and the scan would preprocess each one twice.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if((CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
    OR (CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22))
  message(FATAL_ERROR "palettize needs GCC 16 or Clang 22, or newer, but ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. README.md says how to get GCC 16. "
    "Then set CXX, and delete the build directory.")
endif()

include(CheckIncludeFileCXX)
check_include_file_cxx(print PALETTIZE_HAS_CXX23_LIBRARY)
if(NOT PALETTIZE_HAS_CXX23_LIBRARY)
  message(FATAL_ERROR "palettize needs a C++23 standard library, but that of ${CMAKE_CXX_COMPILER} "
    "has no <print>. Give Clang that of GCC 16, with --gcc-install-dir in CXXFLAGS.")
endif()
