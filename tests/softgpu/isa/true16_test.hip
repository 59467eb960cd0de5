// 16-bit code as clang compiles it for gfx1100, where each half of a register is an operand, against the host.
#include <hip/hip_runtime.h>

#include <cstdlib>
#include <vector>

#include "device/harness.h"

namespace {

using u16 = unsigned short;

// A swap across a loop's back edge, which becomes v_swap_b16.
__host__ __device__ unsigned swapped(unsigned thread) {
  u16 a = noise(thread), b = noise(thread + 1000);
#pragma nounroll
  for (unsigned round = 0; round < thread % 7; ++round) {
    const u16 first = a;
    a = b;
    b = first;
  }
  return a * 3u + b;
}

// More live numbers than it takes to fill both halves of several registers.
__host__ __device__ unsigned mixed(unsigned thread) {
  u16 integers[8];
  _Float16 reals[4];
  for (int i = 0; i < 8; ++i) integers[i] = noise(8 * thread + i);
  for (int i = 0; i < 4; ++i) reals[i] = integers[i] & 31;
#pragma nounroll
  for (unsigned round = 0; round < 3 + thread % 5; ++round) {
    for (int i = 0; i < 8; ++i) {
      const u16 own = integers[i], other = integers[(i + 3) % 8];
      integers[i] = static_cast<short>(own) < static_cast<short>(other) ? own >> other % 16 ^ other : own * 77 + round;
    }
    for (int i = 0; i < 4; ++i) {
      const _Float16 other = reals[(i + 1) % 4], step = integers[i] & 7;
      reals[i] = reals[i] > other ? reals[i] - other : reals[i] + step;
    }
  }
  unsigned sum = 0;
  for (int i = 0; i < 8; ++i) sum = sum * 31 + integers[i] + static_cast<int>(reals[i % 4]);
  return sum;
}

}  // namespace

TEST_CASE("compiled code that keeps 16-bit values in both halves of registers") {
  setenv("COXA_GPU", "gfx1100", 1);
  check_threads(2, 96, [] __device__(unsigned thread) { return swapped(thread); }, swapped);
  check_threads(2, 96, [] __device__(unsigned thread) { return mixed(thread); }, mixed);
}
