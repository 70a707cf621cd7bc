#pragma once

// Arrays cross by the buffer protocol alone. pybind11's NumPy header depends on the layout of
// NumPy's structures, which changed in NumPy 2.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <string>
#include <vector>

#include "palettize/palettize.hpp"

namespace palettize {

namespace py = pybind11;

using Settings = std::vector<std::pair<std::string, std::string>>;

/// A view of a NumPy array's memory. Rows may be any distance apart; any other layout is copied,
/// and the copy left in `array`, which must outlive the view.
cv::Mat as_matrix(py::buffer& array);

/// A copy of a one-dimensional array.
template <class T>
std::vector<T> as_vector(const py::handle& array) {
  py::buffer column = array.attr("reshape")(-1, 1);
  std::vector<T> values;
  as_matrix(column).convertTo(values, cv::DataType<T>::type);
  return values;
}

/// NumPy arrays that share the argument's memory.
py::object as_array(const cv::Mat& matrix);
py::object as_array(std::vector<std::int32_t> values);

/// Arrays are in the same order as the codebook.
inline Options with_settings(Options options, const Settings& settings) {
  for (const auto& [name, text] : settings) set_option(options, name, text);
  options.input_order = options.channel_order;
  return options;
}

template <class Body>
auto without_gil(Body body) {
  const py::gil_scoped_release released;
  return body();
}

/// Lets Ctrl-C end a long job.
inline void check_signals(double /*share_done*/) {
  const py::gil_scoped_acquire acquired;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

void define_arrays(py::module_& module);
void define_analysis(py::module_& module);

}  // namespace palettize
