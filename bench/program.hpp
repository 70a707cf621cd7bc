#pragma once

// What the benchmark programs share.

#include <chrono>
#include <iostream>
#include <string>
#include <vector>

namespace bench {

template <class Body>
double seconds(Body body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The exit status, after printing any error.
inline int run_program(void (*run)(const std::vector<std::string>&), int argc, char** argv) {
  try {
    run({argv, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

}  // namespace bench
