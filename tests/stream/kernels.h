// The kernels that the tests of streams share.
#pragma once

#include <hip/hip_runtime.h>

#include "support/gate.h"

static __global__ void add_one(unsigned* counter) { *counter += 1; }

// Appends a decimal digit, so that the result spells the order in which kernels ran.
[[maybe_unused]] static __global__ void append_digit(unsigned* number, unsigned digit) {
  *number = *number * 10 + digit;
}
