#include <iostream>

#include "palettize/files.hpp"
#include "target.hpp"

int main(int argc, char** argv) {
  for (const char* path : std::span(argv, argc).subspan(1)) {
    const palettize::Bytes input = palettize::read_file(path);
    LLVMFuzzerTestOneInput(input.data(), input.size());
    std::cout << path << " passed\n";
  }
}
