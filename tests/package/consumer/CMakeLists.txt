cmake_minimum_required(VERSION 4.4)
project(consumer CXX)

# A project's own modules must not be taken for palettize's.
foreach(name Dependencies Install System Targets)
  file(WRITE ${PROJECT_BINARY_DIR}/modules/${name}.cmake "message(FATAL_ERROR \"the consumer's ${name}\")")
endforeach()
list(APPEND CMAKE_MODULE_PATH ${PROJECT_BINARY_DIR}/modules)

if(PALETTIZE_GIT)
  include(FetchContent)
  FetchContent_Declare(palettize GIT_REPOSITORY ${PALETTIZE_GIT} GIT_TAG ${PALETTIZE_TAG})
  FetchContent_MakeAvailable(palettize)
else()
  find_package(palettize ${PALETTIZE_VERSION} REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE palettize::palettize)
