pkg_check_modules(imagequant REQUIRED IMPORTED_TARGET imagequant)

add_executable(bench_in_memory in_memory.cpp)
palettize_target(bench_in_memory)
target_link_libraries(bench_in_memory PRIVATE palettize PkgConfig::imagequant)

add_executable(bench_job job.cpp)
palettize_target(bench_job)
target_link_libraries(bench_job PRIVATE palettize)

add_executable(bench_trial trial.cpp)
palettize_target(bench_trial)
palettize_loads_modules(bench_trial ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_INSTALL_BINDIR})
target_include_directories(bench_trial PRIVATE ../lib)
target_link_libraries(bench_trial PRIVATE palettize_objects opencv_imgproc opencv_core)
