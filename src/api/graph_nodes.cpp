// Nodes in general, and every kind but kernels, copies and fills.
#include "api/graph_nodes.h"

#include "api/allocation.h"

namespace coxa::api {
namespace {

using namespace graph;

WorkResult child_work(const Graph& parent, hipGraph_t child) { return ChildWork::make(parent, *TRY(graph_of(child))); }

// It borrows the access descriptors.
Result<AllocationRequest> allocation_request(const hipMemAllocNodeParams& params) {
  const auto device_of = [](hipMemLocation location) { return device_at(location, hipErrorInvalidValue); };
  AllocationRequest request = {.sharing = {TRY(device_of(params.poolProps.location))}, .params = params};
  if (params.poolProps.allocType != hipMemAllocationTypePinned || params.bytesize == 0) {
    return invalid("an allocation node takes one byte or more of pinned memory");
  }
  if (params.poolProps.handleTypes != hipMemHandleTypeNone)
    return fail(hipErrorNotSupported, "graph memory cannot be exported");
  if (params.accessDescCount > hsa::devices().size()) return invalid("there are more descriptors than devices");
  if (params.accessDescCount > 0) TRY(require(params.accessDescs));
  request.allow(*request.sharing.device, hipMemAccessFlagsProtReadWrite);
  for (const hipMemAccessDesc& access : std::span(params.accessDescs, params.accessDescCount)) {
    TRY(check_access_flags(access.flags));
    request.allow(*TRY(device_of(access.location)), access.flags);
  }
  return request;
}

Status add_allocation(const NewNode& node, hipMemAllocNodeParams* params) {
  TRY(require(params));
  return give(node.output,
              TRY(node.graph->add_allocation(node.dependencies, TRY(allocation_request(*params)), &params->dptr)));
}

Status add_free(const NewNode& node, void* pointer) {
  return give(node.output, TRY(node.graph->add_free(node.dependencies, pointer)));
}

Status add_conditional(const NewNode& node, hipConditionalNodeParams& params) {
  const Ref<const Work> work = TRY(ConditionalWork::make(*node.graph, params));
  TRY(node.add(work));
  params.phGraph_out = work->as<ConditionalWork>()->body_handles.data();
  return {};
}

// Of the kinds whose parameters can be set again.
WorkResult settable_work(Call call, const Graph& graph, const hipGraphNodeParams& params, const NodeTarget* old) {
  switch (params.type) {
    case hipGraphNodeTypeKernel:
      return kernel_work(call, &params.kernel, old);
    case hipGraphNodeTypeMemcpy:
      return hipGraphAddMemcpyNode(call, &params.memcpy.copyParams);
    case hipGraphNodeTypeMemset:
      return hipGraphAddMemsetNode(call, &params.memset);
    case hipGraphNodeTypeHost:
      return hipGraphAddHostNode(call, &params.host);
    case hipGraphNodeTypeGraph:
      return child_work(graph, params.graph.graph);
    case hipGraphNodeTypeEmpty:
      return Work::empty();
    case hipGraphNodeTypeWaitEvent:
      return hipGraphAddEventWaitNode(call, params.eventWait.event);
    case hipGraphNodeTypeEventRecord:
      return hipGraphAddEventRecordNode(call, params.eventRecord.event);
    case hipGraphNodeTypeExtSemaphoreSignal:
    case hipGraphNodeTypeExtSemaphoreWait:
      return fail(hipErrorNotSupported, "Coxa has no external semaphores");
    case hipGraphNodeTypeMemAlloc:
    case hipGraphNodeTypeMemFree:
    case hipGraphNodeTypeConditional:
      return fail(hipErrorNotSupported, "the parameters of a memory or conditional node are fixed");
    default:
      return invalid("hipGraphNodeParams cannot describe a node of type {}", std::bit_cast<int>(params.type));
  }
}

}  // namespace

Result<Ref<Graph>> graph_holding(hipGraphNode_t node) {
  if (Ref<Graph> graph = Graph::of(node)) return graph;
  return invalid("{} is not a live graph node", static_cast<void*>(node));
}

Result<NodeTarget> NodeTarget::at(hipGraphNode_t node, std::optional<hipGraphNodeType> type) {
  NodeTarget target = {.node = node, .graph = TRY(graph_holding(node))};
  target.work = TRY(target.graph->work(node));
  if (type && target.work->type != type) return invalid("the node is of another type");
  return target;
}

Result<NodeTarget> NodeTarget::at(hipGraphExec_t exec, hipGraphNode_t node, std::optional<hipGraphNodeType> type) {
  NodeTarget target = TRY(at(node, type));
  target.executable = TRY(executable_of(exec));
  target.work = TRY(target.executable->work(node));
  return target;
}

Status NodeTarget::set(WorkResult replacement) const {
  Ref<const Work> fresh = TRY(std::move(replacement));
  if (fresh->type != work->type) return invalid("the node is of another type");
  return executable ? executable->set_work(node, std::move(fresh)) : graph->set_work(node, std::move(fresh));
}

Status hipGraphNodeGetType(Call, hipGraphNode_t node, hipGraphNodeType* type) {
  return give(type, TRY(TRY(graph_holding(node))->work(node))->type);
}

Status hipGraphAddNode(Call call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                       size_t dependencyCount, hipGraphNodeParams* params) {
  TRY(require(params));
  const NewNode added = TRY(NewNode::at(node, graph, dependencies, dependencyCount));
  if (params->type == hipGraphNodeTypeMemAlloc) return add_allocation(added, &params->alloc);
  if (params->type == hipGraphNodeTypeMemFree) return add_free(added, params->free.dptr);
  if (params->type == hipGraphNodeTypeConditional) return add_conditional(added, params->conditional);
  return added.add(settable_work(call, *added.graph, *params, nullptr));
}

Status hipGraphNodeSetParams(Call call, hipGraphNode_t node, hipGraphNodeParams* params) {
  TRY(require(params));
  const NodeTarget target = TRY(NodeTarget::at(node, params->type));
  return target.set(settable_work(call, *target.graph, *params, &target));
}

Status hipGraphExecNodeSetParams(Call call, hipGraphExec_t exec, hipGraphNode_t node, hipGraphNodeParams* params) {
  TRY(require(params));
  if (params->type == hipGraphNodeTypeGraph)
    return hipGraphExecChildGraphNodeSetParams(call, exec, node, params->graph.graph);
  const NodeTarget target = TRY(NodeTarget::at(exec, node, params->type));
  return target.set(settable_work(call, *target.graph, *params, &target));
}

WorkResult hipGraphAddEmptyNode(Call) { return Work::empty(); }

WorkResult hipGraphAddHostNode(Call, const hipHostNodeParams* params) {
  TRY(require(params));
  TRY(require(params->fn));
  return make_ref<HostWork>(HostCall{params->fn, params->userData});
}

Status hipGraphHostNodeGetParams(Call, hipGraphNode_t node, hipHostNodeParams* params) {
  const HostCall host = TRY(work_of<HostWork>(node))->call;
  return give(params, hipHostNodeParams{host.function, host.data});
}

Status hipGraphAddChildGraphNode(Call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                                 size_t dependencyCount, hipGraph_t child) {
  const NewNode added = TRY(NewNode::at(node, graph, dependencies, dependencyCount));
  return added.add(child_work(*added.graph, child));
}

Status hipGraphChildGraphNodeGetGraph(Call, hipGraphNode_t node, hipGraph_t* child) {
  return give(child, TRY(work_of<ChildWork>(node))->bodies.front()->handle());
}

WorkResult hipGraphAddEventRecordNode(Call, hipEvent_t event) {
  return make_ref<RecordWork>(TRY(resolve<Event>(event, "event", hipErrorInvalidValue)));
}

Status hipGraphEventRecordNodeGetEvent(Call, hipGraphNode_t node, hipEvent_t* event) {
  return give(event, TRY(work_of<RecordWork>(node))->event->handle);
}

WorkResult hipGraphAddEventWaitNode(Call, hipEvent_t event) {
  return make_ref<WaitWork>(TRY(resolve<Event>(event, "event", hipErrorInvalidValue)));
}

Status hipGraphEventWaitNodeGetEvent(Call, hipGraphNode_t node, hipEvent_t* event) {
  return give(event, TRY(work_of<WaitWork>(node))->event->handle);
}

Status hipGraphAddMemAllocNode(Call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                               size_t dependencyCount, hipMemAllocNodeParams* params) {
  return add_allocation(TRY(NewNode::at(node, graph, dependencies, dependencyCount)), params);
}

Status hipGraphMemAllocNodeGetParams(Call, hipGraphNode_t node, hipMemAllocNodeParams* params) {
  return give(params, TRY(work_of<AllocationWork>(node))->params);
}

Status hipGraphAddMemFreeNode(Call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                              size_t dependencyCount, void* pointer) {
  return add_free(TRY(NewNode::at(node, graph, dependencies, dependencyCount)), pointer);
}

Status hipGraphMemFreeNodeGetParams(Call, hipGraphNode_t node, void* pointer) {
  return give(static_cast<void**>(pointer), TRY(work_of<FreeWork>(node))->block()->address());
}

Status hipGraphConditionalHandleCreate(Call call, hipGraphConditionalHandle* handle, hipGraph_t graph,
                                       unsigned int defaultValue, unsigned int flags) {
  TRY(require(handle));
  TRY(check_flags(flags, hipGraphCondAssignDefault));
  const Ref<Graph> owner = TRY(graph_of(graph));
  const Ref<Condition> condition =
      TRY(Condition::create(call.device(), defaultValue, flags & hipGraphCondAssignDefault));
  owner->add_condition(condition);
  return give(handle, condition->handle());
}

}  // namespace coxa::api
