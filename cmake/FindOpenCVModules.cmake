# Gives the target opencv_<module> for each requested component. OpenCV's own package is used where
# it exists; Debian ships that only with all of OpenCV, and the modules alone are enough.

find_package(OpenCV QUIET CONFIG)
find_path(OpenCVModules_INCLUDE_DIR opencv2/core.hpp HINTS ${OpenCV_INCLUDE_DIRS} PATH_SUFFIXES opencv5 opencv4)

foreach(module IN LISTS OpenCVModules_FIND_COMPONENTS)
  if(NOT TARGET opencv_${module})
    find_library(OpenCVModules_${module}_LIBRARY opencv_${module})
    if(OpenCVModules_${module}_LIBRARY AND OpenCVModules_INCLUDE_DIR)
      add_library(opencv_${module} UNKNOWN IMPORTED)
      set_target_properties(opencv_${module} PROPERTIES
        IMPORTED_LOCATION ${OpenCVModules_${module}_LIBRARY}
        INTERFACE_INCLUDE_DIRECTORIES ${OpenCVModules_INCLUDE_DIR})
    endif()
  endif()
  if(TARGET opencv_${module})
    set(OpenCVModules_${module}_FOUND TRUE)
  endif()
endforeach()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(OpenCVModules REQUIRED_VARS OpenCVModules_INCLUDE_DIR HANDLE_COMPONENTS)
