// The kernels that the tests of streams share.
#pragma once

#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

#include "support/gate.h"

[[maybe_unused]] static __global__ void add_one(unsigned* counter) { *counter += 1; }

// Appends a decimal digit, so that the result spells the order in which kernels ran.
[[maybe_unused]] static __global__ void append_digit(unsigned* number, unsigned digit) {
  *number = *number * 10 + digit;
}

[[maybe_unused]] static __global__ void add_first(unsigned* sum, const unsigned* terms) { *sum += terms[0]; }
[[maybe_unused]] static __global__ void set_first(unsigned* words, unsigned value) { words[0] = value; }

[[maybe_unused]] static __global__ void count_at_barrier(unsigned* counter) {
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0) ++*counter;
}
