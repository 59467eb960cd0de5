// Lane-by-lane operations too intricate to spell out in primitives. They are compiled once, and every engine calls
// them.
#pragma once

#include <cstdint>

#include "softgpu/isa/ir.h"

namespace coxa::isa {

struct Routine {
  Type result;

  // For one lane, on bits.
  uint64_t (*one)(uint64_t a, uint64_t b, uint64_t c);

  // For 32 lanes, laid out as lanes.h says. `out` may be one of the inputs; an input that it lacks may be null.
  void (*half_wave)(uint32_t* out, const uint32_t* a, const uint32_t* b, const uint32_t* c);
};

// A routine for floats and for doubles.
struct FloatRoutine {
  Routine f32, f64;
  const Routine& of(Type type) const { return type == Type::f64 ? f64 : f32; }
};

namespace routine {

// The steps of IEEE division.
extern const FloatRoutine kDivideScale;       // (x, denominator, numerator): x, scaled away from the ends of the range
extern const FloatRoutine kDivideRescales;    // (denominator, numerator): 1 if that scaling changes the quotient
extern const FloatRoutine kDivideRescaleFma;  // (a, b, c): a * b + c with that change undone, rounded once
extern const FloatRoutine kDivideFixup;       // (quotient, denominator, numerator): with its sign and special cases

extern const FloatRoutine kLdexp;     // (x, i32 exponent)
extern const FloatRoutine kMantissa;  // as frexp
extern const FloatRoutine kExponent;  // as frexp; 0 for infinities and NaNs
extern const FloatRoutine kClass;     // the bit that v_cmp_class tests for x
extern const Routine kHalfClass;      // the same for the bits of a half

// On floats. Angles are in turns.
extern const Routine kExp2, kLog2, kSin, kCos;
extern const Routine kTwoOverPiSegment;  // (f64 x, u32 segment): v_trig_preop_f64

extern const Routine kFmaToOdd;      // (a, b, c) on floats, rounded so that rounding again to a half is exact
extern const Routine kFromFloat8;    // (byte, exponent bits) to a float
extern const Routine kToFloat8;      // (float, exponent bits, saturate) to a byte
extern const Routine kPermuteBytes;  // v_perm_b32
extern const Routine kByteDistance;  // (a, b, masked): sum of |a - b| over bytes, if masked only where b's is not 0

}  // namespace routine
}  // namespace coxa::isa
