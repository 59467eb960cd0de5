#include "graph/topology.h"

#include <utility>

namespace coxa::graph {

void Topology::add_edge(uint32_t from, uint32_t to) {
  const auto index = static_cast<uint32_t>(edges_.size());
  edges_.push_back({.far_end = {from, to}, .next = {nodes_[to].newest[incoming], nodes_[from].newest[outgoing]}});
  nodes_[to].newest[incoming] = nodes_[from].newest[outgoing] = index;
  ++nodes_[to].degree[incoming];
  ++nodes_[from].degree[outgoing];
}

bool Topology::remove_edge(uint32_t from, uint32_t to) {
  const uint32_t index = find(from, to);
  if (index == kNone) return false;
  remove(edges_[index]);
  compact_if_sparse();
  return true;
}

void Topology::isolate(uint32_t node) {
  for (const Direction direction : {incoming, outgoing}) {
    for (uint32_t at = nodes_[node].newest[direction]; at != kNone; at = edges_[at].next[direction]) {
      if (!edges_[at].removed()) remove(edges_[at]);
    }
  }
  compact_if_sparse();
}

uint32_t Topology::find(uint32_t from, uint32_t to) const {
  const Direction direction = degree(to, incoming) <= degree(from, outgoing) ? incoming : outgoing;
  const std::array ends = {from, to};
  uint32_t at = nodes_[direction == incoming ? to : from].newest[direction];
  while (at != kNone && edges_[at].far_end != ends) at = edges_[at].next[direction];
  return at;
}

void Topology::remove(Edge& edge) {
  const auto [from, to] = std::exchange(edge.far_end, {kNone, kNone});
  --nodes_[to].degree[incoming];
  --nodes_[from].degree[outgoing];
  ++removed_;
}

// Waiting until it has as much to drop as to keep makes its cost constant for each removal.
void Topology::compact_if_sparse() {
  if (removed_ <= edge_count() + nodes_.size()) return;
  Topology dense;
  dense.nodes_.resize(nodes_.size());
  for_each_edge([&](uint32_t from, uint32_t to) { dense.add_edge(from, to); });
  *this = std::move(dense);
}

}  // namespace coxa::graph
