// The terms that sum.hip adds up.
#include <hip/hip_runtime.h>

__device__ int term(int index) { return index + 1; }
