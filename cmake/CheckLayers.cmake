# Fails if a file below ROOT includes a header from a directory that it may not use. A directory may use
# those on earlier lines, and none beside it.
cmake_minimum_required(VERSION 4.4)

set(layers
  "palettize"
  "internal"
  "base"
  "kernels"
  "image"
  "color"
  "perception"
  "histogram cluster segment mapping metrics codec transform"
  "methods"
  "options"
  "quantizer"
  "rate"
  "still animation vectors"
  "convert")

set(rank 0)
foreach(layer IN LISTS layers)
  separate_arguments(layer)
  foreach(directory IN LISTS layer)
    set(rank_of_${directory} ${rank})
  endforeach()
  math(EXPR rank "${rank} + 1")
endforeach()

file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/*.cpp ${ROOT}/*.hpp)
foreach(file IN LISTS files)
  string(REGEX REPLACE "^(include/)?([^/]+)/.*" "\\2" own ${file})
  if(NOT DEFINED rank_of_${own})
    message(SEND_ERROR "${file}: cmake/CheckLayers.cmake does not list its directory")
  endif()
  file(STRINGS ${ROOT}/${file} includes REGEX "^#include \"[^\"]*/")
  foreach(line IN LISTS includes)
    string(REGEX REPLACE "^#include \"([^/]*)/.*" "\\1" used "${line}")
    if(NOT used STREQUAL own AND NOT "${rank_of_${used}}" LESS "${rank_of_${own}}")
      message(SEND_ERROR "${file} may not have ${line}")
    endif()
  endforeach()
endforeach()
