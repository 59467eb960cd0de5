// Executable graphs: making, launching and updating them.
#include "api/graph_nodes.h"

namespace coxa::api {
namespace {

using graph::Executable;

// The last has no effect, since priority belongs to a queue and not to a packet.
constexpr uint64_t kFlags =
    hipGraphInstantiateFlagAutoFreeOnLaunch | hipGraphInstantiateFlagUpload | hipGraphInstantiateFlagUseNodePriority;

Status instantiate(hipGraphExec_t* exec, hipGraph_t graph, uint64_t flags, hipGraphNode_t& culprit) {
  TRY(require(exec));
  const Ref<graph::Graph> source = TRY(graph_of(graph));
  TRY(check_flags(flags, kFlags | hipGraphInstantiateFlagDeviceLaunch));
  if (flags & hipGraphInstantiateFlagDeviceLaunch) return fail(hipErrorNotSupported, "kernels cannot launch graphs");
  const Ref<Executable> made = TRY(Executable::create(*source, flags, culprit));
  if (flags & hipGraphInstantiateFlagUpload) (void)made->upload();  // a launch tries again, and reports the failure
  return give(exec, Handles<Executable>::insert(made));
}

hipGraphInstantiateResult result_of(const Status& status, hipGraphNode_t culprit) {
  if (status.ok()) return hipGraphInstantiateSuccess;
  if (status.code() == hipErrorNotSupported) return hipGraphInstantiateNodeOperationNotSupported;
  return culprit ? hipGraphInstantiateInvalidStructure : hipGraphInstantiateError;
}

// The executable, once the node is known to be live.
Result<Ref<Executable>> executable_with(hipGraphExec_t exec, hipGraphNode_t node) {
  TRY(TRY(graph_holding(node))->work(node));
  return executable_of(exec);
}

}  // namespace

Status hipGraphInstantiate(Call, hipGraphExec_t* exec, hipGraph_t graph, hipGraphNode_t* errorNode, char* log,
                           size_t logCapacity) {
  hipGraphNode_t culprit = nullptr;
  Status status = instantiate(exec, graph, 0, culprit);
  if (status.ok()) return status;
  if (errorNode) *errorNode = culprit;
  if (log && logCapacity > 0) log[status.message().copy(log, logCapacity - 1)] = '\0';
  return status;
}

Status hipGraphInstantiateWithFlags(Call, hipGraphExec_t* exec, hipGraph_t graph, unsigned long long flags) {
  if (flags & hipGraphInstantiateFlagUpload)
    return invalid("an upload needs hipGraphInstantiateWithParams, for its stream");
  hipGraphNode_t culprit = nullptr;
  return instantiate(exec, graph, flags, culprit);
}

Status hipGraphInstantiateWithParams(Call call, hipGraphExec_t* exec, hipGraph_t graph,
                                     hipGraphInstantiateParams* params) {
  TRY(require(params));
  params->errNode_out = nullptr;
  params->result_out = hipGraphInstantiateError;
  TRY(require(exec));
  TRY(graph_of(graph));
  if (params->flags & hipGraphInstantiateFlagUpload && !call.stream(params->uploadStream).ok())
    return invalid("uploadStream is not a live stream");
  Status status = instantiate(exec, graph, params->flags, params->errNode_out);
  params->result_out = result_of(status, params->errNode_out);
  return status;
}

Status hipGraphExecGetFlags(Call, hipGraphExec_t exec, unsigned long long* flags) {
  return give(flags, TRY(executable_of(exec))->flags);
}

Status hipGraphExecGetId(Call, hipGraphExec_t exec, unsigned int* id) { return give(id, TRY(executable_of(exec))->id); }

Status hipGraphExecDestroy(Call, hipGraphExec_t exec) {
  const Ref<Executable> doomed = Handles<Executable>::erase(exec);
  if (!doomed) return invalid("this is not a live executable graph");
  doomed->close();
  return {};
}

Status hipGraphUpload(Call call, hipGraphExec_t exec, hipStream_t stream) {
  const Ref<Executable> executable = TRY(executable_of(exec));
  if (const Ref<Stream> target = TRY(call.stream(stream)); !target->recorder()) TRY(target->pass_gate());
  return executable->upload();
}

Status hipGraphLaunch(Call call, hipGraphExec_t exec, hipStream_t stream) {
  const Ref<Executable> executable = TRY(executable_of(exec));
  const Ref<Stream> target = TRY(call.stream(stream));
  const Serialization waits = target->recorder() ? Serialization() : settings().kernels;
  return target->serialized(waits, [&] { return executable->launch(*target); });
}

Status hipGraphExecUpdate(Call, hipGraphExec_t exec, hipGraph_t graph, hipGraphNode_t* errorNode,
                          hipGraphExecUpdateResult* result) {
  TRY(require(errorNode, result));
  *errorNode = nullptr;
  *result = hipGraphExecUpdateError;
  const graph::Mismatch mismatch = TRY(executable_of(exec))->update(*TRY(graph_of(graph))).value_or(graph::Mismatch());
  *errorNode = mismatch.node;
  *result = mismatch.reason;
  if (mismatch.reason == hipGraphExecUpdateSuccess) return {};
  return fail(hipErrorGraphExecUpdateFailure, "the graph differs from the executable in more than its parameters");
}

Status hipGraphExecChildGraphNodeSetParams(Call, hipGraphExec_t exec, hipGraphNode_t node, hipGraph_t child) {
  return TRY(executable_with(exec, node))->set_child(node, *TRY(graph_of(child)));
}

Status hipGraphNodeSetEnabled(Call, hipGraphExec_t exec, hipGraphNode_t node, unsigned int enabled) {
  return TRY(executable_with(exec, node))->set_enabled(node, enabled != 0);
}

Status hipGraphNodeGetEnabled(Call, hipGraphExec_t exec, hipGraphNode_t node, unsigned int* enabled) {
  return give(enabled, TRY(TRY(executable_with(exec, node))->is_enabled(node)));
}

}  // namespace coxa::api
