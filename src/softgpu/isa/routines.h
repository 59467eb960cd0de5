// Lane-by-lane operations too intricate to spell out in primitives. routine_functions.h gives their meaning, and each
// engine has its own code for each.
#pragma once

#include <cstdint>

#include "softgpu/isa/ir.h"

namespace coxa::isa {

// clang-format off
enum class Routine : uint8_t {
  // The steps of IEEE division.
  divide_scale_f32, divide_scale_f64,              // (x, denominator, numerator): x, scaled away from the range's ends
  divide_rescales_f32, divide_rescales_f64,        // (denominator, numerator): 1 if that scaling changes the quotient
  divide_rescale_fma_f32, divide_rescale_fma_f64,  // (a, b, c): a * b + c with that change undone, rounded once
  divide_fixup_f32, divide_fixup_f64,              // (quotient, denominator, numerator): with sign and special cases

  ldexp_f32, ldexp_f64,              // (x, i32 exponent)
  mantissa_f32, mantissa_f64,        // as frexp
  exponent_f32, exponent_f64,        // as frexp; 0 for infinities and NaNs
  class_f32, class_f64, half_class,  // the bit that v_cmp_class tests for x, or for the bits of a half

  exp2, log2, sin, cos,  // on floats; angles are in turns
  two_over_pi_segment,   // (f64 x, u32 segment): v_trig_preop_f64

  fma_to_odd,        // (a, b, c) on floats, rounded so that rounding again to a half is exact
  from_small_float,  // (code, SmallFloat) to a float
  to_small_float,    // (float, SmallFloat, seed) to a code
  permute_bytes,     // v_perm_b32
  byte_distance,     // (a, b, masked): sum of |a - b| over bytes, if masked only where b's is not 0

  count,
};
// clang-format on

constexpr Type result_of(Routine routine) {
  switch (routine) {
    case Routine::divide_rescales_f32:
    case Routine::divide_rescales_f64:
    case Routine::class_f32:
    case Routine::class_f64:
    case Routine::half_class:
    case Routine::to_small_float:
    case Routine::permute_bytes:
    case Routine::byte_distance:
      return Type::u32;
    case Routine::exponent_f32:
    case Routine::exponent_f64:
      return Type::i32;
    case Routine::divide_scale_f64:
    case Routine::divide_rescale_fma_f64:
    case Routine::divide_fixup_f64:
    case Routine::ldexp_f64:
    case Routine::mantissa_f64:
    case Routine::two_over_pi_segment:
      return Type::f64;
    default:
      return Type::f32;
  }
}

// A routine for floats and for doubles.
struct FloatRoutine {
  Routine f32, f64;
  constexpr Routine of(Type type) const { return type == Type::f64 ? f64 : f32; }
};

namespace routine {
constexpr FloatRoutine kDivideScale = {Routine::divide_scale_f32, Routine::divide_scale_f64};
constexpr FloatRoutine kDivideRescales = {Routine::divide_rescales_f32, Routine::divide_rescales_f64};
constexpr FloatRoutine kDivideRescaleFma = {Routine::divide_rescale_fma_f32, Routine::divide_rescale_fma_f64};
constexpr FloatRoutine kDivideFixup = {Routine::divide_fixup_f32, Routine::divide_fixup_f64};
constexpr FloatRoutine kLdexp = {Routine::ldexp_f32, Routine::ldexp_f64};
constexpr FloatRoutine kMantissa = {Routine::mantissa_f32, Routine::mantissa_f64};
constexpr FloatRoutine kExponent = {Routine::exponent_f32, Routine::exponent_f64};
}  // namespace routine

}  // namespace coxa::isa
