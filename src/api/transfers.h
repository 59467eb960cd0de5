// From the many ways that a program describes a copy or a fill to one checked value, and back.
#pragma once

#include "api/call.h"
#include "memory/array.h"
#include "stream/transfer.h"

namespace coxa::api {

// Each checks the direction, the pitches, and the bounds of any allocation or array. An empty box is no error.
Result<Copy> make_copy(void* to, const void* from, size_t size, hipMemcpyKind kind);
// In two dimensions.
Result<Copy> make_copy(const Place& to, const Place& from, Box box, hipMemcpyKind kind);
Result<Copy> make_copy(const hipMemcpy3DParms& params);
Result<Copy> make_copy(const HIP_MEMCPY3D& params);
Result<Copy> make_copy(const hip_Memcpy2D& params);
// The same checks, for a value put together by the caller.
Result<Copy> checked(const Copy& copy);
Result<Copy> make_copy_to_symbol(const Device& device, const void* symbol, const void* from, size_t size, size_t offset,
                                 hipMemcpyKind kind);
Result<Copy> make_copy_from_symbol(const Device& device, void* to, const void* symbol, size_t size, size_t offset,
                                   hipMemcpyKind kind);

Result<Fill> make_fill(const hipMemsetParams& params);
Result<Fill> checked(const Fill& fill);

hipMemcpy3DParms to_3d_params(const Copy& copy);
HIP_MEMCPY3D to_driver_params(const Copy& copy);
// Of a fill with several slices, it describes the first.
hipMemsetParams to_memset_params(const Fill& fill);

Result<Ref<Array>> array_of(hipArray_const_t handle, hipError_t otherwise = hipErrorInvalidValue);
// `origin.x` is in bytes.
Place place_in(const Array& array, hipPos origin);

// Whether the memory can be seen other than by that device's later work, so that a blocking call must really wait.
bool must_wait_for(const Place& place, int ordered_device);
// How a call that names no stream ends: it waits, unless all the memory is the device's own.
Status run_now(Call call, const Result<Copy>& copy);
Status run_now(Call call, const Result<Fill>& fill);
// How a call that names a stream ends.
Status run_on(Call call, hipStream_t stream, const Result<Copy>& copy);
Status run_on(Call call, hipStream_t stream, const Result<Fill>& fill);

}  // namespace coxa::api
