// The local rules that Graph::make() applies to every node.
#pragma once

#include "softgpu/compiler/graph.h"

namespace coxa::compiler {

// The uniform condition whose ballot the mask is, or kNone.
Id spread_condition(const Graph& graph, Id mask);

// Puts the operands of a commutative integer operation in one order: varying first, constants last.
void order_operands(const Graph& graph, Node& node);

// A simpler node with the same meaning, or kNone.
Id simplify(Graph& graph, const Node& node);

// Fills in `ones` and `most`.
void set_bounds(const Graph& graph, Node& node);

// Machine code works on the halves of 64-bit values. This is the whole of which the two words are evidently the
// halves, or kNone.
Id join_halves(Graph& graph, Id low, Id high);

}  // namespace coxa::compiler
