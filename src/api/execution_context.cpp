// Execution contexts. Their streams are made in stream.cpp.
#include "api/resources.h"
#include "graph/capture_gate.h"
#include "stream/pooled_memory.h"
#include "stream/state.h"

namespace coxa::api {

Status hipGreenCtxCreate(Call, hipExecutionCtx_t* context, hipDevResourceDesc_t desc, int device, unsigned int flags) {
  TRY(require(context));
  TRY(check_flags(flags, 0));
  const Ref<ResourceDescriptor> share = TRY(resolve<ResourceDescriptor>(desc, "descriptor", hipErrorInvalidValue));
  if (TRY(device_at(device)) != &share->device)
    return fail(hipErrorInvalidDevice, "the resources belong to device {}", share->device.index);
  return give(context, Handles<ExecutionContext>::insert(
                           make_ref<ExecutionContext>(share->device, share->units, ExecutionContext::Kind::green)));
}

Status hipDeviceGetExecutionCtx(Call, hipExecutionCtx_t* context, int device) {
  return give(context, TRY(device_at(device))->state<StreamState>().primary_context_handle);
}

Status hipExecutionCtxDestroy(Call, hipExecutionCtx_t context) {
  const Ref<ExecutionContext> doomed = TRY(context_of(context));
  if (doomed->is_primary) return invalid("a device's primary context cannot be destroyed");
  if (Handles<ExecutionContext>::erase(context)) doomed->close();
  return {};
}

Status hipExecutionCtxGetDevResource(Call, hipExecutionCtx_t context, hipDevResource* resource,
                                     hipDevResourceType type) {
  const Ref<ExecutionContext> asked = TRY(context_of(context));
  return give_resource(resource, type, asked->device, asked->units);
}

Status hipExecutionCtxGetDevice(Call, int* device, hipExecutionCtx_t context) {
  return give(device, TRY(context_of(context))->device.index);
}

Status hipExecutionCtxGetId(Call, hipExecutionCtx_t context, unsigned long long* id) {
  return give(id, TRY(context_of(context))->id);
}

Status hipExecutionCtxRecordEvent(Call, hipExecutionCtx_t context, hipEvent_t event) {
  const Ref<ExecutionContext> covered = TRY(context_of(context));
  const Ref<Event> recorded = TRY(event_of(event));
  if (&recorded->device != &covered->device) return fail(hipErrorInvalidHandle, "the event belongs to another device");
  return covered->record(*recorded);
}

Status hipExecutionCtxWaitEvent(Call, hipExecutionCtx_t context, hipEvent_t event) {
  const Ref<ExecutionContext> waiter = TRY(context_of(context));
  const Ref<Event> awaited = TRY(event_of(event));
  TRY(graph::check_may_wait(*awaited, hipStreamCaptureModeRelaxed));
  return waiter->wait_for(*awaited);
}

Status hipExecutionCtxSynchronize(Call, hipExecutionCtx_t context) {
  return shrinking_pools(TRY(context_of(context))->synchronize());
}

}  // namespace coxa::api
