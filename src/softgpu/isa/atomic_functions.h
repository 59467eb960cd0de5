// What each atomic makes of the old value.
#pragma once

#include "softgpu/isa/primitives.h"
#include "softgpu/isa/small_floats.h"

namespace coxa::isa {

template <auto kWiden, auto kNarrow>
uint32_t add_pairs(uint32_t a, uint32_t b) {
  return kNarrow(kWiden(a & 0xffff) + kWiden(b & 0xffff)) | kNarrow(kWiden(a >> 16) + kWiden(b >> 16)) << 16;
}

// Each word of `data` whose top bit is set replaces that of `old`, without the bit.
inline uint64_t swap_flagged(uint64_t old, uint64_t data) {
  const uint64_t replaced = (data >> 31 & 0x100000001) * 0xffffffff;
  return (old & ~replaced) | (data & replaced & 0x7fffffff7fffffff);
}

template <class Bits>
Bits updated_bits(Atomic operation, Bits old, Bits data, Bits second) {
  switch (operation) {
    case Atomic::sub:
      return old - data;
    case Atomic::reverse_sub:
      return data - old;
    case Atomic::clamped_sub:
      return old < data ? 0 : old - data;
    case Atomic::conditional_sub:
      return old < data ? old : old - data;
    case Atomic::bit_and:
      return old & data;
    case Atomic::bit_or:
      return old | data;
    case Atomic::bit_xor:
      return old ^ data;
    case Atomic::mask_or:
      return (old & ~data) | second;
    case Atomic::increment:
      return old >= data ? 0 : old + 1;
    case Atomic::decrement:
      return old == 0 || old > data ? data : old - 1;
    case Atomic::wrap:
      return old >= data ? old - data : old + second;
    case Atomic::add_halves:
      return add_pairs<primitive::from_half, primitive::to_half>(old, data);
    case Atomic::add_bfloats:
      return add_pairs<from_bfloat, to_bfloat>(old, data);
    case Atomic::swap_if_flagged:
      return swap_flagged(old, data);
    default:
      return data;
  }
}

template <class T, class Bits = BitsOf<T>>
Bits updated(Atomic operation, Bits old, Bits data, Bits second) {
  const T a = from_bits<T>(old);
  const T b = from_bits<T>(data);
  switch (operation) {
    case Atomic::compare_swap:
      return a == from_bits<T>(second) ? data : old;
    case Atomic::add:
      return std::is_integral_v<T> ? old + data : to_bits<T>(a + b);
    case Atomic::min:
      return to_bits(primitive::extreme<T, false>(a, b));
    case Atomic::max:
      return to_bits(primitive::extreme<T, true>(a, b));
    default:
      return updated_bits(operation, old, data, second);
  }
}

// Calls visit(T{}) with the type that an atomic's operands have.
template <class Visit>
uint64_t with_atomic_type(Type type, Visit visit) {
  switch (type) {
    case Type::i32:
      return visit(int32_t{});
    case Type::f32:
      return visit(float{});
    case Type::u64:
      return visit(uint64_t{});
    case Type::i64:
      return visit(int64_t{});
    case Type::f64:
      return visit(double{});
    default:
      return visit(uint32_t{});
  }
}

}  // namespace coxa::isa
