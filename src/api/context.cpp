#include "api/context.h"

namespace coxa::api {
namespace {

Result<Ref<Context>> context_of(hipCtx_t handle) { return resolve<Context>(handle, "context", hipErrorInvalidContext); }

// Makes the top of the stack decide the current device again.
void follow_stack(Thread& thread) {
  if (thread.contexts.empty()) return;
  if (const Ref<Context> top = Handles<Context>::find(thread.contexts.back())) {
    thread.device = top->device.index;
    thread.device_chosen = true;
  }
}

}  // namespace

hipCtx_t current_context(Call call) {
  const std::vector<hipCtx_t>& stack = call.thread.contexts;
  const Ref<Context> top = stack.empty() ? nullptr : Handles<Context>::find(stack.back());
  return top && &top->device == &call.device() ? stack.back() : state_of(call.device()).primary;
}

Status hipCtxCreate(Call call, hipCtx_t* context, unsigned int flags, hipDevice_t device) {
  TRY(require(context));
  const Device& on = *TRY(device_at(device));
  TRY(set_device_flags(on, flags));
  *context = Handles<Context>::insert(make_ref<Context>(on, flags));
  return hipCtxPushCurrent(call, *context);
}

Status hipCtxDestroy(Call call, hipCtx_t context) {
  TRY(require(context));
  if (context != state_of(TRY(context_of(context))->device).primary) Handles<Context>::erase(context);
  if (std::erase(call.thread.contexts, context) != 0) follow_stack(call.thread);
  return {};
}

Status hipCtxPushCurrent(Call call, hipCtx_t context) {
  TRY(context_of(context));
  call.thread.contexts.push_back(context);
  follow_stack(call.thread);
  return {};
}

Status hipCtxPopCurrent(Call call, hipCtx_t* context) {
  std::vector<hipCtx_t>& stack = call.thread.contexts;
  if (stack.empty()) return fail(hipErrorInvalidContext, "this thread has pushed no context");
  if (context) *context = stack.back();
  stack.pop_back();
  follow_stack(call.thread);
  return {};
}

Status hipCtxSetCurrent(Call call, hipCtx_t context) {
  if (context) TRY(context_of(context));
  if (!call.thread.contexts.empty()) TRY(hipCtxPopCurrent(call, nullptr));
  return context ? hipCtxPushCurrent(call, context) : Status();
}

Status hipCtxGetCurrent(Call call, hipCtx_t* context) { return give(context, current_context(call)); }
Status hipCtxGetApiVersion(Call, hipCtx_t context, unsigned int* version) {
  if (context) TRY(context_of(context));
  return give(version, HIP_VERSION);
}

Status hipCtxEnablePeerAccess(Call call, hipCtx_t peer, unsigned int flags) {
  return hipDeviceEnablePeerAccess(call, TRY(context_of(peer))->device.index, flags);
}

Status hipCtxDisablePeerAccess(Call call, hipCtx_t peer) {
  return hipDeviceDisablePeerAccess(call, TRY(context_of(peer))->device.index);
}

Status hipDevicePrimaryCtxRetain(Call, hipCtx_t* context, hipDevice_t device) {
  ApiState& settings = state_of(*TRY(device_at(device)));
  TRY(give(context, settings.primary));
  ++settings.primary_users;
  return {};
}

// The runtime itself always uses the primary context, so the last release resets nothing.
Status hipDevicePrimaryCtxRelease(Call, hipDevice_t device) {
  std::atomic<int>& users = state_of(*TRY(device_at(device))).primary_users;
  for (int count = users; count > 0 && !users.compare_exchange_weak(count, count - 1);) {
  }
  return {};
}

Status hipDevicePrimaryCtxReset(Call, hipDevice_t device) { return TRY(device_at(device))->reset(); }

Status hipDevicePrimaryCtxGetState(Call call, hipDevice_t device, unsigned int* flags, int* active) {
  const ApiState& settings = state_of(*TRY(device_at(device)));
  if (flags) *flags = settings.flags;
  if (active) *active = settings.primary_users > 0 || (call.thread.device == device && call.thread.device_chosen);
  return {};
}

Status hipDevicePrimaryCtxSetFlags(Call, hipDevice_t device, unsigned int flags) {
  return set_device_flags(*TRY(device_at(device)), flags);
}

}  // namespace coxa::api
