// Graphs as a whole: their nodes and edges, their memory, and their user objects.
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "api/graph_nodes.h"
#include "base/quirks.h"
#include "graph/dot.h"

namespace coxa::api {
namespace {

using graph::Graph;
using graph::Topology;
using graph::UserObject;

// With no array it gives the count. Entries past the last node are set to null.
Status give_nodes(const std::vector<hipGraphNode_t>& nodes, hipGraphNode_t* array, size_t* count) {
  TRY(require(count));
  if (!array) return give(count, nodes.size());
  const size_t given = std::min(*count, nodes.size());
  std::fill(std::copy_n(nodes.begin(), given, array), array + *count, nullptr);
  return give(count, given);
}

Result<graph::NodeName> name_of(hipGraphNode_t node) {
  TRY(TRY(graph_holding(node))->work(node));
  return graph::NodeName::of(node);
}

Status write_file(const char* path, const std::string& text) {
  if (FILE* file = std::fopen(path, "we")) {
    const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
    if (std::fclose(file) == 0 && written) return {};
  }
  return fail(hipErrorOperatingSystem, "cannot write {}: {}", in_quotes(path), std::strerror(errno));
}

Status check_count(unsigned count) {
  return count >= 1 && count <= INT_MAX ? Status() : invalid("a count of references is 1 to INT_MAX");
}

// Null for one that is gone.
Result<Ref<UserObject>> counted_object(hipUserObject_t handle, unsigned count) {
  TRY(check_count(count));
  if (quirk::kDeadUserObjectsCount && kind_of(handle) == HandleKind::user_object)
    return Handles<UserObject>::find(handle);
  return resolve<UserObject>(handle, "user object", hipErrorInvalidValue);
}

}  // namespace

Status hipGraphCreate(Call, hipGraph_t* graph, unsigned int flags) {
  TRY(require(graph));
  TRY(check_flags(flags, 0));
  return give(graph, TRY(Graph::create())->handle());
}

Status hipGraphClone(Call, hipGraph_t* clone, hipGraph_t original) {
  TRY(require(clone));
  return give(clone, TRY(TRY(graph_of(original))->clone())->handle());
}

Status hipGraphNodeFindInClone(Call, hipGraphNode_t* node, hipGraphNode_t original, hipGraph_t clone) {
  TRY(name_of(original));
  return give(node, TRY(TRY(graph_of(clone))->counterpart(original)));
}

Status hipGraphDestroy(Call, hipGraph_t graph) {
  const Ref<Graph> doomed = TRY(graph_of(graph));
  if (doomed->is_nested()) return invalid("the graph belongs to a node, and goes with it");
  if (doomed->captures > 0) return fail(hipErrorIllegalState, "a capture is still adding to the graph");
  doomed->close();
  return {};
}

Status hipGraphDestroyNode(Call, hipGraphNode_t node) { return TRY(graph_holding(node))->remove(node); }

Status hipGraphDebugDotPrint(Call, hipGraph_t graph, const char* path, unsigned int flags) {
  TRY(require(path));
  return write_file(path, to_dot(*TRY(graph_of(graph)), flags));
}

Status hipGraphAddDependencies(Call, hipGraph_t graph, const hipGraphNode_t* from, const hipGraphNode_t* to,
                               size_t count) {
  return TRY(graph_of(graph))->add_edges(TRY(node_list(from, count)), TRY(node_list(to, count)));
}

Status hipGraphRemoveDependencies(Call, hipGraph_t graph, const hipGraphNode_t* from, const hipGraphNode_t* to,
                                  size_t count) {
  return TRY(graph_of(graph))->remove_edges(TRY(node_list(from, count)), TRY(node_list(to, count)));
}

Status hipGraphGetNodes(Call, hipGraph_t graph, hipGraphNode_t* nodes, size_t* count) {
  return give_nodes(TRY(graph_of(graph))->nodes(), nodes, count);
}

Status hipGraphGetRootNodes(Call, hipGraph_t graph, hipGraphNode_t* nodes, size_t* count) {
  return give_nodes(TRY(graph_of(graph))->roots(), nodes, count);
}

Status hipGraphGetEdges(Call, hipGraph_t graph, hipGraphNode_t* from, hipGraphNode_t* to, size_t* count) {
  TRY(require(count));
  if (!from != !to) return invalid("give both arrays or neither");
  const auto [sources, targets] = TRY(graph_of(graph))->edges();
  size_t capacity = *count;
  TRY(give_nodes(sources, from, &capacity));
  return give_nodes(targets, to, count);
}

Status hipGraphNodeGetDependencies(Call, hipGraphNode_t node, hipGraphNode_t* nodes, size_t* count) {
  return give_nodes(TRY(TRY(graph_holding(node))->neighbours(node, Topology::incoming)), nodes, count);
}

Status hipGraphNodeGetDependentNodes(Call, hipGraphNode_t node, hipGraphNode_t* nodes, size_t* count) {
  return give_nodes(TRY(TRY(graph_holding(node))->neighbours(node, Topology::outgoing)), nodes, count);
}

Status hipGraphGetId(Call, hipGraph_t graph, unsigned int* id) { return give(id, TRY(graph_of(graph))->id()); }

Status hipGraphNodeGetLocalId(Call, hipGraphNode_t node, unsigned int* id) {
  return give(id, TRY(name_of(node)).index);
}

Status hipGraphNodeGetToolsId(Call, hipGraphNode_t node, unsigned long long* id) {
  const graph::NodeName name = TRY(name_of(node));
  return give(id, uint64_t{name.graph} << 32 | name.index);
}

Status hipDeviceGetGraphMemAttribute(Call, int device, hipGraphMemAttributeType attribute, void* value) {
  const graph::MemoryUsage usage = graph::MemoryBooks::get().usage(*TRY(device_at(device)));
  const auto index = std::bit_cast<unsigned>(attribute);
  if (index >= usage.size()) return invalid("unknown attribute {}", index);
  return give(static_cast<uint64_t*>(value), usage[index]);
}

Status hipDeviceSetGraphMemAttribute(Call, int device, hipGraphMemAttributeType attribute, void* value) {
  const Device& changed = *TRY(device_at(device));
  TRY(require(value));
  const bool is_mark = attribute == hipGraphMemAttrUsedMemHigh || attribute == hipGraphMemAttrReservedMemHigh;
  if (!is_mark || *static_cast<uint64_t*>(value) != 0) {
    return invalid("only a high-water mark can be set, and only to zero");
  }
  graph::MemoryBooks::get().usage(changed, attribute);
  return {};
}

Status hipDeviceGraphMemTrim(Call, int device) {
  graph::MemoryBooks::get().trim(*TRY(device_at(device)));
  return {};
}

Status hipUserObjectCreate(Call, hipUserObject_t* object, void* userData, hipHostFn_t destroy, unsigned int references,
                           unsigned int flags) {
  TRY(require(object, destroy));
  TRY(check_count(references));
  if (flags != hipUserObjectNoDestructorSync) return invalid("the flags must be hipUserObjectNoDestructorSync");
  return give(object, UserObject::create({destroy, userData}, references));
}

Status hipUserObjectRetain(Call, hipUserObject_t object, unsigned int count) {
  if (const Ref<UserObject> live = TRY(counted_object(object, count))) live->retain(count);
  return {};
}

Status hipUserObjectRelease(Call, hipUserObject_t object, unsigned int count) {
  if (const Ref<UserObject> live = TRY(counted_object(object, count))) live->release(count);
  return {};
}

Status hipGraphRetainUserObject(Call, hipGraph_t graph, hipUserObject_t object, unsigned int count,
                                unsigned int flags) {
  const Ref<Graph> holder = TRY(graph_of(graph));
  TRY(check_flags(flags, hipGraphUserObjectMove));
  if (const Ref<UserObject> live = TRY(counted_object(object, count))) {
    holder->retain(*live, count);
    if (flags & hipGraphUserObjectMove) live->release(count);
  }
  return {};
}

Status hipGraphReleaseUserObject(Call, hipGraph_t graph, hipUserObject_t object, unsigned int count) {
  const Ref<Graph> holder = TRY(graph_of(graph));
  if (const Ref<UserObject> live = TRY(counted_object(object, count))) holder->release(*live, count);
  return {};
}

}  // namespace coxa::api
