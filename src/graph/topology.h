// The edges among numbered nodes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace coxa::graph {

// It is two flat arrays, so that copying is cheap. Adding an edge takes constant time, and finding one takes the
// smaller of its ends' degrees.
class Topology {
 public:
  enum Direction { incoming, outgoing };

  void add_node() { nodes_.emplace_back(); }
  // Removes all the node's edges.
  void isolate(uint32_t node);

  bool has_edge(uint32_t from, uint32_t to) const { return find(from, to) != kNone; }
  void add_edge(uint32_t from, uint32_t to);
  // False if there is none.
  bool remove_edge(uint32_t from, uint32_t to);

  uint32_t degree(uint32_t node, Direction direction) const { return nodes_[node].degree[direction]; }
  size_t edge_count() const { return edges_.size() - removed_; }

  // Newest edge first.
  template <class Visit>
  void for_each_neighbour(uint32_t node, Direction direction, Visit visit) const {
    for (uint32_t at = nodes_[node].newest[direction]; at != kNone; at = edges_[at].next[direction]) {
      if (!edges_[at].removed()) visit(edges_[at].far_end[direction]);
    }
  }
  // Oldest first.
  template <class Visit>
  void for_each_edge(Visit visit) const {
    for (const Edge& edge : edges_) {
      if (!edge.removed()) visit(edge.far_end[incoming], edge.far_end[outgoing]);
    }
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  // Each edge is on two lists: its target's incoming one, and its source's outgoing one.
  struct Edge {
    std::array<uint32_t, 2> far_end;
    std::array<uint32_t, 2> next;

    bool removed() const { return far_end[0] == kNone; }
  };
  struct Lists {
    std::array<uint32_t, 2> newest = {kNone, kNone};
    std::array<uint32_t, 2> degree = {};
  };

  uint32_t find(uint32_t from, uint32_t to) const;
  void remove(Edge& edge);
  void compact_if_sparse();

  std::vector<Lists> nodes_;
  std::vector<Edge> edges_;
  size_t removed_ = 0;  // these stay on their lists until the next compaction
};

}  // namespace coxa::graph
