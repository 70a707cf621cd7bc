#include <memory>

#include "codec/jpeg/jpeg.hpp"
#include "codec/jpeg/libjpeg.hpp"
#include "image/colors.hpp"
#include "palettize/error.hpp"

namespace palettize {
namespace {

constexpr int kQuality = 95;

// Throws through libjpeg's C frames, which hold nothing that jpeg_destroy() misses.
[[noreturn]] void on_error(j_common_ptr info) {
  throw Error("the JPEG could not be written: " + last_message(info));
}

// jpeg_mem_dest() would lose track of its buffer after an error.
struct Destination : jpeg_destination_mgr {
  Bytes file;

  Destination() : jpeg_destination_mgr() {
    init_destination = [](j_compress_ptr info) { grow(info); };
    empty_output_buffer = grow;
    term_destination = [](j_compress_ptr info) {
      of(info).file.resize(of(info).file.size() - info->dest->free_in_buffer);
    };
  }

  static Destination& of(j_compress_ptr info) { return *static_cast<Destination*>(info->dest); }

  static boolean grow(j_compress_ptr info) {
    constexpr std::size_t kStep = 1 << 16;
    Bytes& file = of(info).file;
    file.resize(file.size() + kStep);
    info->dest->next_output_byte = &file[file.size() - kStep];
    info->dest->free_in_buffer = kStep;
    return TRUE;
  }
};

}  // namespace

Bytes write_jpeg(const IndexedImage& image, const Metadata& /*metadata*/) {
  const cv::Mat labels = labels_of(image);
  jpeg_error_mgr errors{};
  jpeg_compress_struct info{.err = jpeg_std_error(&errors)};
  errors.error_exit = on_error;
  jpeg_create_compress(&info);
  const std::unique_ptr<jpeg_compress_struct, decltype(&jpeg_destroy_compress)> closer(
      &info, jpeg_destroy_compress);
  Destination destination;
  info.dest = &destination;
  info.image_width = labels.cols;
  info.image_height = labels.rows;
  info.input_components = 3;
  info.in_color_space = JCS_EXT_BGR;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, kQuality, TRUE);

  jpeg_start_compress(&info, TRUE);
  Bytes pixels(std::size_t{3} * labels.cols);
  JSAMPROW row = pixels.data();
  for (int y = 0; y < labels.rows; ++y) {
    paint_row(labels, y, image.palette().colors(), 3, row);
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  return std::move(destination.file);
}

}  // namespace palettize
