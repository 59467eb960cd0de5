// Functions of the device library OCKL that these headers call, or that programs expect them to declare.
#pragma once

#include <hip/device/base.h>

#define __COXA_CONST __device__ __attribute__((const))

extern "C" {

__COXA_CONST size_t __ockl_get_local_id(unsigned dimension);
__COXA_CONST size_t __ockl_get_group_id(unsigned dimension);
__COXA_CONST size_t __ockl_get_local_size(unsigned dimension);
__COXA_CONST size_t __ockl_get_num_groups(unsigned dimension);
__COXA_CONST unsigned __ockl_lane_u32();
__device__ unsigned __ockl_activelane_u32();

__COXA_CONST int __ockl_mul24_i32(int, int);
__COXA_CONST unsigned __ockl_mul24_u32(unsigned, unsigned);
__COXA_CONST int __ockl_mul_hi_i32(int, int);
__COXA_CONST unsigned __ockl_mul_hi_u32(unsigned, unsigned);

__device__ bool __ockl_wfany_i32(int);
__device__ bool __ockl_wfall_i32(int);
__device__ int __ockl_wgred_add_i32(int);
__device__ int __ockl_wgred_and_i32(int);
__device__ int __ockl_wgred_or_i32(int);

__COXA_CONST int __ockl_grid_is_valid();
__COXA_CONST unsigned __ockl_multi_grid_num_grids();
__COXA_CONST unsigned __ockl_multi_grid_grid_rank();
__COXA_CONST unsigned __ockl_multi_grid_size();
__COXA_CONST unsigned __ockl_multi_grid_thread_rank();
__device__ void __ockl_grid_sync();
__device__ void __ockl_multi_grid_sync();

__device__ ulong __ockl_fprintf_stderr_begin();
__device__ ulong __ockl_fprintf_append_string_n(ulong message, const char* text, ulong size, unsigned is_last);
__device__ ulong __ockl_fprintf_append_args(ulong message, unsigned count, ulong, ulong, ulong, ulong, ulong, ulong,
                                            ulong, unsigned is_last);

}  // extern "C"

// AMD's headers do not declare these, so programs do, each with its own spelling of the types.
#define __COXA_UNDECLARED(Result, name, parameter, argument) \
  __device__ Result __coxa##name(parameter) __asm__(#name);  \
  __COXA_YIELDS __COXA_DEVICE Result name(parameter) { return __coxa##name(argument); }
__COXA_UNDECLARED(size_t, __ockl_get_global_id, unsigned dimension, dimension)
__COXA_UNDECLARED(ullong, __ockl_steadyctr_u64, , )
__COXA_UNDECLARED(unsigned, __ockl_clz_u32, unsigned bits, bits)
__COXA_UNDECLARED(ulong, __ockl_clz_u64, ulong bits, bits)

#undef __COXA_UNDECLARED
#undef __COXA_CONST
