// The front of the compiler, which any engine may use: the passes that turn a unit into a graph and improve it. After
// each, no live node names a replaced one.
#pragma once

#include "softgpu/compiler/graph.h"
#include "softgpu/compiler/unit.h"

namespace coxa::compiler {

// Runs them all, but for a whole program not separate_uniform_parts(), which pays only on a CPU.
Graph make_graph(const Unit& unit);

Graph lift(const Unit& unit);

// Drops the merges whose inactive lanes nothing reads, and makes selects of the rest.
void resolve_masks(Graph& graph);

// Makes one phi of two that carry the halves of a 64-bit value.
void pair_phis(Graph& graph, bool varying);

// Makes values of the kernel's arguments, in place of the loads that fetch them.
void bind_arguments(Graph& graph, const KernelShape& kernel);

// Works out, for each lane, the values that follow from its number alone.
void fold_lane_tables(Graph& graph);

// Drops the signals of a split barrier, if each is followed at once by its wait.
void join_barriers(Graph& graph);

// Finds the values that are the same in all lanes, and splits each phi that changes by the same amount in all lanes
// into a uniform phi and a varying part that does not change.
void separate_uniform_parts(Graph& graph);

// Replaces routines, and sequences of them, with the few primitives that do the same.
void recognise_idioms(Graph& graph);

}  // namespace coxa::compiler
