// The passes that turn a unit into a graph and improve it, in the order in which they run. Each leaves it settled.
#pragma once

#include "softgpu/jit/compiler/graph.h"
#include "softgpu/jit/compiler/unit.h"

namespace coxa::jit {

Graph lift(const Unit& unit);

// Drops the merges whose inactive lanes nothing reads, and makes selects of the rest.
void resolve_masks(Graph& graph);

// Makes one phi of two that carry the halves of a 64-bit value.
void pair_phis(Graph& graph, bool varying);

// Finds the values that are the same in all lanes, and splits each phi that changes by the same amount in all lanes
// into a uniform phi and a varying part that does not change.
void separate_uniform_parts(Graph& graph);

// Replaces sequences of instructions that together do what one operation of the host does.
void recognise_idioms(Graph& graph);

// Chooses how each access and routine is carried out.
void lower(Graph& graph, const Unit& unit);

}  // namespace coxa::jit
