// A graph as the program builds it.
#pragma once

#include <mutex>
#include <unordered_map>

#include "graph/memory.h"
#include "graph/topology.h"
#include "graph/user_object.h"
#include "graph/work.h"

namespace coxa::graph {

class Graph;
using Nodes = std::span<const hipGraphNode_t>;

// A node's handle is its graph's number and its own, so nodes need no table and a clone's nodes match by number.
struct NodeName {
  static constexpr int kIndexBits = 24;

  static NodeName of(hipGraphNode_t handle) {
    if (kind_of(handle) != HandleKind::graph_node) return {};
    const uint64_t bits = address_of(handle);
    return {static_cast<uint32_t>(bits >> kIndexBits), static_cast<uint32_t>(bits % (1 << kIndexBits))};
  }
  hipGraphNode_t handle() const {
    const uint64_t kind = static_cast<uint64_t>(HandleKind::graph_node) << 56;
    return static_cast<hipGraphNode_t>(pointer_to(kind | uint64_t{graph} << kIndexBits | index));
  }

  uint32_t graph = 0;  // which no graph has
  uint32_t index = 0;
};

// The value that a kernel sets and a conditional node reads.
class Condition : public RefCounted {
 public:
  static Result<Ref<Condition>> create(const Device& device, uint32_t initial, bool resets);

  hipGraphConditionalHandle handle() const { return address_of(word_.data()); }
  std::atomic_ref<uint32_t> value() const { return std::atomic_ref(*reinterpret_cast<uint32_t*>(word_.data())); }

  const uint32_t initial;
  const bool resets;  // to that value, each time that its graph starts

 private:
  Condition(ArgumentBlock word, uint32_t initial, bool resets)
      : initial(initial), resets(resets), word_(std::move(word)) {}

  const ArgumentBlock word_;
};

// The work of a node that owns graphs. Their handles die with it.
class NestedWork : public Work {
 public:
  explicit NestedWork(hipGraphNodeType type) : Work(type) {}
  ~NestedWork() override;

  std::vector<Ref<Graph>> bodies;
};

class ChildWork final : public NestedWork {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeGraph;

  ChildWork() : NestedWork(kType) {}
  // With a clone of `child` as its one body.
  static WorkResult make(const Graph& parent, const Graph& child);
};

class ConditionalWork final : public NestedWork {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeConditional;

  ConditionalWork() : NestedWork(kType) {}
  // With empty bodies.
  static WorkResult make(const Graph& parent, const hipConditionalNodeParams& params);

  hipGraphConditionalNodeType kind = hipGraphCondTypeIf;
  Ref<Condition> condition;
  mutable std::vector<hipGraph_t> body_handles;  // the program is given this array, as a plain pointer
};

// The right to run a graph whose nodes have fixed addresses, which one executable holds at a time.
struct Claim : RefCounted {
  std::atomic<const void*> holder = nullptr;
};

// Any thread may call anything. A call that fails leaves the graph as it was.
class Graph : public RefCounted {
 public:
  using Handle = hipGraph_t;
  static constexpr HandleKind kKind = HandleKind::graph;
  static constexpr uint32_t kMaxNesting = 1000;
  static constexpr size_t kMaxNodes = size_t{1} << NodeName::kIndexBits;

  struct HeldObject {
    Ref<UserObject::Hold> hold;
    uint64_t references = 0;
  };
  // All that a clone or an executable takes from a graph. A clone shares it until one of the two changes.
  struct Contents {
    std::vector<Ref<const Work>> works;  // by node; null once it is destroyed
    Topology topology;
    std::vector<HeldObject> objects;
    std::vector<Ref<Condition>> conditions;
    Ref<Claim> claim;           // null until it has a memory node or a conditional one
    bool has_children = false;  // or once had
  };

  // `parent` is the graph of the node that will own it, if one will. It lives at least until close().
  static Result<Ref<Graph>> create(const Graph* parent = nullptr);
  Result<Ref<Graph>> clone(const Graph* parent = nullptr) const;
  // Kills its handle, and empties it.
  void close();

  // Null if the node's graph is gone.
  static Ref<Graph> of(hipGraphNode_t node);

  Handle handle() const { return handle_; }
  uint32_t id() const { return id_; }
  bool is_nested() const { return nesting_ > 0; }
  hipGraphNode_t node(uint32_t index) const { return NodeName{id_, index}.handle(); }

  Result<hipGraphNode_t> add(Nodes dependencies, Ref<const Work> work);
  Status remove(hipGraphNode_t node);
  WorkResult work(hipGraphNode_t node) const;
  Status set_work(hipGraphNode_t node, Ref<const Work> work);
  // Succeeds if all are live nodes of this graph.
  Status check(Nodes nodes) const;
  Result<hipGraphNode_t> counterpart(hipGraphNode_t original) const;

  // Cycles are allowed here, as HIP requires, and refused by instantiation.
  Status add_edges(Nodes from, Nodes to);
  Status remove_edges(Nodes from, Nodes to);

  // All oldest first.
  std::vector<hipGraphNode_t> nodes() const;
  std::vector<hipGraphNode_t> roots() const;
  std::array<std::vector<hipGraphNode_t>, 2> edges() const;
  Result<std::vector<hipGraphNode_t>> neighbours(hipGraphNode_t node, Topology::Direction direction) const;
  // Whether each of `earlier` is one of `later` or an ancestor of one. Destroyed nodes do not count.
  bool precede(Nodes earlier, Nodes later) const;

  // The allocation takes the addresses of one that its ancestors have freed, if there is one that suits it.
  Result<hipGraphNode_t> add_allocation(Nodes dependencies, const AllocationRequest& request, void** address);
  Result<hipGraphNode_t> add_free(Nodes dependencies, void* address);

  void add_condition(Ref<Condition> condition);
  // It looks in the graphs that this one is nested in, too.
  Ref<Condition> find_condition(hipGraphConditionalHandle handle) const;

  void retain(UserObject& object, unsigned count);
  // Does nothing if the graph has fewer references than that.
  void release(const UserObject& object, unsigned count);
  void release_objects();

  // Memory that the getter of a node may point the program to. It stays put until the size changes or the node goes.
  std::byte* getter_space(hipGraphNode_t node, size_t size);

  // Calls `reader` with the contents, which do not change meanwhile. It may read nested graphs.
  template <class Reader>
  auto read(Reader reader) const {
    const std::scoped_lock lock(mutex_);
    return reader(contents());
  }

  // The number of captures that are adding to it.
  std::atomic<int> captures = 0;
  // While it is being recaptured no node may be added or destroyed, and the last refusal is remembered.
  std::atomic<bool> recapturing = false;
  std::atomic<hipError_t> refused_edit = hipSuccess;

 private:
  // The graph's last word on a block of memory.
  struct LastUse {
    bool allocated_here = false;
    std::optional<uint32_t> freed_by;
  };

  struct Shared : RefCounted {
    explicit Shared(Contents contents) : contents(std::move(contents)) {}
    Contents contents;
  };

  Graph();

  // These need the lock.
  const Contents& contents() const { return shared_->contents; }
  Contents& own_contents();
  Result<uint32_t> index_of(hipGraphNode_t node) const;
  Status check_dependencies(Nodes dependencies) const;
  Result<hipGraphNode_t> append(Nodes dependencies, Ref<const Work> work);
  Result<std::vector<std::array<uint32_t, 2>>> distinct_edges(Nodes from, Nodes to) const;
  Status check_removable() const;
  Status check_not_recapturing(hipError_t code);
  Status check_may_hold_memory(Nodes dependencies) const;
  Ref<NodeMemory> reusable_block(Nodes dependencies, const AllocationRequest& request) const;
  // Calls `visit` once for each of `nodes` and their ancestors, nearest first, until it returns false.
  void walk_back(Nodes nodes, const std::function<bool(uint32_t)>& visit) const;

  Handle handle_ = nullptr;
  Handle parent_ = nullptr;
  uint32_t id_ = 0;
  uint32_t original_ = 0;  // of a clone
  uint32_t cloned_nodes_ = 0;
  uint32_t nesting_ = 0;

  mutable std::mutex mutex_;  // taken before those of nested graphs
  Ref<Shared> shared_;
  std::unordered_map<uint32_t, std::vector<std::byte>> getter_spaces_;
  std::unordered_map<const NodeMemory*, LastUse> blocks_;
};

}  // namespace coxa::graph
