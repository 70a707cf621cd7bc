// Times a whole job through the C++ interface: read, convert and write.
// Usage: bench_job compress|quantize IMAGE OUTPUT RUNS [OPTION VALUE]... Prints each run's seconds.

#include <iostream>
#include <string>
#include <vector>

#include "palettize/palettize.hpp"
#include "program.hpp"

namespace {

using namespace palettize;

void run_job(const std::string& input, const std::string& output, const Options& options) {
  const Encoded encoded = convert(load_image(input), options).encoded;
  std::vector<OutputFile> files{{output, encoded.image}};
  if (!encoded.codebook.empty()) files.push_back({output + ".codebook.npy", encoded.codebook});
  write_files(files, Overwrite::replace);
}

void run(const std::vector<std::string>& arguments) {
  const bool pair = arguments.at(1) == "compress";
  Options options = pair ? Options() : Options::for_quantize();
  options.format = format_for(std::filesystem::path(arguments.at(3)).extension().native(), pair);
  for (std::size_t i = 5; i < arguments.size(); i += 2)
    set_option(options, arguments[i], arguments.at(i + 1));
  for (int run = std::stoi(arguments.at(4)); run > 0; --run) {
    std::cout << bench::seconds([&] { run_job(arguments[2], arguments[3], options); }) << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) { return bench::run_program(run, argc, argv); }
