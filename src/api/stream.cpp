// Streams: making them, asking about them, waiting for them, and their host functions.
#include <algorithm>

#include "api/resources.h"
#include "base/quirks.h"
#include "hsa/fault.h"
#include "stream/pooled_memory.h"
#include "stream/state.h"

namespace coxa::api {
namespace {

constexpr int kHighestPriority = -1, kLowestPriority = 1;

Status create_stream(ExecutionContext& context, hipStream_t* handle, unsigned flags, hsa::QueueOptions options) {
  TRY(require(handle));
  TRY(check_flags(flags, hipStreamNonBlocking));
  options.priority = std::clamp(options.priority, kHighestPriority, kLowestPriority);
  const Stream::Kind kind = flags ? Stream::Kind::non_blocking : Stream::Kind::blocking;
  return give(handle, TRY(context.create_stream(kind, std::move(options)))->handle);
}

ExecutionContext& primary_context(Call call) { return *call.device().state<StreamState>().primary_context; }

Status unknown_attribute(hipLaunchAttributeID attribute) {
  return invalid("attribute {} does not apply to a stream", static_cast<int>(attribute));
}

}  // namespace

Status hipStreamCreateWithFlags(Call call, hipStream_t* stream, unsigned int flags) {
  return create_stream(primary_context(call), stream, flags, {});
}

Status hipStreamCreateWithPriority(Call call, hipStream_t* stream, unsigned int flags, int priority) {
  return create_stream(primary_context(call), stream, flags, {.priority = priority});
}

Status hipExecutionCtxStreamCreate(Call, hipStream_t* stream, hipExecutionCtx_t context, unsigned int flags,
                                   int priority) {
  return create_stream(*TRY(context_of(context)), stream, flags, {.priority = priority});
}

Status hipExtStreamCreateWithCUMask(Call call, hipStream_t* stream, uint32_t maskWords, const uint32_t* mask) {
  TRY(require(mask));
  if (maskWords == 0) return invalid("the mask is empty");
  const UnitSet units = UnitSet::of(call.device(), {mask, maskWords});
  return create_stream(primary_context(call), stream, hipStreamDefault, {.cu_mask = units.mask(call.device())});
}

Status hipDeviceGetStreamPriorityRange(Call, int* least, int* greatest) {
  if (least) *least = kLowestPriority;
  if (greatest) *greatest = kHighestPriority;
  return {};
}

Status hipStreamDestroy(Call, hipStream_t stream) {
  if (!stream || stream == hipStreamLegacy || stream == hipStreamPerThread) {
    return fail(hipErrorInvalidHandle, "a default stream cannot be destroyed");
  }
  const Ref<Stream> destroyed = Handles<Stream>::erase(stream);
  if (!destroyed) return fail(quirk::kDeadStream, "this is not a live stream");
  destroyed->close();
  return {};
}

Status hipStreamGetFlags(Call call, hipStream_t stream, unsigned int* flags) {
  if (quirk::kNullStreamHasNoFlags && !stream && !call.per_thread_default)
    return invalid("the null stream has no flags");
  return give(flags, TRY(call.any_stream(stream))->kind() == Stream::Kind::non_blocking ? hipStreamNonBlocking
                                                                                        : hipStreamDefault);
}

Status hipStreamGetPriority(Call call, hipStream_t stream, int* priority) {
  return give(priority, TRY(call.any_stream(stream))->timeline().options().priority);
}

Status hipStreamGetDevice(Call call, hipStream_t stream, hipDevice_t* device) {
  return give(device, TRY(call.any_stream(stream))->device().index);
}

Status hipStreamGetId(Call call, hipStream_t stream, unsigned long long* id) {
  return give(id, TRY(call.any_stream(stream))->timeline().id());
}

Status hipExtStreamGetCUMask(Call call, hipStream_t stream, uint32_t maskWords, uint32_t* mask) {
  TRY(require(mask));
  const Ref<Stream> asked = TRY(call.any_stream(stream));
  const std::vector<uint32_t> units =
      UnitSet::of(asked->device(), asked->timeline().options().cu_mask).mask(asked->device());
  if (maskWords < units.size()) return invalid("the mask needs {} words", units.size());
  std::fill(std::ranges::copy(units, mask).out, mask + maskWords, 0);
  return {};
}

Status hipStreamGetAttribute(Call call, hipStream_t stream, hipLaunchAttributeID attribute,
                             hipLaunchAttributeValue* value) {
  TRY(require(value));
  const Ref<Stream> asked = TRY(call.stream_for_attributes(stream));
  if (attribute == hipLaunchAttributePriority) return give(&value->priority, asked->timeline().options().priority);
  if (attribute != hipLaunchAttributeSynchronizationPolicy) return unknown_attribute(attribute);
  return give(&value->syncPolicy, hipSyncPolicyAuto + static_cast<int>(asked->waiting.load()));
}

Status hipStreamSetAttribute(Call call, hipStream_t stream, hipLaunchAttributeID attribute,
                             const hipLaunchAttributeValue* value) {
  TRY(require(value));
  const Ref<Stream> changed = TRY(call.stream_for_attributes(stream));
  TRY(changed->pass_gate());
  if (attribute != hipLaunchAttributeSynchronizationPolicy) return unknown_attribute(attribute);
  if (value->syncPolicy < hipSyncPolicyAuto || value->syncPolicy > hipSyncPolicyBlockingSync) {
    return invalid("unknown synchronization policy");
  }
  static_assert(hsa::Waiting(hipSyncPolicyBlockingSync - hipSyncPolicyAuto) == hsa::Waiting::sleep);
  changed->waiting = hsa::Waiting(value->syncPolicy - hipSyncPolicyAuto);
  return {};
}

Status hipStreamCopyAttributes(Call call, hipStream_t dst, hipStream_t src) {
  TRY(call.stream_for_attributes(dst))->waiting = TRY(call.stream_for_attributes(src))->waiting.load();
  return {};
}

Status hipStreamQuery(Call call, hipStream_t stream) {
  const Ref<Stream> asked = TRY(call.stream(stream));
  TRY(asked->pass_gate());
  return TRY(asked->query()) ? hipSuccess : hipErrorNotReady;
}

Status hipStreamSynchronize(Call call, hipStream_t stream) {
  const Ref<Stream> awaited = TRY(call.stream(stream));
  TRY(awaited->pass_gate());
  return shrinking_pools(awaited->synchronize());
}

Status hipLaunchHostFunc(Call call, hipStream_t stream, hipHostFn_t function, void* userData) {
  TRY(require(function));
  return TRY(call.stream(stream))->submit(HostCall{function, userData});
}

Status hipStreamAddCallback(Call call, hipStream_t stream, hipStreamCallback_t callback, void* userData,
                            unsigned int flags) {
  TRY(require(callback));
  TRY(check_flags(flags, 0));
  const Ref<Stream> target = TRY(call.stream(stream));
  const auto run = [=](const Status& health) { callback(stream, static_cast<hipError_t>(health.code()), userData); };
  return target->as_work([&] { return target->call_program(run); });
}

}  // namespace coxa::api
