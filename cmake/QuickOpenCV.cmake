# A shared opencv_core may load BLAS, LAPACK, OpenGL and X11, which would triple the time to start.
# The static one beside it is used if it links without them, as it does for code that uses no matrix
# expressions such as Mat::zeros.
get_target_property(shared_opencv opencv_core LOCATION)
cmake_path(REPLACE_FILENAME shared_opencv libopencv_core.a OUTPUT_VARIABLE static_opencv_core)
cmake_path(REPLACE_FILENAME shared_opencv libopencv_imgproc.a OUTPUT_VARIABLE static_opencv_imgproc)
set(static_opencv_needs TBB::tbb ZLIB::ZLIB ${CMAKE_DL_LIBS})
set(opengl_loader ${CMAKE_CURRENT_LIST_DIR}/opengl.cpp)
if(EXISTS ${static_opencv_core} AND EXISTS ${static_opencv_imgproc})
  block()
    set(CMAKE_REQUIRED_INCLUDES ${OpenCVModules_INCLUDE_DIR})
    set(CMAKE_REQUIRED_LINK_OPTIONS LINKER:${palettize_flag_drop_unused})
    set(CMAKE_REQUIRED_LIBRARIES ${static_opencv_imgproc} ${static_opencv_core} ${static_opencv_needs})
    check_cxx_source_compiles("#include \"${opengl_loader}\"\n#include <opencv2/imgproc.hpp>
      int main() { cv::Mat m(1, 1, CV_8UC1); cv::resize(m, m, {2, 2}); }" PALETTIZE_STATIC_OPENCV_LINKS)
  endblock()
endif()

# Links the named parts of OpenCV in the way that starts soonest.
function(palettize_quick_opencv target)
  palettize_link_flags(${target} drop_unused)
  if(PALETTIZE_STATIC_OPENCV_LINKS)
    target_sources(${target} PRIVATE ${opengl_loader})
    target_include_directories(${target} SYSTEM PRIVATE ${OpenCVModules_INCLUDE_DIR})
    foreach(part IN LISTS ARGN)
      target_link_libraries(${target} PRIVATE ${static_opencv_${part}})
    endforeach()
    target_link_libraries(${target} PRIVATE ${static_opencv_needs})
  else()
    list(TRANSFORM ARGN PREPEND opencv_)
    target_link_libraries(${target} PRIVATE ${ARGN})
  endif()
endfunction()
