// Votes, shuffles, matches and reductions across the lanes of a wave.
#pragma once

#include <hip/device/coordinates.h>

// A lane may pass a variable that it never set, so long as nobody reads that lane.
#define __COXA_MAYBE_UNSET __attribute__((maybe_undef))

__COXA_DEVICE ullong __ballot(int predicate) { return __builtin_amdgcn_ballot_w64(predicate != 0); }
__COXA_DEVICE ullong __ballot64(int predicate) { return __ballot(predicate); }
__COXA_DEVICE ullong __activemask() { return __ballot(1); }
__COXA_DEVICE int __any(int predicate) { return __ballot(predicate) != 0; }
__COXA_DEVICE int __all(int predicate) { return __ballot(!predicate) == 0; }

// Unlike CUDA's, HIP's masks of the lanes below and above hold only active lanes.
__COXA_DEVICE ulong __lanemask_eq() { return 1ul << __lane_id(); }
__COXA_DEVICE ulong __lanemask_lt() { return __activemask() & (__lanemask_eq() - 1); }
__COXA_DEVICE ulong __lanemask_gt() { return __activemask() & ~1ul << __lane_id(); }

namespace __coxa {

// A value as the 32-bit words that lanes exchange.
template <class T>
struct Words {
  static constexpr unsigned kCount = (sizeof(T) + 3) / 4;
  int word[kCount] = {};

  __COXA_DEVICE explicit Words(const T& value) { __builtin_memcpy(word, &value, sizeof(T)); }
  __COXA_DEVICE void store(T& value) const { __builtin_memcpy(static_cast<void*>(&value), word, sizeof(T)); }
};

template <class T>
__COXA_DEVICE T read_lane(__COXA_MAYBE_UNSET T value, int lane) {
  Words<T> words(value);
  for (int& word : words.word) word = __builtin_amdgcn_ds_bpermute(lane * 4, word);
  words.store(value);
  return value;
}

// Each shuffle divides the wave into segments of `width` lanes, a power of two.
template <class T>
__COXA_DEVICE T shuffle(__COXA_MAYBE_UNSET T value, int source, int width) {
  return read_lane(value, (__lane_id() & -width) | (source & (width - 1)));
}
template <class T>
__COXA_DEVICE T shuffle_up(__COXA_MAYBE_UNSET T value, unsigned delta, int width) {
  const unsigned lane = __lane_id();
  return read_lane(value, (lane & (width - 1)) >= delta ? lane - delta : lane);
}
template <class T>
__COXA_DEVICE T shuffle_down(__COXA_MAYBE_UNSET T value, unsigned delta, int width) {
  const unsigned lane = __lane_id();
  return read_lane(value, (~lane & (width - 1)) >= delta ? lane + delta : lane);
}
template <class T>
__COXA_DEVICE T shuffle_xor(__COXA_MAYBE_UNSET T value, int flip, int width) {
  const unsigned lane = __lane_id();
  return read_lane(value, (lane ^ flip) <= (lane | (width - 1)) ? lane ^ flip : lane);
}

// The active lanes among those that a _sync function's mask names.
template <class Mask>
__COXA_DEVICE ullong members(Mask mask) {
  static_assert(__hip_internal::is_integral<Mask>::value && sizeof(Mask) == 8,
                "The mask must be a 64-bit integer: a wave can have 64 lanes.");
  return static_cast<ullong>(mask) & __activemask();
}

// Combines the values of the lanes in `group`, in lane order, and gives all of them the result. Each step doubles the
// run of members that a lane has combined, by following the link of the lane that it links to.
template <class T, class Combine>
__COXA_DEVICE T reduce_lanes(ullong group, T value, Combine combine) {
  const int lane = __lane_id();
  int next = __builtin_ffsll(group & ~1ull << lane) - 1;
  for (int run = 1; run < __builtin_popcountll(group); run *= 2) {
    const int source = next < 0 ? lane : next;
    const T following = read_lane(value, source);
    if (next >= 0) value = combine(value, following);
    next = read_lane(next, source);
  }
  return read_lane(value, __builtin_ffsll(group) - 1);
}

}  // namespace __coxa

// Plain overloads, as in HIP, so that narrower arguments are promoted.
#define __COXA_SHUFFLES(yields, T)                                                                       \
  yields __COXA_DEVICE T __shfl(__COXA_MAYBE_UNSET T value, int source, int width = warpSize) {          \
    return __coxa::shuffle(value, source, width);                                                        \
  }                                                                                                      \
  yields __COXA_DEVICE T __shfl_up(__COXA_MAYBE_UNSET T value, unsigned delta, int width = warpSize) {   \
    return __coxa::shuffle_up(value, delta, width);                                                      \
  }                                                                                                      \
  yields __COXA_DEVICE T __shfl_down(__COXA_MAYBE_UNSET T value, unsigned delta, int width = warpSize) { \
    return __coxa::shuffle_down(value, delta, width);                                                    \
  }                                                                                                      \
  yields __COXA_DEVICE T __shfl_xor(__COXA_MAYBE_UNSET T value, int flip, int width = warpSize) {        \
    return __coxa::shuffle_xor(value, flip, width);                                                      \
  }
__COXA_SHUFFLES(, int)
__COXA_SHUFFLES(, unsigned)
__COXA_SHUFFLES(, long)
__COXA_SHUFFLES(, ulong)
__COXA_SHUFFLES(, long long)
__COXA_SHUFFLES(, ullong)
__COXA_SHUFFLES(, float)
__COXA_SHUFFLES(, double)

// The active lanes whose value has the same bits as this lane's.
template <class T>
__COXA_DEVICE ullong __match_any(T value) {
  const __coxa::Words<T> mine(value);
  ullong peers = 0;
  // Every lane stays in the loop, so nothing depends on where the compiler lets lanes reconverge.
  for (ullong unmatched = __activemask(); unmatched;) {
    bool same = true;
    for (int word : mine.word) same &= word == __builtin_amdgcn_readlane(word, __builtin_ctzll(unmatched));
    const ullong group = __ballot(same);
    peers = same ? group : peers;
    unmatched &= ~group;
  }
  return peers;
}

namespace __coxa {

template <class T>
__COXA_DEVICE ullong match_all(ullong group, T value, int* all_same) {
  *all_same = (__match_any(value) & group) == group;
  return *all_same ? group : 0;
}

}  // namespace __coxa

template <class T>
__COXA_DEVICE ullong __match_all(T value, int* all_same) {
  return __coxa::match_all(__activemask(), value, all_same);
}

// Orders the wave's memory accesses. Its lanes already run in step.
__COXA_DEVICE void __syncwarp() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// Disjoint groups of lanes may make the same _sync call at once, each with its own mask.
#ifndef HIP_DISABLE_WARP_SYNC_BUILTINS

template <class Mask>
__COXA_DEVICE void __syncwarp(Mask mask) {
  __coxa::members(mask);
  __syncwarp();
}
template <class Mask>
__COXA_DEVICE ullong __ballot_sync(Mask mask, int predicate) {
  return __ballot(predicate) & __coxa::members(mask);
}
template <class Mask>
__COXA_DEVICE int __any_sync(Mask mask, int predicate) {
  return __ballot_sync(mask, predicate) != 0;
}
template <class Mask>
__COXA_DEVICE int __all_sync(Mask mask, int predicate) {
  return __ballot_sync(mask, !predicate) == 0;
}
template <class Mask, class T>
__COXA_DEVICE ullong __match_any_sync(Mask mask, T value) {
  return __match_any(value) & __coxa::members(mask);
}
template <class Mask, class T>
__COXA_DEVICE ullong __match_all_sync(Mask mask, T value, int* all_same) {
  return __coxa::match_all(__coxa::members(mask), value, all_same);
}

#define __COXA_SHUFFLE_SYNC(name, function, Lane)                                                \
  template <class Mask, class T>                                                                 \
  __COXA_DEVICE T name(Mask mask, __COXA_MAYBE_UNSET T value, Lane lane, int width = warpSize) { \
    __coxa::members(mask);                                                                       \
    return __coxa::function(value, lane, width);                                                 \
  }
__COXA_SHUFFLE_SYNC(__shfl_sync, shuffle, int)
__COXA_SHUFFLE_SYNC(__shfl_up_sync, shuffle_up, unsigned)
__COXA_SHUFFLE_SYNC(__shfl_down_sync, shuffle_down, unsigned)
__COXA_SHUFFLE_SYNC(__shfl_xor_sync, shuffle_xor, int)
#undef __COXA_SHUFFLE_SYNC

#define __COXA_REDUCE_SYNC(name, combination)                                                             \
  template <class Mask, class T>                                                                          \
  __COXA_DEVICE T name(Mask mask, T value) {                                                              \
    return __coxa::reduce_lanes(__coxa::members(mask), value, [](T a, T b) -> T { return combination; }); \
  }
__COXA_REDUCE_SYNC(__reduce_add_sync, a + b)
__COXA_REDUCE_SYNC(__reduce_min_sync, b < a ? b : a)
__COXA_REDUCE_SYNC(__reduce_max_sync, a < b ? b : a)
__COXA_REDUCE_SYNC(__reduce_and_sync, (a & b))
__COXA_REDUCE_SYNC(__reduce_or_sync, a | b)
__COXA_REDUCE_SYNC(__reduce_xor_sync, a ^ b)
#undef __COXA_REDUCE_SYNC

#endif

// The hardware's own lane exchanges. An index is a lane's number times four.
__COXA_DEVICE unsigned __hip_ds_bpermute(int index, __COXA_MAYBE_UNSET unsigned value) {
  return __builtin_amdgcn_ds_bpermute(index, value);
}
__COXA_DEVICE unsigned __hip_ds_permute(int index, __COXA_MAYBE_UNSET unsigned value) {
  return __builtin_amdgcn_ds_permute(index, value);
}
__COXA_DEVICE float __hip_ds_bpermutef(int index, __COXA_MAYBE_UNSET float value) {
  return __builtin_bit_cast(float, __hip_ds_bpermute(index, __builtin_bit_cast(unsigned, value)));
}
__COXA_DEVICE float __hip_ds_permutef(int index, __COXA_MAYBE_UNSET float value) {
  return __builtin_bit_cast(float, __hip_ds_permute(index, __builtin_bit_cast(unsigned, value)));
}
template <int pattern>
__COXA_DEVICE unsigned __hip_ds_swizzle_N(__COXA_MAYBE_UNSET unsigned value) {
  return __builtin_amdgcn_ds_swizzle(value, pattern);
}
template <int pattern>
__COXA_DEVICE float __hip_ds_swizzlef_N(__COXA_MAYBE_UNSET float value) {
  return __builtin_bit_cast(float, __hip_ds_swizzle_N<pattern>(__builtin_bit_cast(unsigned, value)));
}
template <int control, int row_mask, int bank_mask, bool bound_control>
__COXA_DEVICE int __hip_move_dpp_N(__COXA_MAYBE_UNSET int value) {
  return __builtin_amdgcn_mov_dpp(value, control, row_mask, bank_mask, bound_control);
}
#define __hip_ds_swizzle(value, pattern) __hip_ds_swizzle_N<(pattern)>(value)
#define __hip_ds_swizzlef(value, pattern) __hip_ds_swizzlef_N<(pattern)>(value)
#define __hip_move_dpp(value, control, row_mask, bank_mask, bound_control) \
  __hip_move_dpp_N<(control), (row_mask), (bank_mask), (bound_control)>(value)
