find_package(GTest REQUIRED)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp)
add_executable(unit_tests ${sources})
palettize_target(unit_tests)
palettize_loads_modules(unit_tests ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_INSTALL_BINDIR})
target_include_directories(unit_tests PRIVATE . ../lib)
target_link_libraries(unit_tests PRIVATE palettize_objects opencv_imgproc opencv_core GTest::gtest_main)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)

# On its own, so that ThreadSanitizer's build needs no other test.
add_executable(thread_tests threads/determinism.cpp)
palettize_target(thread_tests)
target_include_directories(thread_tests PRIVATE . ../lib)
palettize_loads_modules(thread_tests ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_INSTALL_BINDIR})
target_link_libraries(thread_tests PRIVATE palettize_objects opencv_imgproc opencv_core GTest::gtest_main)
gtest_discover_tests(thread_tests DISCOVERY_MODE PRE_TEST)

# libFuzzer's own main() replaces replay.cpp, which runs a target on the files that it is given.
foreach(name clip container image npy palette)
  add_executable(fuzz_${name} fuzz/${name}.cpp)
  palettize_target(fuzz_${name})
  target_include_directories(fuzz_${name} PRIVATE ../lib)
  target_link_libraries(fuzz_${name} PRIVATE palettize_objects opencv_imgproc opencv_core)
  palettize_loads_modules(fuzz_${name} ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_INSTALL_BINDIR})
  if(PALETTIZE_SANITIZE MATCHES fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE fuzz/replay.cpp)
  endif()
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} app/test_*.py)
if(PALETTIZE_BUILD_PYTHON)
  list(APPEND scripts python/test_estimators.py python/test_module.py)
endif()
foreach(script IN LISTS scripts)
  add_test(NAME ${script} COMMAND Python::Interpreter -B -m pytest -q -rs --tb=short ${script}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  # pytest's status does not tell a skipped file from a passed one.
  set_tests_properties(${script} PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in " ENVIRONMENT
    "PALETTIZE=$<TARGET_FILE:palettize_app>;PALETTIZE_SANITIZE=${PALETTIZE_SANITIZE};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endforeach()
