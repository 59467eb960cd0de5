// Functions that are one instruction on some targets give what they give in software.
#include <hip/hip_fp8.h>

#include <algorithm>

#include "device/harness.h"

namespace {

// Only a float's upper half, and whether the rest is zero, can matter to its rounding. So these stand for all floats.
constexpr unsigned kFloats = 3 << 16;
__host__ __device__ float float_number(unsigned index) {
  constexpr unsigned kRest[] = {0, 1, 0xffff};
  return __builtin_bit_cast(float, index << 16 | kRest[index >> 16]);
}

template <__hip_fp8_interpretation_t kind>
void check_fp8() {
  CAPTURE(kind);
  // Doubles are always converted in software.
  check_threads(
      kFloats / 256, 256,
      [](unsigned i) -> unsigned {
        const float x = float_number(i);
        return __hip_cvt_float2_to_fp8x2({x, -x}, __HIP_NOSAT, kind) << 16 |
               __hip_cvt_float_to_fp8(x, __HIP_SATFINITE, kind);
      },
      [](unsigned i) -> unsigned {
        const double x = float_number(i);
        return __hip_cvt_double2_to_fp8x2({x, -x}, __HIP_NOSAT, kind) << 16 |
               __hip_cvt_double_to_fp8(x, __HIP_SATFINITE, kind);
      });
  const auto decode = [] __host__ __device__(unsigned code) {
    __coxa::Fp8x4<kind> pack;
    pack.__x = code << 16 | 0x55'00'aa'ff;
    return __builtin_bit_cast(unsigned, float4(pack).z);
  };
  check_threads(1, 256, decode, decode);
}

// Any NaN will do for another.
template <class Pair>
__host__ __device__ unsigned bits_of(Pair pair) {
  const auto bits = [](auto x) -> unsigned { return __hisnan(x) ? 0xffff : __builtin_bit_cast(unsigned short, x); };
  return bits(pair.x) | bits(pair.y) << 16;
}

// Every code is added to a random one and to one near it or near its negation.
template <class Pair>
__host__ __device__ Pair term(unsigned i, bool second) {
  const unsigned random = static_cast<unsigned>(noise(i));
  return __builtin_bit_cast(Pair, i * 0x10001 ^ (second ? random & 0x87ff'ffff : 0));
}

template <class Pair>
void check_unsafe_add() {
  constexpr unsigned kCodes = 1 << 16;
  const DeviceArray<unsigned> words(kCodes);
  for (const bool in_shared : {false, true}) {
    check_threads(
        kCodes / 256, 256,
        [in_shared, global = words.data()](unsigned i) {
          __shared__ unsigned shared[256];
          Pair* const sum = reinterpret_cast<Pair*>(in_shared ? &shared[i % 256] : &global[i]);
          *sum = term<Pair>(i, false);
          const Pair before = unsafeAtomicAdd(sum, term<Pair>(i, true));
          return uint64_t{bits_of(before)} << 32 | bits_of(*sum);
        },
        [](unsigned i) {
          const Pair first = term<Pair>(i, false);
          return uint64_t{bits_of(first)} << 32 | bits_of(__hadd2(first, term<Pair>(i, true)));
        });
  }

  const DeviceArray<unsigned> total(1);
  in_threads<int>(2, 128, [sum = reinterpret_cast<Pair*>(total.data())](unsigned) {
    unsafeAtomicAdd(sum, Pair(1.0f, -0.5f));
    return 0;
  });
  CHECK(total.read()[0] == bits_of(Pair(256.0f, -128.0f)));
}

}  // namespace

TEST_CASE("fp8 conversions of floats agree with those in software") {
  on_each_device();
  check_fp8<__HIP_E4M3_FNUZ>();
  check_fp8<__HIP_E5M2_FNUZ>();
  check_fp8<__HIP_E4M3>();
  check_fp8<__HIP_E5M2>();
}

// Infinities and NaNs go to the instruction as they are, with or without saturation.
TEST_CASE("conversions of narrow floats agree with the bare instructions") {
  on_each_device();
  const auto by_instruction = [] __device__(unsigned i) -> unsigned {
    const float x = float_number(i);
    const unsigned half = __builtin_bit_cast(unsigned short, static_cast<_Float16>(x));
#ifdef __gfx942__
    const bool is_special = (__float_as_uint(x) & 0x7f800000) == 0x7f800000;
    const float clamped = is_special ? x : __builtin_amdgcn_fmed3f(x, -240, 240);
    return half << 16 | (__builtin_amdgcn_cvt_pk_fp8_f32(x, clamped, 0, false) & 0xffff);
#else
    return half << 16 | __hip_cvt_float_to_fp8(x, __HIP_SATFINITE, __HIP_E4M3_FNUZ) << 8 |
           __hip_cvt_float_to_fp8(x, __HIP_NOSAT, __HIP_E4M3_FNUZ);
#endif
  };
  check_threads(kFloats / 256, 256, by_instruction, [](unsigned i) -> unsigned {
    const float x = float_number(i);
    return __half_as_ushort(__float2half(x)) << 16 | __hip_cvt_float_to_fp8(x, __HIP_SATFINITE, __HIP_E4M3_FNUZ) << 8 |
           __hip_cvt_float_to_fp8(x, __HIP_NOSAT, __HIP_E4M3_FNUZ);
  });
  const auto widen = []
      __host__ __device__(unsigned code) { return __builtin_bit_cast(unsigned, __half2float(__ushort_as_half(code))); };
  check_threads(256, 256, widen, widen);
  CHECK(__hip_cvt_float_to_fp8(-INFINITY, __HIP_SATFINITE, __HIP_E4M3) == 0xff);
  CHECK(__hip_cvt_float_to_fp8(-INFINITY, __HIP_SATFINITE, __HIP_E5M2) == 0xfc);
}

TEST_CASE("unsafeAtomicAdd on pairs of halves and of bfloat16s agrees with plain addition") {
  on_each_device();
  check_unsafe_add<__half2>();
  check_unsafe_add<__hip_bfloat162>();
}
