#pragma once

#include "mapping/parse/entropy_table.hpp"
#include "quantizer/labelling.hpp"

namespace palettize {

/// Whether the job's labels may come from the lossy parse.
bool can_parse(const Plan& plan);

/// Whether its entries may be moved to suit their labels.
bool can_refit(const Plan& plan);
void refit(const Job& job, const DitherRules& rules, LabelAssignment& assignment);

/// Labels that minimise visible error + `rate_weight` * bits, for at most 256 entries. At the
/// highest effort the entries are refitted to them, unless there is a backdrop.
LabelAssignment parse(const Job& job, std::vector<Color> colors, float rate_weight, Effort effort,
                      const Backdrop* backdrop = nullptr);

/// Whether the job is a graphic under a target, for parse_graphic().
bool trades_text(const Job& job);
ColorCells count_cells(const Job& job);

/// Like parse(), but text is traded for bits too, and the entries are chosen for their bits as well
/// as their error. It starts from `colors`, and `cells` are the job's.
LabelAssignment parse_graphic(const Job& job, const ColorCells& cells, std::vector<Color> colors,
                              float rate_weight, Effort effort, const Backdrop* backdrop = nullptr);

}  // namespace palettize
