// What every function in coxa::api starts from: the calling thread, and ways to turn handles into objects.
#pragma once

#include <hip/api/records.h>
#include <hip/hip_gl_interop.h>
#include <hip/hip_runtime_api.h>

#include "api/thread.h"
#include "graph/work.h"
#include "hsa/system.h"
#include "stream/event.h"

namespace coxa::api {

using graph::WorkResult;

struct Call {
  Thread& thread;
  bool per_thread_default;  // it came through a _spt entry point

  const Device& device() const { return hsa::devices()[thread.device]; }
  // The null, legacy and per-thread aliases end here.
  Result<Ref<Stream>> stream(hipStream_t handle) const;
  // For the calls that only ask about a stream, which may have outlived its execution context.
  Result<Ref<Stream>> any_stream(hipStream_t handle) const;
  // The same, with the code that the calls for attributes and resources have for a bad stream.
  Result<Ref<Stream>> stream_for_attributes(hipStream_t handle) const;
  // For the calls that tell a value that never was a stream from a destroyed stream.
  Result<Ref<Stream>> stream_or_invalid(hipStream_t handle) const;
  // From a host stub, a hipKernel_t or a hipFunction_t.
  Result<Ref<Function>> function(const void* kernel, const Device& on) const;
};

Result<const Device*> device_at(int ordinal);

// The live object behind a handle. `what` names its type in the message.
template <class T>
Result<Ref<T>> resolve(const void* handle, const char* what, hipError_t otherwise = hipErrorInvalidHandle) {
  if (Ref<T> object = Handles<T>::find(handle)) [[likely]]
    return object;
  return fail(otherwise, "{} is not a live {}", handle, what);
}

inline Result<Ref<Event>> event_of(hipEvent_t handle) { return resolve<Event>(handle, "event"); }

static_assert(hipErrorInvalidValue == 1, "as invalid() has it");

// hipErrorInvalidValue unless every pointer is set.
template <class... Pointers>
Status require(Pointers... pointers) {
  if (((pointers != nullptr) && ...)) [[likely]]
    return {};
  return invalid("a required pointer is null");
}

// Stores a result through the caller's pointer, which must not be null.
template <class T, class Value>
Status give(T* output, const Value& value) {
  TRY(require(output));
  *output = static_cast<T>(value);
  return {};
}

Status check_flags(uint64_t flags, uint64_t known);
Status not_supported();

// `kernel` is a host stub, a hipKernel_t or a hipFunction_t. The launch is not yet validated, and borrows the
// arguments.
Result<Launch> describe_launch(Call call, const Device& device, const void* kernel, dim3 grid, dim3 block,
                               size_t shared_bytes, void** arguments, void** extra = nullptr);

// Of the attribute hipLaunchAttributeClusterDimension.
Status check_cluster(const hipLaunchAttributeValue& value);

// Checks the arguments of a call that looks a variable up by name. One output may be null.
Status check_variable_query(void** address, size_t* bytes, const char* name);
Status give_variable(void** address, size_t* bytes, const Variable& variable);

}  // namespace coxa::api

#include "api/functions.h"
