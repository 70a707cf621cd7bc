find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

# The build directory's python/ is importable as it is.
set(package ${CMAKE_CURRENT_BINARY_DIR}/palettize)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_native NO_EXTRAS ${sources})
target_compile_definitions(_native PRIVATE PALETTIZE_VERSION="${PROJECT_VERSION}")
# Python.h has to come before the standard headers, so the precompiled header is not used.
palettize_compile_settings(_native)
palettize_unity(_native)
target_link_libraries(_native PRIVATE palettize_objects opencv_imgproc opencv_core)
palettize_link_flags(_native bind_locally drop_unused)
palettize_loads_modules(_native ${package} ${PALETTIZE_MODULE_DIR})
palettize_runtime_for_wheel(_native)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/palettize palettize/*.py*
  palettize/py.typed)
foreach(file IN LISTS files)
  configure_file(palettize/${file} ${package}/${file} COPYONLY)
endforeach()

# A wheel holds the extension beside the format modules.
if(PALETTIZE_WHEEL)
  install(TARGETS _native DESTINATION ${PALETTIZE_MODULE_DIR})
endif()
