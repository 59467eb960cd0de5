// hip_ext_ocp.h and E8M0, against OCP's Microscaling Formats specification 1.0, whose formats are tabulated here.
#include <hip/hip_ext_ocp.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "device/harness.h"

#pragma clang diagnostic ignored "-Wpsabi"

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity(), kNan = std::numeric_limits<double>::quiet_NaN();

struct Spec {
  int exponent_bits, fraction_bits;
  double largest;
  double beyond;  // what a number too large becomes

  unsigned sign() const { return 1u << (exponent_bits + fraction_bits); }

  // As if the format went on for ever.
  double unbounded(unsigned magnitude) const {
    const int field = magnitude >> fraction_bits, bias = (1 << (exponent_bits - 1)) - 1;
    const double fraction = std::ldexp(magnitude % (1 << fraction_bits), -fraction_bits);
    return field ? std::ldexp(1 + fraction, field - bias) : std::ldexp(fraction, 1 - bias);
  }
  double value(unsigned code) const {
    const unsigned magnitude = code % sign();
    const double size = unbounded(magnitude) <= largest       ? unbounded(magnitude)
                        : unbounded(magnitude - 1) == largest ? beyond
                                                              : kNan;
    return code & sign() ? -size : size;
  }

  // Goes to the next number away from zero if `goes_on(how far towards it x is, whether it is even)`.
  template <class Rule>
  double round(double x, Rule goes_on) const {
    if (std::isnan(x)) return beyond == largest ? std::copysign(largest, x) : kNan;
    unsigned below = 0;
    for (unsigned bit = sign(); bit; bit /= 2) below += unbounded(below + bit) <= std::abs(x) ? bit : 0;
    const double low = unbounded(below), high = unbounded(below + 1);
    const double size = goes_on((std::abs(x) - low) / (high - low), below % 2 == 1) ? high : low;
    return std::copysign(size > largest ? beyond : size, x);
  }
  double nearest(double x) const {
    return round(x, [](double part, bool even) { return part > 0.5 || (part == 0.5 && even); });
  }
  double stochastic(double x, unsigned seed) const {
    return round(x, [=](double part, bool) { return part >= 1 - std::ldexp(seed, -32); });
  }
};

constexpr Spec kFp8[] = {{4, 3, 448, kNan}, {5, 2, 57344, kInfinity}};
constexpr Spec kFp6[] = {{2, 3, 7.5, 7.5}, {3, 2, 28, 28}};
constexpr Spec kFp4 = {2, 1, 6, 6};
constexpr Spec kHalf = {5, 10, 65504, kInfinity}, kBfloat = {8, 7, 0x1.fep127, kInfinity};

bool same(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
}

// The first of `count` inputs that fails, or `count`.
template <class Holds>
unsigned first_failure(unsigned count, Holds holds) {
  unsigned i = 0;
  while (i < count && holds(i)) ++i;
  return i;
}

template <class T>
__host__ __device__ uint16_t bits_of(T x) {
  return __builtin_bit_cast(uint16_t, x);
}
__host__ __device__ float any_float(unsigned i) {
  // Every bfloat16, and the floats on either side of it.
  return __builtin_bit_cast(float, (i / 3 << 16) + i % 3 - 1);
}
constexpr unsigned kFloats = 3 << 16;

unsigned fp6_code(const __amd_fp6x32_storage_t& pack, unsigned index) {
  unsigned code = 0;
  for (unsigned bit = 0; bit < 6; ++bit) code |= (pack[(6 * index + bit) / 32] >> (6 * index + bit) % 32 & 1) << bit;
  return code;
}

}  // namespace

TEST_CASE("every OCP code decodes as specified, at every scale") {
  const int second = GENERATE(0, 1);
  const auto kind8 = static_cast<__amd_fp8_interpretation_t>(second);
  const auto scale_of = [](unsigned i) { return static_cast<__amd_scale_t>(i >> 8); };
  const auto scaled = [&](double x, unsigned i) { return scale_of(i) == -128 ? kNan : std::ldexp(x, scale_of(i)); };

  CHECK(first_failure(1 << 16, [&](unsigned i) {
          const double x = scaled(kFp8[second].value(i & 0xff), i);
          return same(__amd_cvt_fp8_to_float_scale(i, kind8, scale_of(i)), static_cast<float>(x)) &&
                 same(kHalf.value(bits_of(__amd_cvt_fp8_to_fp16_scale(i, kind8, scale_of(i)))), kHalf.nearest(x)) &&
                 same(kBfloat.value(bits_of(__amd_cvt_fp8_to_bf16_scale(i, kind8, scale_of(i)))), kBfloat.nearest(x));
        }) == 1 << 16);
  CHECK(first_failure(1 << 16, [&](unsigned i) {
          const auto pair = __amd_cvt_fp4x2_to_floatx2_scale(i, __AMD_OCP_E2M1, scale_of(i));
          return same(pair[0], static_cast<float>(scaled(kFp4.value(i & 15), i))) &&
                 same(pair[1], static_cast<float>(scaled(kFp4.value(i >> 4 & 15), i)));
        }) == 1 << 16);
  CHECK(first_failure(1 << 12, [&](unsigned i) {
          __amd_fp6x32_storage_t pack;
          for (unsigned word = 0; word < 6; word += 1) pack[word] = noise(6 * i + word);
          const auto kind = static_cast<__amd_fp6_interpretation_t>(second);
          const auto values = __amd_cvt_fp6x32_to_floatx32_scale(pack, kind, scale_of(i << 4));
          return first_failure(32, [&](unsigned k) {
                   return same(values[k], static_cast<float>(scaled(kFp6[second].value(fp6_code(pack, k)), i << 4)));
                 }) == 32;
        }) == 1 << 12);
}

TEST_CASE("numbers round to OCP codes as specified") {
  const int second = GENERATE(0, 1);
  const __amd_scale_t scale = GENERATE(0, -127, 121);
  const auto kind8 = static_cast<__amd_fp8_interpretation_t>(second);
  const auto scaled = [&](double x) { return std::ldexp(x, -scale); };
  const Spec &fp8 = kFp8[second], &fp6 = kFp6[second];

  CHECK(first_failure(kFloats, [&](unsigned i) {
          const float x = any_float(i);
          const unsigned seed = noise(i);
          const __amd_floatx2_storage_t pair = {0, x};
          return same(fp8.value(__amd_cvt_floatx2_to_fp8x2_scale(pair, kind8, scale) >> 8), fp8.nearest(scaled(x))) &&
                 same(fp8.value(__amd_cvt_float_to_fp8_sr_scale(x, kind8, seed, scale)),
                      fp8.stochastic(scaled(x), seed)) &&
                 same(kFp4.value(__amd_cvt_floatx2_to_fp4x2_scale(pair, __AMD_OCP_E2M1, scale) >> 4),
                      kFp4.nearest(scaled(x)));
        }) == kFloats);
  CHECK(first_failure(1 << 11, [&](unsigned i) {
          uint16_t bits[32];
          for (unsigned k = 0; k < 32; k += 1) bits[k] = k << 11 | i;
          const auto kind = static_cast<__amd_fp6_interpretation_t>(second);
          const auto halves =
              __amd_cvt_fp16x32_to_fp6x32_scale(__builtin_bit_cast(__amd_fp16x32_storage_t, bits), kind, scale);
          const auto bfloats = __amd_cvt_bf16x32_to_fp6x32_sr_scale(__builtin_bit_cast(__amd_bf16x32_storage_t, bits),
                                                                    kind, i << 21, scale);
          return first_failure(32, [&](unsigned k) {
                   return same(fp6.value(fp6_code(halves, k)), fp6.nearest(scaled(kHalf.value(bits[k])))) &&
                          same(fp6.value(fp6_code(bfloats, k)),
                               fp6.stochastic(scaled(kBfloat.value(bits[k])), i << 21));
                 }) == 32;
        }) == 1 << 11);
}

TEST_CASE("floats round stochastically to 16 bits") {
  CHECK(first_failure(1 << 16, [](unsigned i) {
          const float x = std::bit_cast<float>(static_cast<unsigned>(noise(i)));
          const unsigned seed = noise(~i);
          return same(kHalf.value(bits_of(__amd_cvt_float_to_fp16_sr(x, seed))), kHalf.stochastic(x, seed)) &&
                 same(kBfloat.value(bits_of(__amd_cvt_float_to_bf16_sr(x, seed))), kBfloat.stochastic(x, seed));
        }) == 1 << 16);
}

TEST_CASE("OCP packs and classes keep their elements in order") {
  const auto bytes = __amd_create_fp8x8(__amd_create_fp8x2(0x38, 0x40), 0, 0, 0xc400);
  CHECK(__amd_extract_fp8(__amd_extract_fp8x2(bytes, 3), 1) == 0xc4);
  const auto floats = __amd_cvt_fp8x8_to_floatx8_scale(bytes, __AMD_OCP_E4M3, 1);
  CHECK((floats[0] == 2 && floats[1] == 4 && floats[7] == -6));
  const auto nibbles = __amd_cvt_floatx8_to_fp4x8_scale(floats, __AMD_OCP_E2M1, 0);
  CHECK(nibbles == __amd_create_fp4x8(__amd_create_fp4x2(4, 6), 0, 0, 0xf0));
  CHECK(__amd_extract_fp4(__amd_extract_fp4x2(nibbles, 0), 1) == 6);

  CHECK(static_cast<float>(__hipext_ocp_fp8_e5m2(57344.0f)) == 57344);
  CHECK(__hipext_ocp_fp8_e4m3(17.0f, ~0u, 4).get_scaled_float(4) == 18);
  CHECK(__hipext_ocp_fp8x2_e4m3(1, 2).__x == 0x4038);
  CHECK(__hipext_ocp_fp4x2_e2m1(1, 12, 1).get_scaled_floatx2(0)[1] == 6);
  const __amd_floatx16_storage_t low = floats.s0123456701234567 / 2, high = low + 2;
  const auto wide = __hipext_ocp_fp6x32_e3m2(low, high, 0).get_scaled_floatx32(0);
  CHECK((wide[1] == 2 && wide[16] == 3));
  CHECK(__amd_scale_to_float(-127) == 0x1p-127f);
  CHECK(std::isnan(__amd_scale_to_float(-128)));
}

TEST_CASE("E8M0 rounds a float to a power of two") {
  CHECK(first_failure(kFloats, [](unsigned i) {
          const float x = any_float(i);
          const auto code = [&](auto whole, double limit) {
            return std::isnan(x) ? 255 : std::clamp(whole(std::log2(std::abs(double{x}))) + 127, 0.0, limit);
          };
          const auto up = [](double exponent) { return std::ceil(exponent); };
          const auto down = [](double exponent) { return std::floor(exponent); };
          return __hip_cvt_float_to_e8m0(x, __HIP_NOSAT, hipRoundPosInf) == code(up, 255) &&
                 __hip_cvt_float_to_e8m0(x, __HIP_SATFINITE, hipRoundZero) == code(down, 254) &&
                 __hip_cvt_double_to_e8m0(x, __HIP_NOSAT, hipRoundZero) == code(down, 255) &&
                 __hip_fp8_e8m0(x).__x == code(up, 254);
        }) == kFloats);
  CHECK(first_failure(256, [](unsigned i) {
          const auto scale = std::bit_cast<__hip_fp8_e8m0>(static_cast<uint8_t>(i));
          const double x = i == 255 ? kNan : std::ldexp(1, i - 127);
          return same(static_cast<double>(scale), x) && same(static_cast<float>(scale), x) &&
                 same(static_cast<__hip_bfloat16>(scale), x) && __hip_fp8_e8m0(x).__x == i &&
                 static_cast<int>(scale) == (i == 255 ? 0 : static_cast<int>(std::min(x, 0x1p31 - 1)));
        }) == 256);
  CHECK(__hip_fp8_e8m0((1ull << 60) + 1).__x == 127 + 61);
}

TEST_CASE("kernels convert OCP formats as the host does") {
  on_each_device();
  const auto convert = [](unsigned i) {
    const unsigned long long random = noise(i);
    const auto scale = static_cast<__amd_scale_t>(static_cast<int>(i % 40) - 20);
    const auto kind = static_cast<__amd_fp8_interpretation_t>(i & 1);
    const auto halves = __builtin_bit_cast(__amd_fp16x2_storage_t, static_cast<unsigned>(random));
    const auto pair = __amd_cvt_fp16x2_to_fp8x2_sr_scale(halves, kind, random >> 32, scale);
    const auto bfloats = __amd_cvt_fp4x2_to_bf16x2_scale(i, __AMD_OCP_E2M1, scale);
    const __hip_fp8_e8m0 power(any_float(random % kFloats));
    return uint64_t{__builtin_bit_cast(unsigned, bfloats)} << 32 | power.__x << 16 | pair;
  };
  check_threads(4, 256, convert, convert);
}
