// The order of the front's passes.
#include "softgpu/compiler/passes.h"

namespace coxa::compiler {

Graph make_graph(const Unit& unit) {
  Graph graph = lift(unit);
  pair_phis(graph, false);
  resolve_masks(graph);
  pair_phis(graph, true);
  if (unit.kernel) bind_arguments(graph, *unit.kernel);
  join_barriers(graph);
  recognise_idioms(graph);
  fold_lane_tables(graph);
  if (!unit.is_whole) separate_uniform_parts(graph);
  return graph;
}

}  // namespace coxa::compiler
