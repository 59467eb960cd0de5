// The loop that makes an atomic indivisible.
#include "softgpu/cpu/atomics.h"

#include "softgpu/isa/atomic_functions.h"

namespace coxa::cpu {
namespace {

template <class T, class Bits = BitsOf<T>>
Bits update(Atomic operation, void* host, Bits data, Bits second, bool contended) {
  auto* word = static_cast<Bits*>(host);
  if (contended && operation == Atomic::add && std::is_integral_v<T>)
    return __atomic_fetch_add(word, data, __ATOMIC_SEQ_CST);
  Bits old = __atomic_load_n(word, __ATOMIC_RELAXED);
  if (!contended) {
    *word = updated<T>(operation, old, data, second);
    return old;
  }
  while (!__atomic_compare_exchange_n(word, &old, updated<T>(operation, old, data, second), true, __ATOMIC_SEQ_CST,
                                      __ATOMIC_RELAXED)) {
  }
  return old;
}

}  // namespace

uint64_t update_atomically(const Access& access, void* host, uint64_t data, uint64_t second, bool contended) {
  return with_atomic_type(
      access.type, [&]<class T>(T) { return update<T, BitsOf<T>>(access.atomic, host, data, second, contended); });
}

}  // namespace coxa::cpu
