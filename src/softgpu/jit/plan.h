// A graph made ready for a backend: what happens in which order, and where values lie in between.
//
// A wave stays in lockstep. Its lanes are taken a slice at a time only within a lane loop, which has no effects: it
// reads buffers and memory, and writes buffers. All that crosses lanes or changes memory lies between the loops.
#pragma once

#include <vector>

#include "softgpu/compiler/graph.h"
#include "softgpu/compiler/unit.h"
#include "softgpu/jit/abi.h"

namespace coxa::jit {

// What the JIT means by the graph's kinds for backends:
//   items        # is 1 for the input of a phi, which stays at home
//   call, fetch  the helper a, given the wave, a buffer for the result and the other arguments, varying ones by address
//   effect       likewise; it may write the Spaces #
//   load, store  a regular access, Resources::sites[#]; a load's words are read in place
// Of the front's tuples, shuffles, routines and effects, only uniform reads and writes of registers stay.

// Lane l of a regular access reaches base + l / piece * piece stride + l % piece * stride, provided that it is exact.
enum RegularArgument : uint8_t {
  kHelper,
  kSite,
  kRegularExec,
  kBase,
  kPieceStride,
  kExact,
  kTrueAddress,  // computed, from uniform values alone, only if it is not exact
  kStored,
  kDirect = kStored,  // whether a load may skip its helper, as long as global addresses lie in the site's region
  kLowest,
  kExtent,
};

// Sets of the memories that a load can read in place.
enum Spaces : uint8_t { kNoSpace = 0, kGlobal = 1, kShared = 2 };

// One node that works on the whole wave, or a loop over lanes that computes several.
struct Step {
  bool is_loop = false;
  std::vector<Id> nodes;
};

// Values that outlive their block lie in the wave's frame, and other buffers on the stack.
struct Storage {
  enum class Area : uint8_t { none, frame, stack };

  Area area = Area::none;
  uint32_t offset = 0;
  bool operator==(const Storage&) const = default;
};

struct Plan {
  Graph graph;
  Resources resources;  // but for the parameters, which the graph holds

  // By block.
  std::vector<std::vector<Id>> phis;
  std::vector<std::vector<Step>> steps;

  // By node. An inlined one is in no step, since it is computed afresh wherever it is used.
  std::vector<bool> inlined;
  std::vector<Storage> storage;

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

// Runs the compiler's front, and then the passes below in order.
Plan make_plan(const Unit& unit);

// Makes calls of helpers for all that the CPU does not do in line, other than accesses.
void bind_helpers(Plan& plan);

// Chooses how each access is carried out.
void lower(Plan& plan, const Unit& unit);

// The first fills in `phis`, `steps` and `inlined`, and the second the rest.
void schedule(Plan& plan);
void assign_storage(Plan& plan);

}  // namespace coxa::jit
