// Complex numbers as pairs of float or double, for C and C++, on the host and the device.
#pragma once
#define HIP_INCLUDE_HIP_HIP_COMPLEX_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_COMPLEX_H

#include <hip/hip_vector_types.h>

#ifndef __HIPCC_RTC__
#include <math.h>
#endif

typedef float2 hipFloatComplex;
typedef double2 hipDoubleComplex;
typedef hipFloatComplex hipComplex;

#define __COXA_COMPLEX static __host__ __device__ __inline__

// `f` is the suffix of the single-precision names. Division and the absolute value scale their operands, so that
// neither overflows unless its result does.
#define __COXA_COMPLEX_FUNCTIONS(Complex, Real, f)                                                             \
  __COXA_COMPLEX Complex make_##Complex(Real real, Real imaginary) { return make_##Real##2(real, imaginary); } \
  __COXA_COMPLEX Real hipCreal##f(Complex z) { return z.x; }                                                   \
  __COXA_COMPLEX Real hipCimag##f(Complex z) { return z.y; }                                                   \
  __COXA_COMPLEX Real hipCsqabs##f(Complex z) { return z.x * z.x + z.y * z.y; }                                \
  __COXA_COMPLEX Real hipCabs##f(Complex z) { return hypot##f(z.x, z.y); }                                     \
  __COXA_COMPLEX Complex hipConj##f(Complex z) { return make_##Complex(z.x, -z.y); }                           \
  __COXA_COMPLEX Complex hipCadd##f(Complex a, Complex b) { return make_##Complex(a.x + b.x, a.y + b.y); }     \
  __COXA_COMPLEX Complex hipCsub##f(Complex a, Complex b) { return make_##Complex(a.x - b.x, a.y - b.y); }     \
  __COXA_COMPLEX Complex hipCmul##f(Complex a, Complex b) {                                                    \
    return make_##Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                                       \
  }                                                                                                            \
  __COXA_COMPLEX Complex hipCfma##f(Complex a, Complex b, Complex c) {                                         \
    return make_##Complex(c.x + a.x * b.x - a.y * b.y, c.y + a.y * b.x + a.x * b.y);                           \
  }                                                                                                            \
  __COXA_COMPLEX Complex hipCdiv##f(Complex a, Complex b) {                                                    \
    int exponent;                                                                                              \
    (void)frexp##f(fmax##f(fabs##f(b.x), fabs##f(b.y)), &exponent);                                            \
    const Complex unit = make_##Complex(ldexp##f(b.x, -exponent), ldexp##f(b.y, -exponent));                   \
    const Complex product = hipCmul##f(a, hipConj##f(unit));                                                   \
    const Real norm = hipCsqabs##f(unit);                                                                      \
    return make_##Complex(ldexp##f(product.x / norm, -exponent), ldexp##f(product.y / norm, -exponent));       \
  }

__COXA_COMPLEX_FUNCTIONS(hipFloatComplex, float, f)
__COXA_COMPLEX_FUNCTIONS(hipDoubleComplex, double, )

__COXA_COMPLEX hipComplex make_hipComplex(float real, float imaginary) { return make_float2(real, imaginary); }
__COXA_COMPLEX hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex z) { return make_double2(z.x, z.y); }
__COXA_COMPLEX hipFloatComplex hipComplexDoubleToFloat(hipDoubleComplex z) {
  return make_float2((float)z.x, (float)z.y);
}

#undef __COXA_COMPLEX_FUNCTIONS
#undef __COXA_COMPLEX
