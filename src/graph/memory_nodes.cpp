// Adding allocation and free nodes to a graph, and which allocations share addresses.
#include "graph/graph.h"

namespace coxa::graph {

Status Graph::check_may_hold_memory(Nodes dependencies) const {
  if (is_nested()) return fail(hipErrorNotSupported, "a child graph or a conditional body cannot have memory nodes");
  return check_dependencies(dependencies);
}

Ref<NodeMemory> Graph::reusable_block(Nodes dependencies, const AllocationRequest& request) const {
  constexpr size_t kReuseHorizon = 1024;  // ancestors; it keeps building linear
  Ref<NodeMemory> best;
  if (blocks_.empty()) return best;
  size_t visited = 0;
  walk_back(dependencies, [&](uint32_t index) {
    if (const auto* free = contents().works[index]->as<FreeWork>()) {
      const Ref<NodeMemory>& block = free->block();
      const LastUse& state = blocks_.at(block.get());
      const bool available = state.allocated_here && state.freed_by == index && block->suits(request);
      if (available && (!best || block->size() < best->size())) best = block;
    }
    const bool perfect = best && best->size() / 2 < request.params.bytesize;
    return !perfect && ++visited < kReuseHorizon;
  });
  return best;
}

Result<hipGraphNode_t> Graph::add_allocation(Nodes dependencies, const AllocationRequest& request, void** address) {
  const std::scoped_lock lock(mutex_);
  TRY(check_may_hold_memory(dependencies));
  Ref<NodeMemory> block = reusable_block(dependencies, request);
  if (!block) block = TRY(NodeMemory::create(request));
  const hipGraphNode_t added = TRY(append(dependencies, make_ref<AllocationWork>(block, request)));
  blocks_[block.get()] = {.allocated_here = true};
  block->freer = NodeMemory::Freer::nobody;
  *address = block->address();
  return added;
}

Result<hipGraphNode_t> Graph::add_free(Nodes dependencies, void* address) {
  const std::scoped_lock lock(mutex_);
  TRY(check_may_hold_memory(dependencies));
  const Ref<NodeMemory> block = TRY(MemoryBooks::get().find(address));
  const auto known = blocks_.find(block.get());
  if (known != blocks_.end() && known->second.freed_by) return invalid("the graph frees {} already", address);
  using enum NodeMemory::Freer;
  const bool owns = known != blocks_.end();
  if (block->freer == (owns ? others : owner)) return invalid("another graph frees {} already", address);
  const hipGraphNode_t added = TRY(append(dependencies, make_ref<FreeWork>(block)));
  block->freer = owns ? owner : others;
  blocks_[block.get()].freed_by = NodeName::of(added).index;
  return added;
}

}  // namespace coxa::graph
