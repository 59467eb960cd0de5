// Device mathematics. Clang declares it in every HIP compilation, and programs that include this header expect the
// rest of the kernel language with it.
#pragma once
#define HIP_INCLUDE_HIP_MATH_FUNCTIONS_H

#include <hip/hip_runtime.h>
