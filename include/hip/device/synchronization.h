// Fences, block barriers and clocks.
#pragma once

#include <hip/device/warp.h>

__COXA_DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__COXA_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__COXA_DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

__COXA_DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// The same, for the kinds of memory that OpenCL's flags name.
typedef unsigned __cl_mem_fence_flags;
#define __CLK_LOCAL_MEM_FENCE 0x01
#define __CLK_GLOBAL_MEM_FENCE 0x02
__COXA_DEVICE void __work_group_barrier(__cl_mem_fence_flags flags) {
  flags ? __syncthreads() : __builtin_amdgcn_s_barrier();
}
__COXA_DEVICE void __barrier(int flags) { __work_group_barrier(flags); }
__COXA_DEVICE void __named_sync() { __builtin_amdgcn_s_barrier(); }

// Built on ballots, because the device library's block reduction does not compile at -O0 for every target. Each wave
// clears the total, since any of them may have exited.
__COXA_DEVICE int __syncthreads_count(int predicate) {
  __shared__ int total;
  const int in_wave = __builtin_popcountll(__ballot(predicate));
  const bool leads_wave = __lanemask_lt() == 0;
  if (leads_wave) __hip_atomic_store(&total, 0, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  __syncthreads();
  if (leads_wave) __hip_atomic_fetch_add(&total, in_wave, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  __syncthreads();
  const int count = total;
  __syncthreads();
  return count;
}
__COXA_DEVICE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__COXA_DEVICE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

// Shader cycles.
__COXA_DEVICE long long clock64() { return static_cast<long long>(__builtin_readcyclecounter()); }
__COXA_DEVICE long long clock() { return clock64(); }
__COXA_DEVICE long long __clock64() { return clock64(); }
__COXA_DEVICE long long __clock() { return clock64(); }
// Ticks at the constant rate that hipDeviceAttributeWallClockRate gives.
__COXA_DEVICE long long wall_clock64() { return static_cast<long long>(__ockl_steadyctr_u64<>()); }

// Sets the condition of a graph's conditional node. A handle is the address of the word that the runtime reads.
__COXA_YIELDS __COXA_DEVICE void hipGraphSetConditional(ullong handle, unsigned value) {
  __hip_atomic_store(reinterpret_cast<unsigned*>(handle), value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
}
