// The order of the JIT's passes.
#include "softgpu/jit/plan.h"

#include "softgpu/compiler/passes.h"

namespace coxa::jit {

Plan make_plan(const Unit& unit) {
  Plan plan = {make_graph(unit)};
  bind_helpers(plan);
  lower(plan, unit);
  schedule(plan);
  assign_storage(plan);
  return plan;
}

}  // namespace coxa::jit
