// From the many ways that a program describes a copy or a fill to one checked value, and back.
#pragma once

#include "stream/transfer.h"

namespace coxa::api {

// Each checks the direction, the pitches, and the bounds of any allocation or array. An empty box is no error.
Result<Copy> make_copy(void* to, const void* from, size_t size, hipMemcpyKind kind);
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

}  // namespace coxa::api
