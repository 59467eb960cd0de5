// Vector types, intrinsics, atomics, and the narrow and complex number types, against the host's own arithmetic.
#include <hip/amd_detail/amd_gfx1250_TDM.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_complex.h>
#include <hip/hip_fp4.h>
#include <hip/hip_fp6.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <complex>

#include "device/harness.h"

// Evaluates both expressions of `a`, `b` and `c` for many values: the first in a kernel and the second on the host.
#define MATCHES(T, in_kernel, on_host)                                                                                 \
  {                                                                                                                    \
    INFO(#in_kernel);                                                                                                  \
    check_threads(                                                                                                     \
        1, 256, [](unsigned i) -> T { OPERANDS return in_kernel; }, [](unsigned i) -> T { OPERANDS return on_host; }); \
  }
// Shifting by a random amount makes small values, zero among them, as common as large ones.
#define OPERANDS [[maybe_unused]] const uint64_t a = noise(i) >> i % 64, b = noise(~i), c = noise(i + 1000) % 40;

static_assert(make_int3(1, 2, 3) * 2 - make_int3(2, 4, 6) == 0);
static_assert(float4(7.0f) == make_float4(7, 0, 0, 0), "one value sets only x, as in HIP 7");
static_assert((~make_uchar2(0, 15) >> 4) == make_uchar2(15, 15));
static_assert(std::is_trivial_v<float4> && std::is_trivial_v<half2> && std::is_trivial_v<__hip_bfloat162>);
static_assert(!std::is_convertible_v<float, float2>);

static_assert(std::is_assignable_v<half&, __half_raw> && std::is_assignable_v<half&, volatile __half_raw&&>);
static_assert(std::is_assignable_v<half&, half&> && std::is_assignable_v<volatile half&, half>);
static_assert(sizeof(half2) == 4 && sizeof(__hip_bfloat162) == 4);
static_assert(std::is_same_v<decltype(half2().data.x + _Float16()), _Float16>);

// Libraries wrap half in classes like this one. Half's operators must not compete for them.
struct Wrapper {
  operator half() const;
  operator __hip_bfloat16() const;
  operator float() const;
};
static_assert(std::is_same_v<decltype(-Wrapper() * Wrapper()), float>);

// As rocWMMA does.
template <>
struct HIP_vector_base<int, 8> {
  using Native_vec_ = int __attribute__((ext_vector_type(8)));
  Native_vec_ data;
  template <class... Ints>
  __HOST_DEVICE__ constexpr HIP_vector_base(Ints... values) : data{values...} {}
};

__device__ int through_data(int2 v) {
  v.data[1] = 5;
  v.data += v.data.yx;
  return v.x;
}

TEST_CASE("vectors work component by component") {
  on_each_device();
  MATCHES(int, ((make_int4(a, 1, 2, b) ^ make_int4(1, 2, 3, 4)) / 2).w, (int(b) ^ 4) / 2);
  MATCHES(int, (make_vector_type<int, 8>(c) * 3).data[7] + (make_vector_type<int, 8>(c) == 7), 3 * c + (c == 7));
  check_threads(
      1, 4, [] __device__(unsigned i) { return through_data(int2(i, 0)); }, [](unsigned i) { return int(i) + 5; });
  MATCHES(float, (-(float(c) + make_float3(1, 2, 3)))[c % 3], -float(c + 1 + c % 3));
}

TEST_CASE("integer intrinsics") {
  on_each_device();
  MATCHES(int, __clzll(a) + 100 * __ffs(int(a)), std::countl_zero(a) + 100 * __builtin_ffs(a));
  MATCHES(int, __hadd(int(a), int(b)), (int64_t(int(a)) + int(b)) >> 1);
  MATCHES(unsigned, __urhadd(a, b), (uint64_t(unsigned(a)) + unsigned(b) + 1) >> 1);
  MATCHES(unsigned, __sad(a, b, c), std::abs(int64_t(int(a)) - int(b)) + c);
  MATCHES(int, __mul24(a, b), int64_t(int(a << 8) >> 8) * (int(b << 8) >> 8));
  MATCHES(int64_t, __mul64hi(a, b), __int128_t(int64_t(a)) * int64_t(b) >> 64);
  MATCHES(unsigned, __funnelshift_lc(b, b >> 32, c), b << std::min<uint64_t>(c, 32) >> 32);
  MATCHES(unsigned, __funnelshift_r(b, b >> 32, c), b >> c % 32);
  MATCHES(unsigned, __byte_perm(b, b >> 32, a) >> 16 & 0xff, b >> 8 * (a >> 8 & 7) & 0xff);
  MATCHES(uint64_t, __bitextract_u64(b, c, a % 25), b >> c & ((1 << a % 25) - 1));
  MATCHES(int, __fns64(a, c, 1), a >> c ? c + std::countr_zero(a >> c) : -1);
  MATCHES(int, __fns64(b | 1, c, -1), c - std::countl_zero((b | 1) << (63 - c)));
}

// The x87 unit and SSE both obey the rounding mode; volatile keeps the conversion between the two calls.
template <class To, class From>
To rounded(From from, int mode) {
  const volatile From input = from;
  std::fesetround(mode);
  const volatile To output = input;
  std::fesetround(FE_TONEAREST);
  return output;
}

TEST_CASE("conversions round as their names say") {
  on_each_device();
  MATCHES(float, __ll2float_rd(a), rounded<float>(int64_t(a), FE_DOWNWARD));
  MATCHES(float, __uint2float_ru(a), rounded<float>(unsigned(a), FE_UPWARD));
  MATCHES(float, __double2float_rz(double(int64_t(b))), rounded<float>(double(int64_t(b)), FE_TOWARDZERO));
  MATCHES(int, __float2int_rn(int(c) * 0.5f - 10), std::nearbyint(int(c) * 0.5f - 10));
}

TEST_CASE("atomics lose no update") {
  on_each_device();
  struct Totals {
    int difference;
    unsigned wrapped, swapped;
    long long least;
    float sum, unsafe_sum, most;
    double safe_sum, unsafe_wide_sum;
    half2 pair;
  };
  constexpr int kThreads = 512;
  const DeviceArray<Totals> totals(1);
  in_threads<int>(4, kThreads / 4, [all = totals.data()] __device__(unsigned i) {
    atomicSub_system(&all->difference, 3);
    atomicInc(&all->wrapped, 99);
    for (unsigned seen = 0, old; (old = atomicCAS(&all->swapped, seen, seen + 2)) != seen;) seen = old;
    atomicMin(&all->least, -static_cast<long long>(i) << 32);
    atomicAdd(&all->sum, 0.5f);
    unsafeAtomicAdd(&all->unsafe_sum, 0.5f);
    atomicMax(&all->most, i - 0.5f);
    safeAtomicAdd(&all->safe_sum, 0.25);
    unsafeAtomicAdd(&all->unsafe_wide_sum, 0.25);
    atomicAdd(&all->pair, __floats2half2_rn(1, -2));
    return 0;
  });
  const Totals all = totals.read()[0];
  CHECK(all.difference == -3 * kThreads);
  CHECK(all.wrapped == kThreads % 100);
  CHECK(all.swapped == 2 * kThreads);
  CHECK(all.least == -(kThreads - 1) * (1ll << 32));
  CHECK(all.sum == kThreads / 2.0f);
  CHECK(all.unsafe_sum == all.sum);
  CHECK(all.most == kThreads - 1.5f);
  CHECK(all.safe_sum == kThreads / 4.0);
  CHECK(all.unsafe_wide_sum == all.safe_sum);
  CHECK((__half22float2(all.pair) == make_float2(kThreads, -2 * kThreads)));
}

// The value of a positive code, straight from a format's definition.
double value_of(unsigned code, int fraction_bits, int bias) {
  const int exponent = code >> fraction_bits, fraction = code & ((1 << fraction_bits) - 1);
  return std::ldexp(exponent ? fraction + (1 << fraction_bits) : fraction,
                    std::max(exponent, 1) - bias - fraction_bits);
}

// Every finite code decodes to its value, and the numbers between two codes round to the nearer, or else the even, one.
template <class Decode, class Encode>
void check_format(unsigned largest, int fraction_bits, int bias, Decode decode, Encode encode) {
  const auto is_right = [&](unsigned code) {
    const double low = value_of(code, fraction_bits, bias),
                 middle = (low + value_of(code + 1, fraction_bits, bias)) / 2;
    return decode(code) == low && encode(low) == code && encode(std::nextafter(middle, 0)) == code &&
           encode(middle) == code + (code & 1) && encode(std::nextafter(middle, INFINITY)) == code + 1;
  };
  unsigned code = 0;
  while (code < largest && is_right(code)) ++code;
  CHECK(code == largest);
}

TEST_CASE("the narrow formats round to nearest even") {
  check_format(
      0x7bff, 10, 15, [](unsigned code) { return __half2float(__ushort_as_half(code)); },
      [](double x) -> unsigned { return __half_as_ushort(x); });
  check_format(
      0x7f7f, 7, 127, [](unsigned code) { return __bfloat162float(__ushort_as_bfloat16(code)); },
      [](double x) -> unsigned { return __bfloat16_as_ushort(x); });

  const auto [kind, largest, fraction_bits, bias] =
      GENERATE(table<__hip_fp8_interpretation_t, unsigned, int, int>({{__HIP_E4M3, 0x7e, 3, 7},
                                                                      {__HIP_E5M2, 0x7b, 2, 15},
                                                                      {__HIP_E4M3_FNUZ, 0x7f, 3, 8},
                                                                      {__HIP_E5M2_FNUZ, 0x7f, 2, 16}}));
  const auto decode = [&](unsigned code) { return __half2float(__hip_cvt_fp8_to_halfraw(code, kind)); };
  check_format(largest, fraction_bits, bias, decode,
               [&](double x) -> unsigned { return __hip_cvt_double_to_fp8(x, __HIP_NOSAT, kind); });
  CHECK(__hip_cvt_float_to_fp8(-1e9f, __HIP_SATFINITE, kind) == (0x80 | largest));
  CHECK(!std::isfinite(decode(__hip_cvt_float_to_fp8(1e9f, __HIP_NOSAT, kind))));
  CHECK(std::isnan(decode(__hip_cvt_float_to_fp8(NAN, __HIP_SATFINITE, kind))));
  CHECK(std::signbit(decode(__hip_cvt_float_to_fp8(-1e-9f, __HIP_NOSAT, kind))) == (kind < __HIP_E4M3_FNUZ));
}

TEST_CASE("fp4 and fp6 round as asked, and saturate") {
  check_format(
      7, 1, 1, [](unsigned code) { return __half2float(__hip_cvt_fp4_to_halfraw(code, __HIP_E2M1)); },
      [](double x) -> unsigned { return __hip_fp4_e2m1(x).__x; });
  const auto [kind, fraction_bits, bias] =
      GENERATE(table<__hip_fp6_interpretation_t, int, int>({{__HIP_E3M2, 2, 3}, {__HIP_E2M3, 3, 1}}));
  check_format(
      31, fraction_bits, bias, [&](unsigned code) { return __half2float(__hip_cvt_fp6_to_halfraw(code, kind)); },
      [&](double x) -> unsigned { return __hip_cvt_double_to_fp6(x, kind, hipRoundNearest); });
  CHECK(__hip_cvt_float2_to_fp4x2({0.1f, -0.9f}, __HIP_E2M1, hipRoundPosInf) == 0x91);
  CHECK((float4(__hip_fp4x4_e2m1(float4(1.4f, -100, NAN, 3))) == make_float4(1.5f, -6, 6, 3)));
  CHECK(__hip_fp6x4_e3m2(float4(1, -INFINITY, 0, 0.0625f)).__x == 0x01003f0c);
}

TEST_CASE("the narrow formats at their edges") {
  CHECK(__half_as_ushort(__float2half_rz(1e9f)) == 0x7bff);
  CHECK(__half_as_ushort(__float2half_rd(-1e9f)) == 0xfc00);
  CHECK(__half_as_ushort(__float2half_ru(1e-30f)) == 1);
  CHECK(__half_as_ushort(__float2half_rz(INFINITY)) == 0x7c00);
  CHECK(__half2int_rd(-1.5f) == -2);
  CHECK(__half2short_rn(65504.0f) == 32767);
  CHECK(__half2uint_rz(NAN) == 0);
  CHECK(__bfloat162float(__ull2bfloat16_rn((257ull << 55) + 1)) == std::ldexp(258.0f, 55));
  CHECK(!__hne(half(NAN), half(1)));
  CHECK(__hneu(half(NAN), half(1)));
  CHECK(__half2float(__hmax(half(NAN), half(1))) == 1);
  CHECK(__hisnan(__hadd_sat(half(NAN), half(1))));
  CHECK((__half22float2(__hsub2_sat(half2(1, 5), half2(2, 3))) == make_float2(0, 1)));
  CHECK(std::isnan(hip_bfloat16(std::bit_cast<float>(0x7f800001))));
  CHECK((float4(__hip_fp8x4_e4m3(__floats2half2_rn(1, 2), __floats2half2_rn(3, 1000))) == make_float4(1, 2, 3, 448)));
}

// Finite, and of all sizes.
__host__ __device__ half2 random_pair(uint64_t bits) {
  return {__ushort_as_half(bits & 0xfbff), __ushort_as_half(bits >> 16 & 0xbfff)};
}

TEST_CASE("the device's half and bfloat16 arithmetic agrees with the host's") {
  on_each_device();
#define SAME(T, ...) MATCHES(T, (__VA_ARGS__), (__VA_ARGS__))
  SAME(unsigned, __builtin_bit_cast(unsigned, __hmul2_rn(random_pair(b), random_pair(b >> 32))));
  SAME(unsigned, __builtin_bit_cast(unsigned, random_pair(b) - random_pair(a)));
  SAME(unsigned, __half_as_ushort(__float2half(int(b) / 1e5f)));
  SAME(float, __hip_bfloat16(int(a)) + __hip_bfloat16(int(b)));
  SAME(float, __hip_bfloat16(static_cast<__bf16>(__hip_bfloat16(int(a)))));
  SAME(float, __hip_fp6_e2m3(int(c) / 5.0f));
  SAME(float, __hip_fp8_e5m2_fnuz(int(a) / 16.0f));
  MATCHES(float, hsqrt(half(int(c * c))), c);
}

TEST_CASE("complex division and length survive large operands") {
  const hipFloatComplex quotient = hipCdivf(make_hipComplex(11e30f, 2e30f), make_hipComplex(3e30f, -4e30f));
  CHECK(std::abs(std::complex(quotient.x, quotient.y) - std::complex(1.0f, 2.0f)) < 1e-6f);
  CHECK(hipCabs(make_hipDoubleComplex(0x3p1000, 0x4p1000)) == 0x5p1000);
  CHECK((hipCfma({1, 2}, {3, 4}, {5, 6}) == make_hipDoubleComplex(0, 16)));
}

// The expected words follow the layout of each field.
TEST_CASE("a tensor descriptor's fields cross from word to word") {
  on_each_device();
  static constexpr unsigned kWords[] = {1,      0x40, 0x3456789a, 0x80000012, 2 << 16,    0x56780000,
                                        0x1234, 0,    0,          0,          0x789a0000, 0x123456};
  check_threads(
      1, 12,
      [] __device__(unsigned i) -> unsigned {
        const gfx1250_TDM_GROUP0 places(0x40, 0x123456789a);
        gfx1250_TDM_GROUP1 shape;
        shape.dataSize(2);
        shape.tensorDim0(0x12345678);
        shape.tensorDim1Stride(0x123456789a);
        return i < 4 ? places.m_bitfield[i] : shape.m_bitfield[i - 4];
      },
      [](unsigned i) { return kWords[i]; });
}

TEST_CASE("hipGraphSetConditional stores to its handle") {
  on_each_device();
  const DeviceArray<unsigned> word(2);
  in_threads<int>(1, 1, [handle = reinterpret_cast<hipGraphConditionalHandle>(word.data())] __device__(unsigned) {
    hipGraphSetConditional(handle, 7);
    return 0;
  });
  CHECK(word.read() == std::vector{7u, 0u});
}
