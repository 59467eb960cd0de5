// Integer intrinsics: counting and moving bits, wide products, averages and dot products.
#pragma once

#include <hip/device/base.h>

__COXA_DEVICE unsigned __popc(unsigned bits) { return __builtin_popcount(bits); }
__COXA_DEVICE unsigned __popcll(ullong bits) { return __builtin_popcountll(bits); }
__COXA_DEVICE int __clz(int bits) { return bits ? __builtin_clz(bits) : 32; }
__COXA_DEVICE int __clzll(long long bits) { return bits ? __builtin_clzll(bits) : 64; }
__COXA_DEVICE int __ffs(int bits) { return __builtin_ffs(bits); }
__COXA_DEVICE int __ffs(unsigned bits) { return __builtin_ffs(bits); }
__COXA_DEVICE int __ffsll(long long bits) { return __builtin_ffsll(bits); }
__COXA_DEVICE int __ffsll(ullong bits) { return __builtin_ffsll(bits); }
__COXA_YIELDS __COXA_DEVICE int __ffsll(long bits) { return __builtin_ffsll(bits); }
__COXA_YIELDS __COXA_DEVICE int __ffsll(ulong bits) { return __builtin_ffsll(bits); }
__COXA_DEVICE unsigned __brev(unsigned bits) { return __builtin_bitreverse32(bits); }
__COXA_DEVICE ullong __brevll(ullong bits) { return __builtin_bitreverse64(bits); }
__COXA_DEVICE unsigned __lastbit_u32_u64(ullong bits) { return __builtin_ffsll(bits) - 1; }

// The position of the |offset|-th set bit from `base` on, upwards or (for a negative offset) downwards; -1 if there is
// none. Offset 0 asks about `base` itself.
__device__ inline int __fns64(ullong mask, unsigned base, int offset) {
  if (base > 63) return -1;
  if (offset == 0) return mask >> base & 1 ? static_cast<int>(base) : -1;
  const bool upwards = offset > 0;
  ullong ahead = upwards ? mask >> base : __brevll(mask) >> (63 - base);
  for (long long skip = (upwards ? offset : -static_cast<long long>(offset)) - 1; skip && ahead; --skip)
    ahead &= ahead - 1;
  if (!ahead) return -1;
  const int distance = __builtin_ctzll(ahead);
  return static_cast<int>(base) + (upwards ? distance : -distance);
}
__COXA_DEVICE int __fns32(unsigned mask, unsigned base, int offset) { return __fns64(mask, base, offset); }
__COXA_DEVICE int __fns(unsigned mask, unsigned base, int offset) { return __fns64(mask, base, offset); }

namespace __coxa {

// Offsets and widths of bit fields wrap at the word's size, as in the hardware's own instructions.
template <class Word>
__COXA_DEVICE Word extract_bits(Word word, unsigned offset, unsigned width) {
  constexpr unsigned kWrap = 8 * sizeof(Word) - 1;
  // As in HIP, the end of the field wraps too.
  return width & kWrap ? word << (-(offset + width) & kWrap) >> (-width & kWrap) : 0;
}

template <class Word>
__COXA_DEVICE Word insert_bits(Word word, Word field, unsigned offset, unsigned width) {
  constexpr unsigned kWrap = 8 * sizeof(Word) - 1;
  const Word place = ((Word{1} << (width & kWrap)) - 1) << (offset & kWrap);
  return (word & ~place) | (field << (offset & kWrap) & place);
}

__COXA_DEVICE ullong join_words(unsigned low, unsigned high) { return static_cast<ullong>(high) << 32 | low; }

}  // namespace __coxa

__COXA_DEVICE unsigned __bitextract_u32(unsigned word, unsigned offset, unsigned width) {
  return __coxa::extract_bits(word, offset, width);
}
__COXA_DEVICE ulong __bitextract_u64(ulong word, unsigned offset, unsigned width) {
  return __coxa::extract_bits(word, offset, width);
}
__COXA_DEVICE unsigned __bitinsert_u32(unsigned word, unsigned field, unsigned offset, unsigned width) {
  return __coxa::insert_bits(word, field, offset, width);
}
__COXA_DEVICE ulong __bitinsert_u64(ulong word, ulong field, unsigned offset, unsigned width) {
  return __coxa::insert_bits(word, field, offset, width);
}

// The plain forms take the shift modulo 32; the `c` forms clamp it to 32.
__COXA_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>(__coxa::join_words(low, high) << (shift & 31) >> 32);
}
__COXA_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __builtin_amdgcn_alignbit(high, low, shift);
}
__COXA_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}
__COXA_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}

// Each of the selector's four low nibbles picks one of the eight bytes. v_perm_b32 wants a byte for each choice.
__COXA_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned spread =
      (selector & 0x7) | (selector & 0x70) << 4 | (selector & 0x700) << 8 | (selector & 0x7000) << 12;
  return __builtin_amdgcn_perm(high, low, spread);
}

// Averages that cannot overflow, rounded down or (the `r` forms) up.
__COXA_DEVICE int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
__COXA_DEVICE int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
__COXA_DEVICE unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
__COXA_DEVICE unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }

__COXA_DEVICE unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (a > b ? a - b : b - a); }
__COXA_DEVICE unsigned __sad(int a, int b, unsigned sum) { return __usad(a ^ 0x80000000u, b ^ 0x80000000u, sum); }

__COXA_DEVICE int __mul24(int a, int b) {
  return static_cast<int>(__builtin_amdgcn_sbfe(a, 0, 24) * __builtin_amdgcn_sbfe(b, 0, 24));
}
// HIP declares a signed result.
__COXA_DEVICE int __umul24(unsigned a, unsigned b) { return static_cast<int>((a & 0xffffff) * (b & 0xffffff)); }
__COXA_DEVICE int __mulhi(int a, int b) { return static_cast<int>(static_cast<long long>(a) * b >> 32); }
__COXA_DEVICE unsigned __umulhi(unsigned a, unsigned b) {
  return static_cast<unsigned>(static_cast<ullong>(a) * b >> 32);
}
__COXA_DEVICE long long __mul64hi(long long a, long long b) {
  return static_cast<long long>(static_cast<__int128_t>(a) * b >> 64);
}
__COXA_DEVICE ullong __umul64hi(ullong a, ullong b) {
  return static_cast<ullong>(static_cast<__uint128_t>(a) * b >> 64);
}

__COXA_DEVICE char4 __hip_hc_add8pk(char4 a, char4 b) { return a + b; }
__COXA_DEVICE char4 __hip_hc_sub8pk(char4 a, char4 b) { return a - b; }
__COXA_DEVICE char4 __hip_hc_mul8pk(char4 a, char4 b) { return a * b; }

// The device library picks the target's dot instruction, or does the sum by hand where there is none.
#define __COXA_DOT(Sum, Packed, Native, function)                                             \
  extern "C" __device__ __attribute__((const)) Sum function(Native, Native, Sum, bool);       \
  __COXA_DEVICE Sum amd_mixed_dot(Packed a, Packed b, Sum sum, bool saturate) {               \
    return function(__coxa::bit_cast<Native>(a), __coxa::bit_cast<Native>(b), sum, saturate); \
  }
__COXA_DOT(int, short2, short2::Native_vec_, __ockl_sdot2)
__COXA_DOT(unsigned, ushort2, ushort2::Native_vec_, __ockl_udot2)
__COXA_DOT(int, char4, char4::Native_vec_, __ockl_sdot4)
__COXA_DOT(unsigned, uchar4, uchar4::Native_vec_, __ockl_udot4)
__COXA_DOT(int, int, int, __ockl_sdot8)
__COXA_DOT(unsigned, unsigned, unsigned, __ockl_udot8)
#undef __COXA_DOT
