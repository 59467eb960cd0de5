// A graph made ready for a backend: what happens in which order, and where values lie in between.
//
// A wave stays in lockstep. Its lanes are taken a slice at a time only within a lane loop, which has no effects: it
// reads buffers and memory, and writes buffers. All that crosses lanes or changes memory lies between the loops.
#pragma once

#include <vector>

#include "softgpu/jit/compiler/graph.h"
#include "softgpu/jit/compiler/unit.h"

namespace coxa::jit {

// One node that works on the whole wave, or a loop over lanes that computes several.
struct Step {
  bool is_loop = false;
  std::vector<Id> nodes;
};

// Values that outlive their block lie in the wave's frame, and other buffers on the stack.
struct Place {
  enum class Area : uint8_t { none, frame, stack };

  Area area = Area::none;
  uint32_t offset = 0;
  bool operator==(const Place&) const = default;
};

struct Plan {
  Graph graph;

  // By block.
  std::vector<std::vector<Id>> phis;
  std::vector<std::vector<Step>> steps;

  // By node. An inlined one is in no step, since it is computed afresh wherever it is used.
  std::vector<bool> inlined;
  std::vector<Place> places;

  uint32_t frame_bytes = 0;
  uint32_t stack_bytes = 0;

  // Calls visit(id) for each scheduled node that `user` reads.
  template <class Visit>
  void for_each_operand(Id user, const Visit& visit) const {
    const Node& node = graph[user];
    for (size_t index = 0; index < node.args.size(); ++index) {
      const bool on_demand = index == kTrueAddress && (node.kind == Kind::load || node.kind == Kind::store);
      visit_through(node.args[index], on_demand, visit);
    }
  }

 private:
  template <class Visit>
  void visit_through(Id id, bool on_demand, const Visit& visit) const {
    if (!inlined[id] && !(on_demand && graph[id].varying)) return visit(id);
    for (const Id arg : graph[id].args) visit_through(arg, on_demand, visit);
  }
};

// Runs every pass.
Plan make_plan(const Unit& unit);

// The last two: the first fills in `phis`, `steps` and `inlined`, and the second the rest.
void schedule(Plan& plan);
void assign_places(Plan& plan);

}  // namespace coxa::jit
