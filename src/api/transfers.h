// From the many ways that a program describes a copy or a fill to one checked value, and back.
#pragma once

#include "api/call.h"
#include "memory/array.h"
#include "stream/blocking_transfer.h"
#include "stream/transfer.h"

namespace coxa::api {

constexpr size_t kMaxPitch = INT32_MAX;

// Each checks the direction, the pitches, and the bounds of any allocation or array. An empty box is no error.
Result<Copy> make_copy(void* to, const void* from, size_t size, hipMemcpyKind kind);
// In two dimensions.
Result<Copy> make_copy(const Place& to, const Place& from, Box box, hipMemcpyKind kind);
Result<Copy> make_copy(const hipMemcpy3DParms& params);
Result<Copy> make_copy(const HIP_MEMCPY3D& params);
Result<Copy> make_copy(const hip_Memcpy2D& params);
Status check_kind(hipMemcpyKind kind);
Status check_shape(const Place& place, Box box);
// The same checks, for a value put together by the caller.
Result<Copy> checked(const Copy& copy);
Result<Fill> checked(const Fill& fill);
// It must be aligned, and all within an allocation.
Result<MemoryWord> checked(const MemoryWord& word);

hipMemcpy3DParms to_3d_params(const Copy& copy);
HIP_MEMCPY3D to_driver_params(const Copy& copy);

Result<Ref<Array>> array_of(hipArray_const_t handle, hipError_t otherwise = hipErrorInvalidValue);
// `origin.x` is in bytes.
Place place_in(const Array& array, hipPos origin);

// How the entry points end whose verbs describe a copy or a fill: those that name no stream, and those that do.
template <class Transfer>
Status run_now(Call call, const Result<Transfer>& made) {
  return !made.ok() || made->box.empty() ? made.status() : run_blocking(*TRY(call.stream(nullptr)), *made);
}
template <class Transfer>
Status run_on(Call call, hipStream_t stream, const Result<Transfer>& made) {
  const Ref<Stream> target = TRY(call.stream(stream));
  return !made.ok() || made->box.empty() ? made.status() : target->submit(*made);
}

}  // namespace coxa::api
