#include "graph/graph.h"

#include <algorithm>
#include <unordered_set>

#include "base/fifo.h"

namespace coxa::graph {
namespace {

// The live graphs, by the numbers in their nodes' handles.
struct Directory {
  std::mutex mutex;
  std::unordered_map<uint32_t, hipGraph_t> graphs;
  uint32_t last = 0;
};

bool has_duplicates(Nodes nodes) {
  constexpr size_t kFew = 16;
  if (nodes.size() <= kFew) {
    for (size_t index = 1; index < nodes.size(); ++index) {
      if (std::ranges::count(nodes.first(index), nodes[index]) != 0) return true;
    }
    return false;
  }
  std::vector sorted(nodes.begin(), nodes.end());
  if (!std::ranges::is_sorted(sorted)) std::ranges::sort(sorted);
  return std::ranges::adjacent_find(sorted) != sorted.end();
}

// A child can be changed through its own handle, so no two graphs may share one.
Status clone_children(const Graph& parent, Graph::Contents& contents) {
  for (Ref<const Work>& work : contents.works) {
    if (work && work->type == ChildWork::kType)
      work = TRY(ChildWork::make(parent, *work->as<ChildWork>()->bodies.front()));
  }
  return {};
}

}  // namespace

Graph::Graph() : shared_(make_ref<Shared>(Contents())) {}

Result<Ref<Graph>> Graph::create(const Graph* parent) {
  Ref graph(new Graph);
  if (parent) {
    if (parent->nesting_ == kMaxNesting) return fail(hipErrorNotSupported, "graphs nest at most {} deep", kMaxNesting);
    graph->parent_ = parent->handle_;
    graph->nesting_ = parent->nesting_ + 1;
  }
  graph->handle_ = Handles<Graph>::insert(graph);
  Directory& directory = immortal<Directory>();
  const std::scoped_lock lock(directory.mutex);
  do {
    graph->id_ = ++directory.last;
  } while (graph->id_ == 0 || !directory.graphs.emplace(graph->id_, graph->handle_).second);
  return graph;
}

Result<Ref<Graph>> Graph::clone(const Graph* parent) const {
  Ref<Shared> shared = read([&](const Contents&) { return shared_; });
  if (shared->contents.claim) {
    return fail(hipErrorNotSupported, "a graph with memory or conditional nodes cannot be cloned or be a child");
  }
  Ref<Graph> copy = TRY(create(parent));
  if (shared->contents.has_children) {
    shared = make_ref<Shared>(shared->contents);
    if (Status cloned = clone_children(*copy, shared->contents); !cloned.ok()) {
      copy->close();
      return cloned;
    }
  }
  copy->original_ = id_;
  copy->cloned_nodes_ = shared->contents.works.size();
  copy->shared_ = std::move(shared);
  return copy;
}

Graph::Contents& Graph::own_contents() {
  if (!shared_->is_unique()) [[unlikely]]
    shared_ = make_ref<Shared>(contents());
  return shared_->contents;
}

void Graph::close() {
  const Ref<Graph> self = Handles<Graph>::erase(handle_);
  if (!self) return;
  // A captured event may refer to the graph for long after, and must not keep what its nodes hold.
  Ref<Shared> dropped = make_ref<Shared>(Contents());
  {
    const std::scoped_lock lock(mutex_);
    std::swap(shared_, dropped);
    blocks_.clear();
  }
  Directory& directory = immortal<Directory>();
  const std::scoped_lock lock(directory.mutex);
  directory.graphs.erase(id_);
}

Ref<Graph> Graph::of(hipGraphNode_t node) {
  Directory& directory = immortal<Directory>();
  const std::scoped_lock lock(directory.mutex);
  const auto found = directory.graphs.find(NodeName::of(node).graph);
  return found == directory.graphs.end() ? nullptr : Handles<Graph>::find(found->second);
}

Result<uint32_t> Graph::index_of(hipGraphNode_t node) const {
  const auto [graph, index] = NodeName::of(node);
  if (graph == id_ && index < contents().works.size() && contents().works[index]) [[likely]]
    return index;
  return invalid("a node is destroyed, or is not one of this graph's");
}

Status Graph::check_dependencies(Nodes dependencies) const {
  for (const hipGraphNode_t dependency : dependencies) TRY(index_of(dependency));
  if (has_duplicates(dependencies)) return invalid("a dependency is listed twice");
  return {};
}

Status Graph::check_not_recapturing(hipError_t code) {
  if (!recapturing.load(std::memory_order_relaxed)) [[likely]]
    return {};
  refused_edit.store(code);
  return fail(code, "a graph keeps its nodes while it is being recaptured");
}

Result<hipGraphNode_t> Graph::append(Nodes dependencies, Ref<const Work> work) {
  TRY(check_not_recapturing(hipErrorGraphRecaptureFailure));
  Contents& own = own_contents();
  const size_t index = own.works.size();
  if (index == kMaxNodes) return fail(hipErrorOutOfMemory, "at most {} nodes can be added to a graph", kMaxNodes);
  const hipGraphNodeType type = work->type;
  if (!own.claim && (type == AllocationWork::kType || type == FreeWork::kType || type == ConditionalWork::kType)) {
    own.claim = make_ref<Claim>();
  }
  own.has_children |= type == ChildWork::kType;
  own.topology.add_node();
  own.works.push_back(std::move(work));
  for (const hipGraphNode_t dependency : dependencies) own.topology.add_edge(NodeName::of(dependency).index, index);
  return node(index);
}

Result<hipGraphNode_t> Graph::add(Nodes dependencies, Ref<const Work> work) {
  const std::scoped_lock lock(mutex_);
  TRY(check_dependencies(dependencies));
  return append(dependencies, std::move(work));
}

// Allocations share addresses on the strength of the edges between them.
Status Graph::check_removable() const {
  if (blocks_.empty()) return {};
  return fail(hipErrorNotSupported, "nothing can be removed from a graph with memory nodes");
}

Status Graph::remove(hipGraphNode_t node) {
  Ref<const Work> removed;  // it may run a user object's destructor, so it outlives the lock
  const std::scoped_lock lock(mutex_);
  const uint32_t index = TRY(index_of(node));
  TRY(check_not_recapturing(hipErrorIllegalState));
  TRY(check_removable());
  own_contents().topology.isolate(index);
  removed = std::move(own_contents().works[index]);
  getter_spaces_.erase(index);
  return {};
}

WorkResult Graph::work(hipGraphNode_t node) const {
  const std::scoped_lock lock(mutex_);
  return contents().works[TRY(index_of(node))];
}

Status Graph::set_work(hipGraphNode_t node, Ref<const Work> work) {
  const std::scoped_lock lock(mutex_);
  std::swap(own_contents().works[TRY(index_of(node))], work);
  return {};
}

Status Graph::check(Nodes nodes) const {
  const std::scoped_lock lock(mutex_);
  for (const hipGraphNode_t each : nodes) TRY(index_of(each));
  return {};
}

Result<hipGraphNode_t> Graph::counterpart(hipGraphNode_t original) const {
  const auto [graph, index] = NodeName::of(original);
  if (graph != original_ || index >= cloned_nodes_) return invalid("the graph has no clone of that node");
  TRY(work(node(index)));
  return node(index);
}

Result<std::vector<std::array<uint32_t, 2>>> Graph::distinct_edges(Nodes from, Nodes to) const {
  std::vector<std::array<uint32_t, 2>> edges;
  for (size_t at = 0; at < from.size(); ++at) edges.push_back({TRY(index_of(from[at])), TRY(index_of(to[at]))});
  if (edges.size() > 1) {
    std::vector sorted = edges;
    std::ranges::sort(sorted);
    if (std::ranges::adjacent_find(sorted) != sorted.end()) return invalid("an edge is listed twice");
  }
  return edges;
}

Status Graph::add_edges(Nodes from, Nodes to) {
  const std::scoped_lock lock(mutex_);
  const std::vector edges = TRY(distinct_edges(from, to));
  for (const auto [source, target] : edges) {
    if (source == target) return invalid("a node cannot depend on itself");
    if (contents().topology.has_edge(source, target)) return invalid("the edge exists already");
  }
  for (const auto [source, target] : edges) own_contents().topology.add_edge(source, target);
  return {};
}

Status Graph::remove_edges(Nodes from, Nodes to) {
  const std::scoped_lock lock(mutex_);
  const std::vector edges = TRY(distinct_edges(from, to));
  for (const auto [source, target] : edges) {
    if (!contents().topology.has_edge(source, target)) return invalid("there is no such edge");
    TRY(check_removable());
  }
  for (const auto [source, target] : edges) own_contents().topology.remove_edge(source, target);
  return {};
}

std::vector<hipGraphNode_t> Graph::nodes() const {
  std::vector<hipGraphNode_t> live;
  const std::scoped_lock lock(mutex_);
  for (uint32_t index = 0; index < contents().works.size(); ++index) {
    if (contents().works[index]) live.push_back(node(index));
  }
  return live;
}

std::vector<hipGraphNode_t> Graph::roots() const {
  std::vector<hipGraphNode_t> found;
  const std::scoped_lock lock(mutex_);
  for (uint32_t index = 0; index < contents().works.size(); ++index) {
    if (contents().works[index] && contents().topology.degree(index, Topology::incoming) == 0)
      found.push_back(node(index));
  }
  return found;
}

std::array<std::vector<hipGraphNode_t>, 2> Graph::edges() const {
  std::array<std::vector<hipGraphNode_t>, 2> ends;
  const std::scoped_lock lock(mutex_);
  contents().topology.for_each_edge([&](uint32_t from, uint32_t to) {
    ends[0].push_back(node(from));
    ends[1].push_back(node(to));
  });
  return ends;
}

Result<std::vector<hipGraphNode_t>> Graph::neighbours(hipGraphNode_t of, Topology::Direction direction) const {
  std::vector<hipGraphNode_t> found;
  const std::scoped_lock lock(mutex_);
  contents().topology.for_each_neighbour(TRY(index_of(of)), direction,
                                         [&](uint32_t each) { found.push_back(node(each)); });
  std::ranges::reverse(found);
  return found;
}

void Graph::walk_back(Nodes nodes, const std::function<bool(uint32_t)>& visit) const {
  std::unordered_set<uint32_t> seen;
  Fifo<uint32_t> waiting;
  const auto add = [&](uint32_t index) {
    if (seen.insert(index).second) waiting.push(index);
  };
  for (const hipGraphNode_t each : nodes) {
    if (const Result<uint32_t> index = index_of(each); index.ok()) add(*index);
  }
  while (!waiting.empty()) {
    const uint32_t index = waiting.pop();
    if (!visit(index)) return;
    contents().topology.for_each_neighbour(index, Topology::incoming, add);
  }
}

bool Graph::precede(Nodes earlier, Nodes later) const {
  const std::scoped_lock lock(mutex_);
  std::unordered_set<uint32_t> sought;
  for (const hipGraphNode_t each : earlier) {
    if (const Result<uint32_t> index = index_of(each); index.ok()) sought.insert(*index);
  }
  walk_back(later, [&](uint32_t index) {
    sought.erase(index);
    return !sought.empty();
  });
  return sought.empty();
}

void Graph::release_objects() {
  std::vector<HeldObject> released;  // their destructors may run, so they outlive the lock
  const std::scoped_lock lock(mutex_);
  std::swap(own_contents().objects, released);
}

std::byte* Graph::getter_space(hipGraphNode_t node, size_t size) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::byte>& space = getter_spaces_[NodeName::of(node).index];
  space.resize(size);
  return space.data();
}

}  // namespace coxa::graph
