#include <array>
#include <iostream>
#include <palettize/palettize.hpp>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  try {
    const palettize::Image image = palettize::load_image(argv[1]);
    palettize::Options options = palettize::Options::for_quantize();
    options.colors = 8;
    const palettize::Result result = palettize::convert(image, options);
    palettize::write_files(std::array{palettize::OutputFile{argv[2], result.encoded.image}});
    std::cout << palettize::psnr(result.mse) << " dB\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
