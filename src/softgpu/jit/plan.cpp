// The order of the JIT's passes.
#include "softgpu/jit/plan.h"

#include "softgpu/compiler/passes.h"

namespace coxa::jit {

Plan make_plan(const Unit& unit, uint32_t vector_lanes) {
  Plan plan = {make_graph(unit), vector_lanes, unit.kernel.has_value()};
  const Graph& g = plan.graph;
  plan.has_rows = unit.kernel && unit.kernel->item_ids.back() != unit.kernel->item_ids.size() - 1;
  join_products(plan.graph);
  bind_helpers(plan);
  count_lanes(plan.graph);
  lower(plan, unit);
  schedule(plan);
  find_regions(plan);
  assign_storage(plan);

  Resources::Needs& needs = plan.resources.needs;
  for (const Id id : g.live_nodes()) {
    if (g[id].kind == Kind::argument)
      needs.argument_bytes = std::max<uint32_t>(needs.argument_bytes, g[id].immediate + bit_width(g[id].type) / 8);
  }
  needs.split_barriers = g.split_barriers;
  plan.resources.parameters = g.parameters;
  plan.resources.images = g.images;
  return plan;
}

}  // namespace coxa::jit
