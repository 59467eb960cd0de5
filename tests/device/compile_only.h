// Device code for targets that the software GPU does not run. It is compiled to assembly, and its layouts are asserted.
#include <hip/amd_detail/amd_gfx1250_TDM.h>
#include <hip/hip_ext_ocp.h>

static_assert(sizeof(gfx1250_TDM_GROUP0) == 16 && sizeof(gfx1250_TDM_GROUP1) == 32);
static_assert(sizeof(gfx1250_TDM_GROUP2) == 16 && sizeof(gfx1250_TDM_GROUP3) == 16);

#define ROUND_TRIP(wide, narrow, kind)                                                                               \
  __global__ void wide##_through_##narrow(__amd_##wide##_storage_t* x, int seed) {                                   \
    const auto as = static_cast<kind>(seed & 1);                                                                     \
    x[0] = __amd_cvt_##narrow##_to_##wide##_scale(__amd_cvt_##wide##_to_##narrow##_scale(x[0], as, 1), as, 2);       \
    x[1] =                                                                                                           \
        __amd_cvt_##narrow##_to_##wide##_scale(__amd_cvt_##wide##_to_##narrow##_sr_scale(x[1], as, seed, 1), as, 2); \
  }
#define ROUND_TRIPS(name)                                   \
  ROUND_TRIP(name##x8, fp8x8, __amd_fp8_interpretation_t)   \
  ROUND_TRIP(name##x32, fp6x32, __amd_fp6_interpretation_t) \
  ROUND_TRIP(name##x2, fp4x2, __amd_fp4_interpretation_t)
ROUND_TRIPS(float)
ROUND_TRIPS(fp16)
ROUND_TRIPS(bf16)
