// jit_subject ROUNDS: the lanes of one wave pass values round through memory, with no barrier. Only lockstep gives the
// host's answer, and the exit status says whether it did.
#include <hip/hip_runtime.h>

#include <array>
#include <string>

constexpr unsigned kLanes = 64;

static __global__ void pass_round(volatile unsigned* values, unsigned rounds) {
  for (unsigned round = 0; round < rounds; ++round)
    values[threadIdx.x] = 3 * values[(threadIdx.x + 17) % kLanes] + round;
}

int main(int argc, char** argv) {
  unsigned* values = nullptr;
  if (argc != 2 || hipMallocManaged(&values, kLanes * sizeof(unsigned)) != hipSuccess) return 2;
  const unsigned rounds = std::stoul(argv[1]);
  std::array<unsigned, kLanes> expected;
  for (unsigned lane = 0; lane < kLanes; ++lane) values[lane] = expected[lane] = lane;
  pass_round<<<1, kLanes>>>(values, rounds);
  for (unsigned round = 0; round < rounds; ++round) {
    const std::array before = expected;
    for (unsigned lane = 0; lane < kLanes; ++lane) expected[lane] = 3 * before[(lane + 17) % kLanes] + round;
  }
  return hipDeviceSynchronize() == hipSuccess && std::equal(expected.begin(), expected.end(), values) ? 0 : 1;
}
