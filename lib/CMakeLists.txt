file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/module.cpp$")
add_library(palettize_objects OBJECT ${sources})
palettize_target(palettize_objects)
palettize_unity(palettize_objects)
# Whatever links the library sees only its public headers.
target_include_directories(palettize_objects PUBLIC include PRIVATE .)
set_source_files_properties(base/system.cpp PROPERTIES COMPILE_DEFINITIONS "${PALETTIZE_SYSTEM_FEATURES}")
# Highway is used as headers alone, and each consumer links OpenCV in its own way.
target_include_directories(palettize_objects SYSTEM PUBLIC ${OpenCVModules_INCLUDE_DIR} ${highway_INCLUDE_DIRS})
target_link_libraries(palettize_objects PUBLIC TBB::tbb nlohmann_json::nlohmann_json
  JPEG::JPEG ZLIB::ZLIB PkgConfig::deflate PkgConfig::isal PkgConfig::lcms ${CMAKE_DL_LIBS})
if(PALETTIZE_SANITIZE MATCHES thread)
  # It declares oneTBB's ordering to the sanitizer, which would misread that library's inline code.
  set_source_files_properties(base/parallel.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread
    COMPILE_DEFINITIONS PALETTIZE_THREAD_SANITIZER SKIP_PRECOMPILE_HEADERS ON)
endif()
# Highway's debug checks need libhwy, and vectors of unknown length cannot go in arrays.
set_source_files_properties(kernels/kernels.cpp PROPERTIES COMPILE_DEFINITIONS
  "HWY_IS_DEBUG_BUILD=0;HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
# Highway 1.0 marks its NEON code "+crypto", and GCC will not inline that into std::array's code
# without it. No such instruction is used, so processors without them still run it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64 AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(kernels/kernels.cpp PROPERTIES COMPILE_OPTIONS -march=armv8-a+crypto
    SKIP_PRECOMPILE_HEADERS ON)
endif()

file(GLOB_RECURSE checked CONFIGURE_DEPENDS *.cpp *.hpp)
add_custom_command(OUTPUT layers_checked
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake
  COMMAND ${CMAKE_COMMAND} -E touch layers_checked
  DEPENDS ${checked} ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake)
add_custom_target(palettize_layers DEPENDS layers_checked)
add_dependencies(palettize_objects palettize_layers)

add_custom_target(palettize_modules)
set(left_out ${PALETTIZE_WITHOUT})
function(palettize_module name library)
  if(name IN_LIST left_out OR NOT TARGET ${library})
    set(left_out ${left_out} ${name} PARENT_SCOPE)
    file(REMOVE ${PALETTIZE_MODULE_BUILD_DIR}/palettize-${name}.so)
    return()
  endif()
  add_library(palettize-${name} MODULE codec/${name}/module.cpp)
  palettize_target(palettize-${name})
  set_target_properties(palettize-${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PALETTIZE_MODULE_BUILD_DIR})
  target_include_directories(palettize-${name} PRIVATE include .)
  target_link_libraries(palettize-${name} PRIVATE ${library})
  if(ARGN STREQUAL SHARED_OPENCV)
    target_link_libraries(palettize-${name} PRIVATE opencv_core)
  else()
    palettize_quick_opencv(palettize-${name} core)
    # Its copy must not mix with a shared one that the program has loaded.
    palettize_link_flags(palettize-${name} hide_static)
  endif()
  palettize_runtime_for_wheel(palettize-${name})
  # A module cannot call into the library, whose symbols the command does not export.
  if(NOT PALETTIZE_SANITIZE)
    palettize_link_flags(palettize-${name} no_undefined)
  endif()
  add_dependencies(palettize_modules palettize-${name})
  install(TARGETS palettize-${name} DESTINATION ${PALETTIZE_MODULE_DIR})
endfunction()
palettize_module(gif GIF::GIF)
palettize_module(heif PkgConfig::heif)
palettize_module(jpeg2000 PkgConfig::openjpeg SHARED_OPENCV)
palettize_module(opencv opencv_imgcodecs SHARED_OPENCV)
palettize_module(tiff TIFF::TIFF)
palettize_module(video PkgConfig::ffmpeg SHARED_OPENCV)
palettize_module(webp PkgConfig::webp)
list(REMOVE_DUPLICATES left_out)
list(JOIN left_out " " left_out)
if(left_out)
  message(STATUS "Formats that palettize leaves out: ${left_out}")
endif()
set_source_files_properties(codec/registry.cpp PROPERTIES COMPILE_DEFINITIONS "PALETTIZE_LEFT_OUT=\"${left_out}\"")

add_library(palettize SHARED)
add_library(palettize::palettize ALIAS palettize)
palettize_compile_settings(palettize)
palettize_loads_modules(palettize ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR})
set_target_properties(palettize PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(palettize PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(palettize PUBLIC opencv_core PRIVATE $<BUILD_INTERFACE:palettize_objects> opencv_imgproc)
palettize_link_flags(palettize bind_locally export_public)
