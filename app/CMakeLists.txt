find_package(CLI11 REQUIRED)
pkg_check_modules(xxhash REQUIRED libxxhash>=0.8)

# The report's style and script become string constants.
file(READ report/page.css PAGE_CSS)
file(READ report/page.js PAGE_JS)
file(READ report/player.js PLAYER_JS)
string(APPEND PAGE_JS "${PLAYER_JS}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.css report/page.js
  report/player.js)
configure_file(embedded.hpp.in embedded.hpp @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(palettize_app ${sources})
palettize_target(palettize_app)
palettize_unity(palettize_app)
palettize_loads_modules(palettize_app ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_BINDIR})
set_target_properties(palettize_app PROPERTIES OUTPUT_NAME palettize)
target_include_directories(palettize_app PRIVATE . ../lib ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(palettize_app SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
target_link_libraries(palettize_app PRIVATE palettize_objects CLI11::CLI11)
palettize_quick_opencv(palettize_app imgproc core)
