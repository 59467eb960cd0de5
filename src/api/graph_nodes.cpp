// Nodes in general, and every kind but kernels, copies and fills.
#include "api/graph_nodes.h"

#include "api/allocation.h"
#include "api/context.h"
#include "api/memory_word.h"

namespace coxa::api {
namespace {

using namespace graph;

Status check_type(const Work& work, hipGraphNodeType type) {
  return work.type == type ? Status() : fail(hipErrorInvalidValue, "the node is of another type");
}

WorkResult host_work(const hipHostNodeParams* params) {
  TRY(require(params));
  TRY(require(params->fn));
  return make_ref<HostWork>(HostCall{params->fn, params->userData});
}

template <class EventWork>
WorkResult event_work(hipEvent_t event) {
  return make_ref<EventWork>(TRY(resolve<Event>(event, "event", hipErrorInvalidValue)));
}

WorkResult child_work(const Graph& parent, hipGraph_t child) { return ChildWork::make(parent, *TRY(graph_of(child))); }

WorkResult batch_work(const hipBatchMemOpNodeParams* params) {
  TRY(require(params));
  const Device& device = TRY(resolve<Context>(params->ctx, "context", hipErrorInvalidValue))->device;
  std::vector words = TRY(memory_words(params->paramArray, params->count, params->flags));
  return WordsWork::make(device, std::move(words),
                         {params->ctx, {params->paramArray, params->paramArray + params->count}});
}

// What a program would have given for a word that it had captured.
WordsWork::Given describe_captured(const Device& device, const MemoryWord& word) {
  using Action = MemoryWord::Action;
  hipStreamBatchMemOpParams operation = {};
  if (word.action < Action::write) {
    operation.waitValue.operation = word.bytes == 4 ? hipStreamMemOpWaitValue32 : hipStreamMemOpWaitValue64;
    operation.waitValue.address = word.address;
    operation.waitValue.value64 = word.value;
    operation.waitValue.flags = static_cast<unsigned>(word.action);
  } else {
    operation.writeValue.operation = word.bytes == 4 ? hipStreamMemOpWriteValue32 : hipStreamMemOpWriteValue64;
    operation.writeValue.address = word.address;
    operation.writeValue.value64 = word.value;
    if (word.action == Action::add) operation.writeValue.flags = hipExtStreamWriteValueIncrement;
    if (word.action == Action::subtract) operation.writeValue.flags = hipExtStreamWriteValueDecrement;
  }
  return {per_device<DeviceSettings>(device).primary, {operation}};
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
      return copy_work(call, &params.memcpy.copyParams);
    case hipGraphNodeTypeMemset:
      return fill_work(call, &params.memset);
    case hipGraphNodeTypeHost:
      return host_work(&params.host);
    case hipGraphNodeTypeGraph:
      return child_work(graph, params.graph.graph);
    case hipGraphNodeTypeEmpty:
      return Work::empty();
    case hipGraphNodeTypeWaitEvent:
      return event_work<WaitWork>(params.eventWait.event);
    case hipGraphNodeTypeEventRecord:
      return event_work<RecordWork>(params.eventRecord.event);
    case hipGraphNodeTypeExtSemaphoreSignal:
    case hipGraphNodeTypeExtSemaphoreWait:
      return fail(hipErrorNotSupported, "Coxa has no external semaphores");
    case hipGraphNodeTypeMemAlloc:
    case hipGraphNodeTypeMemFree:
    case hipGraphNodeTypeConditional:
      return fail(hipErrorNotSupported, "the parameters of a memory or conditional node are fixed");
    default:
      return fail(hipErrorInvalidValue, "hipGraphNodeParams cannot describe a node of type {}",
                  std::bit_cast<int>(params.type));
  }
}

}  // namespace

Result<Ref<Graph>> graph_holding(hipGraphNode_t node) {
  if (Ref<Graph> graph = Graph::of(node)) return graph;
  return fail(hipErrorInvalidValue, "{} is not a live graph node", static_cast<void*>(node));
}

Result<AllocationRequest> allocation_request(const hipMemAllocNodeParams& params) {
  const auto device_of = [](hipMemLocation location) { return device_at(location, hipErrorInvalidValue); };
  AllocationRequest request = {.device = TRY(device_of(params.poolProps.location)), .params = params};
  if (params.poolProps.allocType != hipMemAllocationTypePinned || params.bytesize == 0) {
    return fail(hipErrorInvalidValue, "an allocation node takes one byte or more of pinned memory");
  }
  if (params.poolProps.handleTypes != hipMemHandleTypeNone)
    return fail(hipErrorNotSupported, "graph memory cannot be exported");
  if (params.accessDescCount > hsa::devices().size())
    return fail(hipErrorInvalidValue, "there are more descriptors than devices");
  if (params.accessDescCount > 0) TRY(require(params.accessDescs));
  request.readers = request.writers = only(*request.device);
  for (const hipMemAccessDesc& access : std::span(params.accessDescs, params.accessDescCount)) {
    const DeviceSet device = only(*TRY(device_of(access.location)));
    TRY(check_access_flags(access.flags));
    if (access.flags != hipMemAccessFlagsProtNone) request.readers |= device;
    if (access.flags == hipMemAccessFlagsProtReadWrite) request.writers |= device;
  }
  return request;
}

Result<NodeTarget> NodeTarget::at(hipGraphNode_t node, hipGraphNodeType type) {
  NodeTarget target = {.node = node, .graph = TRY(graph_holding(node))};
  target.work = TRY(target.graph->work(node));
  TRY(check_type(*target.work, type));
  return target;
}

Result<NodeTarget> NodeTarget::at(hipGraphExec_t exec, hipGraphNode_t node, hipGraphNodeType type) {
  NodeTarget target = TRY(at(node, type));
  target.executable = TRY(executable_of(exec));
  target.work = TRY(target.executable->work(node));
  return target;
}

Status NodeTarget::set(WorkResult replacement) const {
  Ref<const Work> fresh = TRY(std::move(replacement));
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

Status hipGraphAddEmptyNode(Call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                            size_t dependencyCount) {
  return TRY(NewNode::at(node, graph, dependencies, dependencyCount)).add(Work::empty());
}

Status hipGraphAddHostNode(Call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                           size_t dependencyCount, const hipHostNodeParams* params) {
  return TRY(NewNode::at(node, graph, dependencies, dependencyCount)).add(host_work(params));
}

Status hipGraphHostNodeGetParams(Call, hipGraphNode_t node, hipHostNodeParams* params) {
  const HostCall host = TRY(work_of<HostWork>(node))->call;
  return give(params, hipHostNodeParams{host.function, host.data});
}

Status hipGraphHostNodeSetParams(Call, hipGraphNode_t node, const hipHostNodeParams* params) {
  return TRY(NodeTarget::at(node, HostWork::kType)).set(host_work(params));
}

Status hipGraphExecHostNodeSetParams(Call, hipGraphExec_t exec, hipGraphNode_t node, const hipHostNodeParams* params) {
  return TRY(NodeTarget::at(exec, node, HostWork::kType)).set(host_work(params));
}

Status hipGraphAddChildGraphNode(Call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                                 size_t dependencyCount, hipGraph_t child) {
  const NewNode added = TRY(NewNode::at(node, graph, dependencies, dependencyCount));
  return added.add(child_work(*added.graph, child));
}

Status hipGraphChildGraphNodeGetGraph(Call, hipGraphNode_t node, hipGraph_t* child) {
  return give(child, TRY(work_of<ChildWork>(node))->bodies.front()->handle());
}

Status hipGraphAddEventRecordNode(Call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                                  size_t dependencyCount, hipEvent_t event) {
  return TRY(NewNode::at(node, graph, dependencies, dependencyCount)).add(event_work<RecordWork>(event));
}

Status hipGraphEventRecordNodeGetEvent(Call, hipGraphNode_t node, hipEvent_t* event) {
  return give(event, TRY(work_of<RecordWork>(node))->event->handle);
}

Status hipGraphEventRecordNodeSetEvent(Call, hipGraphNode_t node, hipEvent_t event) {
  return TRY(NodeTarget::at(node, RecordWork::kType)).set(event_work<RecordWork>(event));
}

Status hipGraphExecEventRecordNodeSetEvent(Call, hipGraphExec_t exec, hipGraphNode_t node, hipEvent_t event) {
  return TRY(NodeTarget::at(exec, node, RecordWork::kType)).set(event_work<RecordWork>(event));
}

Status hipGraphAddEventWaitNode(Call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                                size_t dependencyCount, hipEvent_t event) {
  return TRY(NewNode::at(node, graph, dependencies, dependencyCount)).add(event_work<WaitWork>(event));
}

Status hipGraphEventWaitNodeGetEvent(Call, hipGraphNode_t node, hipEvent_t* event) {
  return give(event, TRY(work_of<WaitWork>(node))->event->handle);
}

Status hipGraphEventWaitNodeSetEvent(Call, hipGraphNode_t node, hipEvent_t event) {
  return TRY(NodeTarget::at(node, WaitWork::kType)).set(event_work<WaitWork>(event));
}

Status hipGraphExecEventWaitNodeSetEvent(Call, hipGraphExec_t exec, hipGraphNode_t node, hipEvent_t event) {
  return TRY(NodeTarget::at(exec, node, WaitWork::kType)).set(event_work<WaitWork>(event));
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

Status hipDrvGraphAddMemFreeNode(Call call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                                 size_t dependencyCount, hipDeviceptr_t pointer) {
  return hipGraphAddMemFreeNode(call, node, graph, dependencies, dependencyCount, pointer);
}

Status hipGraphMemFreeNodeGetParams(Call, hipGraphNode_t node, void* pointer) {
  return give(static_cast<void**>(pointer), TRY(work_of<FreeWork>(node))->block()->address());
}

Status hipGraphAddBatchMemOpNode(Call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                                 size_t dependencyCount, const hipBatchMemOpNodeParams* params) {
  return TRY(NewNode::at(node, graph, dependencies, dependencyCount)).add(batch_work(params));
}

Status hipGraphBatchMemOpNodeGetParams(Call, hipGraphNode_t node, hipBatchMemOpNodeParams* params) {
  TRY(require(params));
  const NodeTarget target = TRY(NodeTarget::at(node, WordsWork::kType));
  const WordsWork& work = *target.work->as<WordsWork>();
  const auto [context, operations] =
      work.given.context ? work.given : describe_captured(*work.device, work.words.front());
  auto* lent = reinterpret_cast<hipStreamBatchMemOpParams*>(
      target.graph->getter_space(node, std::span(operations).size_bytes()));
  std::ranges::copy(operations, lent);
  *params = {.ctx = context, .count = static_cast<unsigned>(operations.size()), .paramArray = lent};
  return {};
}

Status hipGraphBatchMemOpNodeSetParams(Call, hipGraphNode_t node, hipBatchMemOpNodeParams* params) {
  return TRY(NodeTarget::at(node, WordsWork::kType)).set(batch_work(params));
}

Status hipGraphExecBatchMemOpNodeSetParams(Call, hipGraphExec_t exec, hipGraphNode_t node,
                                           const hipBatchMemOpNodeParams* params) {
  return TRY(NodeTarget::at(exec, node, WordsWork::kType)).set(batch_work(params));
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
