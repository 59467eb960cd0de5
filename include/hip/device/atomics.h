// Atomic functions. All are relaxed; the plain names are atomic within the device, and the _system ones also against
// the host and other devices. Each returns the value that it replaced.
#pragma once

#include <hip/device/base.h>

#define __COXA_ATOMIC_AT(scope, name, builtin, T, operand) \
  __COXA_DEVICE T name(T* address, T value) { return builtin(address, operand, __ATOMIC_RELAXED, scope); }
#define __COXA_ATOMIC_WITH(name, builtin, T, operand)                   \
  __COXA_ATOMIC_AT(__HIP_MEMORY_SCOPE_AGENT, name, builtin, T, operand) \
  __COXA_ATOMIC_AT(__HIP_MEMORY_SCOPE_SYSTEM, name##_system, builtin, T, operand)
#define __COXA_ATOMIC(name, builtin, T) __COXA_ATOMIC_WITH(name, builtin, T, value)

#define __COXA_ATOMIC_CAS_AT(scope, name, T)                                                                    \
  __COXA_DEVICE T name(T* address, T expected, T value) {                                                       \
    __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope); \
    return expected;                                                                                            \
  }
#define __COXA_ATOMIC_CAS(T)                                   \
  __COXA_ATOMIC_CAS_AT(__HIP_MEMORY_SCOPE_AGENT, atomicCAS, T) \
  __COXA_ATOMIC_CAS_AT(__HIP_MEMORY_SCOPE_SYSTEM, atomicCAS_system, T)

#define __COXA_ATOMIC_EXTREMES(T)                     \
  __COXA_ATOMIC(atomicMin, __hip_atomic_fetch_min, T) \
  __COXA_ATOMIC(atomicMax, __hip_atomic_fetch_max, T)

// Subtraction adds the negation, because only addition is among the atomics that cross PCIe.
#define __COXA_NUMBER_ATOMICS(T, negation)                           \
  __COXA_ATOMIC(atomicAdd, __hip_atomic_fetch_add, T)                \
  __COXA_ATOMIC_WITH(atomicSub, __hip_atomic_fetch_add, T, negation) \
  __COXA_ATOMIC(atomicExch, __hip_atomic_exchange, T)                \
  __COXA_ATOMIC_EXTREMES(T)                                          \
  __COXA_ATOMIC_CAS(T)

#define __COXA_INTEGER_ATOMICS(T)                        \
  __COXA_NUMBER_ATOMICS(T, static_cast<T>(0ull - value)) \
  __COXA_ATOMIC(atomicAnd, __hip_atomic_fetch_and, T)    \
  __COXA_ATOMIC(atomicOr, __hip_atomic_fetch_or, T)      \
  __COXA_ATOMIC(atomicXor, __hip_atomic_fetch_xor, T)

// The safe forms work on every kind of memory, whatever -munsafe-fp-atomics says.
#define __COXA_FLOATING_ATOMICS(T, Bits)                                                           \
  __COXA_NUMBER_ATOMICS(T, -value)                                                                 \
  __COXA_DEVICE T safeAtomicAdd(T* address, T value) {                                             \
    return __coxa::atomic_update<Bits>(address, [=](T old) { return old + value; });               \
  }                                                                                                \
  __COXA_DEVICE T safeAtomicMin(T* address, T value) {                                             \
    return __coxa::atomic_update<Bits>(address, [=](T old) { return value < old ? value : old; }); \
  }                                                                                                \
  __COXA_DEVICE T safeAtomicMax(T* address, T value) {                                             \
    return __coxa::atomic_update<Bits>(address, [=](T old) { return value > old ? value : old; }); \
  }

namespace __coxa {

// Replaces *address with update(*address) in one atomic step. Comparing bits, not values, lets it end on a NaN.
template <class Bits, class T, class Update>
__COXA_DEVICE T atomic_update(T* address, Update update) {
  Bits* const word = reinterpret_cast<Bits*>(address);
  Bits seen = __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  while (!__hip_atomic_compare_exchange_weak(word, &seen, bit_cast<Bits>(update(bit_cast<T>(seen))), __ATOMIC_RELAXED,
                                             __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)) {
  }
  return bit_cast<T>(seen);
}

}  // namespace __coxa

__COXA_INTEGER_ATOMICS(int)
__COXA_INTEGER_ATOMICS(unsigned)
__COXA_INTEGER_ATOMICS(ulong)
__COXA_INTEGER_ATOMICS(ullong)
__COXA_FLOATING_ATOMICS(float, unsigned)
__COXA_FLOATING_ATOMICS(double, ullong)
__COXA_ATOMIC_EXTREMES(long long)
__COXA_ATOMIC_CAS(ushort)

#undef __COXA_FLOATING_ATOMICS
#undef __COXA_INTEGER_ATOMICS
#undef __COXA_NUMBER_ATOMICS
#undef __COXA_ATOMIC_EXTREMES
#undef __COXA_ATOMIC_CAS
#undef __COXA_ATOMIC_CAS_AT
#undef __COXA_ATOMIC
#undef __COXA_ATOMIC_WITH
#undef __COXA_ATOMIC_AT

// These count round from 0 to `limit`.
__COXA_DEVICE unsigned atomicInc(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "agent");
}
__COXA_DEVICE unsigned atomicDec(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "agent");
}
__COXA_YIELDS __COXA_DEVICE unsigned atomicInc_system(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "");
}
__COXA_YIELDS __COXA_DEVICE unsigned atomicDec_system(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "");
}

// The unsafe forms use the target's floating-point atomic instructions, which may do nothing on fine-grained memory.
__COXA_DEVICE float unsafeAtomicAdd(float* address, float value) {
#ifdef __COXA_CDNA3
  return __builtin_amdgcn_flat_atomic_fadd_f32(address, value);
#elif defined(__gfx90a__)
  // This target has the instruction only for addresses known to be global.
  if (__builtin_amdgcn_is_shared(address) || __builtin_amdgcn_is_private(address)) return atomicAdd(address, value);
  return __builtin_amdgcn_global_atomic_fadd_f32((__attribute__((address_space(1))) float*)address, value);
#else
  return atomicAdd(address, value);
#endif
}
__COXA_DEVICE float unsafeAtomicMin(float* address, float value) { return atomicMin(address, value); }
__COXA_DEVICE float unsafeAtomicMax(float* address, float value) { return atomicMax(address, value); }

#if defined(__COXA_CDNA3) || defined(__gfx90a__)
#define __COXA_UNSAFE_DOUBLE(instruction, fallback) instruction
#else
#define __COXA_UNSAFE_DOUBLE(instruction, fallback) fallback
#endif
__COXA_DEVICE double unsafeAtomicAdd(double* address, double value) {
  return __COXA_UNSAFE_DOUBLE(__builtin_amdgcn_flat_atomic_fadd_f64, atomicAdd)(address, value);
}
__COXA_DEVICE double unsafeAtomicMin(double* address, double value) {
  return __COXA_UNSAFE_DOUBLE(__builtin_amdgcn_flat_atomic_fmin_f64, atomicMin)(address, value);
}
__COXA_DEVICE double unsafeAtomicMax(double* address, double value) {
  return __COXA_UNSAFE_DOUBLE(__builtin_amdgcn_flat_atomic_fmax_f64, atomicMax)(address, value);
}
#undef __COXA_UNSAFE_DOUBLE

__COXA_DEVICE void atomicAddNoRet(float* address, float value) { unsafeAtomicAdd(address, value); }
