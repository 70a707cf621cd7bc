#include "arrays.hpp"

#include <any>

namespace palettize {
namespace {

// The buffer protocol's codes, indexed by OpenCV's depths.
constexpr std::string_view kFormatCodes = "BbHhifd";

// Memory that an array borrows, with the object that owns it.
struct ExportedMemory {
  std::any owner;
  void* data;
  int depth;
  std::vector<py::ssize_t> shape;
  std::vector<py::ssize_t> strides;
};

py::object export_to_numpy(ExportedMemory memory) {
  return py::module_::import("numpy").attr("asarray")(std::move(memory));
}

int find_depth(std::string_view format) {
  if (format.starts_with('=')) format.remove_prefix(1);  // Unaligned, in native byte order.
  const std::size_t depth = format.size() == 1 ? kFormatCodes.find(format) : std::string_view::npos;
  if (depth == std::string_view::npos)
    throw py::type_error("unsupported array element format '" + std::string(format) + "'");
  return static_cast<int>(depth);
}

// The stride of an axis of length 1 has no meaning.
bool has_packed_rows(const py::buffer_info& view, py::ssize_t channels) {
  const py::ssize_t item = view.itemsize;
  const auto has_stride = [&](py::ssize_t axis, py::ssize_t stride) {
    return view.shape[axis] == 1 || view.strides[axis] == stride;
  };
  return (view.ndim == 2 || has_stride(2, item)) && has_stride(1, channels * item) &&
         (view.shape[0] == 1 ||
          (view.strides[0] >= view.shape[1] * channels * item && view.strides[0] % item == 0)) &&
         reinterpret_cast<std::uintptr_t>(view.ptr) % item == 0;
}

}  // namespace

cv::Mat as_matrix(py::buffer& array) {
  py::buffer_info view = array.request();
  const py::ssize_t channels = view.ndim == 3 ? view.shape[2] : 1;
  if (view.ndim < 2 || view.ndim > 3 || view.size == 0 || channels > 4 ||
      std::max(view.shape[0], view.shape[1]) > INT32_MAX) {
    throw UsageError("expected a non-empty array of shape (H, W) or (H, W, C), with C up to 4");
  }
  const int depth = find_depth(view.format);
  if (!has_packed_rows(view, channels)) {
    array = array.attr("copy")("C");
    view = array.request();
  }
  return {static_cast<int>(view.shape[0]), static_cast<int>(view.shape[1]),
          CV_MAKETYPE(depth, static_cast<int>(channels)), view.ptr,
          view.shape[0] == 1 ? std::size_t{cv::Mat::AUTO_STEP}
                             : static_cast<std::size_t>(view.strides[0])};
}

py::object as_array(const cv::Mat& matrix) {
  ExportedMemory memory{
      matrix,
      matrix.data,
      matrix.depth(),
      {matrix.rows, matrix.cols},
      {static_cast<py::ssize_t>(matrix.step[0]), static_cast<py::ssize_t>(matrix.elemSize())}};
  if (matrix.channels() > 1) {
    memory.shape.push_back(matrix.channels());
    memory.strides.push_back(static_cast<py::ssize_t>(matrix.elemSize1()));
  }
  return export_to_numpy(std::move(memory));
}

py::object as_array(std::vector<std::int32_t> values) {
  const auto owner = std::make_shared<std::vector<std::int32_t>>(std::move(values));
  return export_to_numpy(
      {owner, owner->data(), CV_32S, {std::ssize(*owner)}, {sizeof(std::int32_t)}});
}

void define_arrays(py::module_& module) {
  py::class_<ExportedMemory>(module, "_ExportedMemory", py::buffer_protocol())
      .def_buffer([](const ExportedMemory& memory) {
        return py::buffer_info(memory.data, CV_ELEM_SIZE1(memory.depth),
                               std::string(1, kFormatCodes[memory.depth]), std::ssize(memory.shape),
                               memory.shape, memory.strides);
      });
}

}  // namespace palettize
