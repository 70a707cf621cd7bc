// Clustering and measures.

#include "arrays.hpp"

namespace palettize {
namespace {

template <class T>
void take(const py::dict& given, const char* name, T& field) {
  if (given.contains(name) && !given[name].is_none()) field = given[name].cast<T>();
}

// Choices come as the command's words, and the rest by their fields' names.
ClusterOptions options_from(const Settings& words, const py::dict& given) {
  const Options chosen = with_settings({}, words);
  ClusterOptions options{.method = chosen.method,
                         .effort = chosen.effort,
                         .init = chosen.init,
                         .distance = chosen.distance,
                         .assign = chosen.assign,
                         .progress = check_signals};
  take(given, "clusters", options.clusters);
  take(given, "seed", options.seed);
  take(given, "threads", options.threads);
  take(given, "max_iter", options.max_iter);
  take(given, "restarts", options.restarts);
  take(given, "tolerance", options.tolerance);
  take(given, "weights", options.weights);
  take(given, "bandwidth", options.bandwidth);
  take(given, "quantile", options.quantile);
  take(given, "bin_seeding", options.bin_seeding);
  take(given, "min_bin_freq", options.min_bin_freq);
  take(given, "cluster_all", options.cluster_all);
  if (given.contains("row_weights")) options.row_weights = as_vector<double>(given["row_weights"]);
  std::optional<py::buffer> starts;
  take(given, "starts", starts);
  if (starts) options.starts = as_matrix(*starts).clone();
  return options;
}

py::tuple as_tuple(Partition found) {
  return py::make_tuple(as_array(found.centres), as_array(std::move(found.labels)), found.inertia,
                        found.clustering.iterations);
}

py::tuple cluster_rows(py::buffer rows, const Settings& words, const py::dict& given) {
  const ClusterOptions options = options_from(words, given);
  const cv::Mat matrix = as_matrix(rows);
  return as_tuple(without_gil([&] { return cluster(matrix, options); }));
}

py::tuple assign(py::buffer rows, py::buffer centres, const Settings& words,
                 const py::dict& given) {
  const ClusterOptions options = options_from(words, given);
  const std::array matrices{as_matrix(rows), as_matrix(centres)};
  return as_tuple(without_gil([&] { return assign_rows(matrices[0], matrices[1], options); }));
}

}  // namespace

void define_analysis(py::module_& module) {
  module.def("cluster", cluster_rows);
  module.def("assign", assign);
  module.def("estimate_bandwidth", [](py::buffer rows, double quantile) {
    const cv::Mat matrix = as_matrix(rows);
    return without_gil([&] { return estimate_bandwidth(matrix, quantile); });
  });
  module.def("compare", [](py::buffer original, py::buffer other) {
    const std::array matrices{as_matrix(original), as_matrix(other)};
    const Difference found = without_gil([&] { return compare(matrices[0], matrices[1]); });
    return std::tuple(found.mse, found.psnr, found.ssim, found.delta_e, found.quality);
  });
  module.def("compare_labels", [](py::buffer first, py::buffer second) {
    const std::array matrices{as_matrix(first), as_matrix(second)};
    const Agreement found = without_gil([&] { return compare_labels(matrices[0], matrices[1]); });
    return std::tuple(found.rand, found.jaccard, found.fowlkes_mallows);
  });
  module.def("cluster_quality", [](py::buffer rows, const py::buffer& labels) {
    const cv::Mat matrix = as_matrix(rows);
    const std::vector<std::int32_t> given = as_vector<std::int32_t>(labels);
    const ClusterQuality found = without_gil([&] { return cluster_quality(matrix, given); });
    return std::tuple(found.davies_bouldin, found.dunn);
  });
  module.def("regions", [](py::buffer labels) {
    const cv::Mat matrix = as_matrix(labels);
    return as_array(without_gil([&] { return find_regions(matrix); }));
  });
}

}  // namespace palettize
