// A graph in Graphviz's language.
#pragma once

#include "graph/graph.h"

namespace coxa::graph {

// `flags` are hipGraphDebugDotFlags. Each nested graph is a cluster of its own, which its node names.
std::string to_dot(const Graph& graph, unsigned flags);

}  // namespace coxa::graph
