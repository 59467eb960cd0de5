// A graph made ready for a backend: what happens in which order, and where values lie in between.
//
// A wave stays in lockstep. Its lanes are taken a slice at a time only within a lane loop, which has no effects: it
// reads buffers and memory, and writes buffers. All that crosses lanes or changes memory lies between the loops.
#pragma once

#include <vector>

#include "softgpu/compiler/graph.h"
#include "softgpu/compiler/unit.h"
#include "softgpu/isa/routines.h"
#include "softgpu/jit/abi.h"

namespace coxa::jit {

// What the JIT means by the graph's kinds for backends:
//   items        # is 1 for the input of a phi, which stays at home
//   call, fetch  the helper a, given the wave, a buffer for the result and the other arguments, varying ones by address
//   effect       likewise; it may write the Spaces #
//   matrix       the helper a, given the product b and the frame, in which the other arguments and the results lie
//   load, store  a regular access, Resources::sites[#]; a load's words are read in place
// The front's tuples, shuffles and effects are gone, but for matrix products and uniform reads and writes of registers.
// A routine stays only if it is_inlined().

// Lane l of a regular access reaches base + l / piece * piece stride + l % piece * stride, provided that it is exact.
enum RegularArgument : uint8_t {
  kHelper,
  kRegularExec,
  kBase,
  kPieceStride,
  kExact,
  kTrueAddress,  // computed only if it is not exact
  kDirect,       // whether it may skip its helper, as long as global addresses lie in the site's window
  kLastPiece,    // its address
  kStored,       // and the rest: the parts of a store's items, which all have one width
};

// Lane l of a spread access reaches base + scale * index. It begins like a regular one.
enum SpreadArgument : uint8_t { kIndex = kBase + 1, kSpreadItem };

constexpr uint32_t kGreatestStride = 64;

// Whether a regular store can be made in line for only some of its lanes.
inline bool takes_mask(const Site& site, bool has_avx512) {
  const Layout layout = site.layout;
  if (site.access.space == isa::Space::scratch) return true;
  return layout.stride == layout.bytes && (layout.bytes >= 4 || site.access.space == isa::Space::shared || has_avx512);
}

template <class T>
Id resource(Graph& graph, Context::Table table, size_t index) {
  return graph.make(Kind::resource, Type::u64, {},
                    ResourceAddress{table, static_cast<uint32_t>(index * sizeof(T))}.immediate());
}

constexpr bool is_inlined(isa::Routine routine) { return routine != isa::Routine::two_over_pi_segment; }

// Sets of the memories that a load can read in place.
enum Spaces : uint8_t { kNoSpace = 0, kGlobal = 1, kShared = 2, kPrivate = 4 };

// Those that it may reach.
inline Spaces spaces_of(const isa::Access& access) {
  constexpr uint8_t kBySpace[] = {kGlobal, kGlobal | kShared | kPrivate, kShared, kPrivate, kGlobal | kPrivate};
  return static_cast<Spaces>(kBySpace[static_cast<int>(access.space)]);
}

// A loop over lanes that computes several nodes, or one node that works on the whole wave, with its results.
struct Step {
  bool is_loop = false;
  std::vector<Id> nodes;
};

// Buffers whose values outlive their region lie in the wave's frame, and the rest on the stack.
struct Storage {
  enum class Area : uint8_t { none, frame, stack };

  Area area = Area::none;
  uint32_t offset = 0;
  bool operator==(const Storage&) const = default;
};

// A region is a run of blocks that a wave enters only by the first, and does not leave for another wave's turn. Within
// one, uniform values pass in the host's registers, and so do varying ones between unrolled blocks.
struct BlockPlan {
  std::vector<Id> phis;
  std::vector<Step> steps;
  BlockId region = 0;      // its first block
  bool resumable = false;  // a wave may stop before it
  bool unrolled = false;
};

struct Plan {
  Graph graph;
  uint32_t vector_lanes;  // how many words a vector of the host holds
  bool is_kernel;
  bool has_rows = false;  // its workgroup has more than one dimension
  Resources resources;
  std::vector<BlockPlan> blocks;

  // By node. An inlined one is in no step, since it is computed afresh wherever it is used. One that is not stored may
  // still have storage: a phi's keeps it while its wave has stopped.
  std::vector<bool> inlined, stored;
  std::vector<bool> buffered;  // a varying phi that is never in registers
  std::vector<Storage> storage;

  uint32_t stack_bytes = 0;

  bool has_avx512() const { return vector_lanes == 16; }

  // Calls visit(id) for each scheduled node that it takes to read `id`.
  template <class Visit>
  void for_each_source(Id id, const Visit& visit) const {
    if (!inlined[id]) return visit(id);
    for_each_operand(id, visit);
  }

  template <class Visit>
  void for_each_operand(Id user, const Visit& visit) const {
    for (const Id arg : graph[user].args) for_each_source(arg, visit);
  }
};

// Runs the compiler's front, and then the passes below in order.
Plan make_plan(const Unit& unit, uint32_t vector_lanes);

// Makes one matrix product of several that add to the same sums in turn.
void join_products(Graph& graph);

// Makes calls of helpers for all that the CPU does not do in line, other than accesses.
void bind_helpers(Plan& plan);

// Works out the masks of comparisons with the lane's number in scalar arithmetic.
void count_lanes(Graph& graph);

// Chooses how each access is carried out.
void lower(Plan& plan, const Unit& unit);

// These fill in `inlined` and each block's phis and steps; the rest of `blocks`; and the rest of the plan.
void schedule(Plan& plan);
void find_regions(Plan& plan);
void assign_storage(Plan& plan);

}  // namespace coxa::jit
