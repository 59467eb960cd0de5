// The order of the passes.
#include "softgpu/jit/compiler/plan.h"

#include "softgpu/jit/compiler/passes.h"

namespace coxa::jit {

Plan make_plan(const Unit& unit) {
  Plan plan = {lift(unit)};
  Graph& graph = plan.graph;
  pair_phis(graph, false);
  resolve_masks(graph);
  pair_phis(graph, true);
  recognise_idioms(graph);
  separate_uniform_parts(graph);
  lower(graph, unit);
  schedule(plan);
  assign_places(plan);
  return plan;
}

}  // namespace coxa::jit
