// This file has no kernel, so its code object has no code.
#include <hip/hip_runtime.h>

#include "support/hip.h"

__device__ int lone_variable = 11;

TEST_CASE("A code object with variables and no kernel loads") {
  int value = 0;
  OK(hipMemcpyFromSymbol(&value, lone_variable, sizeof value));
  CHECK(value == 11);
}
