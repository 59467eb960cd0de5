// Lanes in memory, and the host's vectors. Engines work on half a wave of 64 at a time, which is a whole wave of 32.
#pragma once

#include <cstdint>

#include "softgpu/cpu/isa_names.h"
#include "softgpu/isa/primitives.h"

// Put before a loop over kHalfWave lanes in which no lane reads what another writes.
#define COXA_VECTORISE \
  _Pragma("clang loop vectorize(assume_safety) vectorize_width(8) interleave_count(4) unroll(disable)")

namespace coxa::cpu {

constexpr uint32_t kHalfWave = 32;
constexpr uint32_t kVectorLanes = 8;

using U32x8 [[gnu::vector_size(32), gnu::aligned(4), gnu::may_alias]] = uint32_t;
using I32x8 [[gnu::vector_size(32), gnu::aligned(4), gnu::may_alias]] = int32_t;

// As in a pair of registers, the upper words of 64-bit lanes lie kMaxLanes after the lower.
template <class T>
[[gnu::always_inline]] inline T load_lane(const uint32_t* lanes, uint32_t lane) {
  if constexpr (sizeof(T) == 8) {
    return from_bits<T>(primitive::pack(lanes[lane], (lanes + kMaxLanes)[lane]));
  } else {
    return from_bits<T>(lanes[lane]);
  }
}

template <class T>
[[gnu::always_inline]] inline void store_lane(uint32_t* lanes, uint32_t lane, T value) {
  lanes[lane] = to_bits(value);
  if constexpr (sizeof(T) == 8) (lanes + kMaxLanes)[lane] = to_bits(value) >> 32;
}

#ifdef __AVX2__

inline U32x8& vector_at(uint32_t* lanes) { return *reinterpret_cast<U32x8*>(lanes); }
inline const U32x8& vector_at(const uint32_t* lanes) { return *reinterpret_cast<const U32x8*>(lanes); }

// `chosen` in the lanes that the low 8 bits of `mask` name, and `other` in the rest.
inline U32x8 blend(uint32_t mask, U32x8 chosen, U32x8 other) {
  return I32x8((U32x8{} + mask) << U32x8{31, 30, 29, 28, 27, 26, 25, 24}) < 0 ? chosen : other;
}

// One bit for each lane that is negative, as a comparison that holds is.
inline uint32_t sign_bits(I32x8 lanes) {
  using F32x8 = float __attribute__((vector_size(32)));
  return __builtin_ia32_movmskps256(F32x8(lanes));
}

// Copies the lanes of half a wave that `mask` names.
[[gnu::always_inline]] inline void merge_half(uint32_t* to, const uint32_t* from, uint32_t mask) {
  for (uint32_t lane = 0; lane < kHalfWave; lane += kVectorLanes)
    vector_at(to + lane) = blend(mask >> lane, vector_at(from + lane), vector_at(to + lane));
}

#endif

// Calls visit(lane) for each bit of `mask`, lowest first.
template <class Visit>
[[gnu::always_inline]] inline void for_each_lane(uint64_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<uint32_t>(std::countr_zero(mask)));
}

}  // namespace coxa::cpu
