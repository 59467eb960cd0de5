// The part of the C library that kernels can call. Clang's own headers supply malloc, free and the mathematics.
#pragma once

#include <hip/device/ockl.h>

#ifndef __HIPCC_RTC__
#include <assert.h>
#include <stdio.h>
#include <string.h>
#endif

extern "C" {

// The compiler expands each call in place.
__device__ int printf(const char* format, ...);

__device__ inline __attribute__((noreturn)) void abort() { __builtin_trap(); }

}  // extern "C"

namespace __coxa {

__device__ inline __attribute__((noinline)) ullong append_text(ullong message, const char* text, bool is_last = false) {
  ullong size = 1;
  while (text[size - 1]) ++size;
  return __ockl_fprintf_append_string_n(message, text, size, is_last);
}

}  // namespace __coxa

// What the C library's assert macro calls.
extern "C" __device__ inline __attribute__((noinline, cold)) void __assert_fail(const char* condition, const char* file,
                                                                                unsigned line, const char* function) {
  ullong message = __ockl_fprintf_stderr_begin();
  message = __coxa::append_text(message, "%s:%u: %s: Device-side assertion `%s' failed.\n");
  message = __coxa::append_text(message, file);
  message = __ockl_fprintf_append_args(message, 1, line, 0, 0, 0, 0, 0, 0, false);
  message = __coxa::append_text(message, function);
  __coxa::append_text(message, condition, true);
  __builtin_trap();
}

#ifdef NDEBUG
#define __hip_assert(condition) static_cast<void>(0)
#else
#define __hip_assert(condition) ((condition) ? static_cast<void>(0) : __builtin_trap())
#endif

static __COXA_DEVICE void* memcpy(void* to, const void* from, size_t size) { return __builtin_memcpy(to, from, size); }
static __COXA_DEVICE void* memset(void* to, int byte, size_t size) { return __builtin_memset(to, byte, size); }

// AMD GPUs have no separate path for read-only data.
template <class T>
__COXA_DEVICE T __ldg(const T* address) {
  return *address;
}

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define HIP_DYNAMIC_SHARED_ATTRIBUTE

// The start of the shared memory that the launch asked for.
__COXA_DEVICE void* __get_dynamicgroupbaseptr() {
  extern __shared__ char __coxa_dynamic_shared[];
  return __coxa_dynamic_shared;
}
__COXA_YIELDS __COXA_DEVICE void* __amdgcn_get_dynamicgroupbaseptr() { return __get_dynamicgroupbaseptr(); }
