// The rate of each matrix instruction in one wave, beside the peak of the host's fused multiply-add on one core.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "check.h"

namespace {

template <class T, int kCount>
using Vector = T __attribute__((ext_vector_type(kCount)));

enum Instruction : uint8_t { kPlain, kF32Of32, kF32Of16, kF16Of32, kF16Of16, kWmma };

constexpr int kRounds = 200'000;
constexpr int kTurns = 15;

// Each pass of the loop has kInRow instructions.
template <Instruction kInstruction, int kInRow>
__global__ void repeat(float* values, int rounds) {
  const float x = values[threadIdx.x];
  Vector<float, 16> sums = x;
  const auto step = [&] {
    if (kInstruction == kPlain) sums = sums * x + 1;
#if defined(__GFX9__)
    const Vector<_Float16, 4> halves = static_cast<_Float16>(x);
    if (kInstruction == kF32Of32) sums = __builtin_amdgcn_mfma_f32_32x32x2f32(x, x, sums, 0, 0, 0);
    if (kInstruction == kF32Of16) sums.s0123 = __builtin_amdgcn_mfma_f32_16x16x4f32(x, x, sums.s0123, 0, 0, 0);
    if (kInstruction == kF16Of32) sums = __builtin_amdgcn_mfma_f32_32x32x8f16(halves, halves, sums, 0, 0, 0);
    if (kInstruction == kF16Of16)
      sums.s0123 = __builtin_amdgcn_mfma_f32_16x16x16f16(halves, halves, sums.s0123, 0, 0, 0);
#elif defined(__GFX11__)
    const Vector<_Float16, 16> halves = static_cast<_Float16>(x);
    if (kInstruction == kWmma) sums.lo = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(halves, halves, sums.lo);
#endif
  };
#pragma nounroll
  for (int round = 0; round < rounds; round += kInRow)
    for (int index = 0; index < kInRow; ++index) step();
  for (int index = 0; index < 16; ++index) values[threadIdx.x] += sums[index];
}

#ifdef __AVX512F__
constexpr int kHostLanes = 16;
#else
constexpr int kHostLanes = 8;
#endif
constexpr int kHostSums = 12, kHostRounds = 2'000'000;

void repeat_on_host() {
  static volatile float x = 0.5F;
  const Vector<float, kHostLanes> factor = x;
  Vector<float, kHostLanes> sums[kHostSums];
  for (auto& sum : sums) sum = x;
  for (int round = 0; round < kHostRounds; ++round)
    for (auto& sum : sums) sum = __builtin_elementwise_fma(sum, factor, factor);
  for (const auto& sum : sums)
    for (int lane = 0; lane < kHostLanes; ++lane) x = sum[lane] / 2;
}

double seconds_for(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <Instruction kInstruction>
void report(const char* name, int lanes, int products) {
  float* values = nullptr;
  CHECK(hipMalloc(&values, lanes * sizeof(float)));
  const auto time_kernel = [&](void (*kernel)(float*, int)) {
    CHECK(hipMemsetD32(values, 0x3f000000, lanes));
    return seconds_for([&] {
      kernel<<<1, lanes>>>(values, kRounds);
      CHECK(hipDeviceSynchronize());
    });
  };
  double alone = INFINITY, in_row = INFINITY, host = INFINITY;
  for (int turn = 0; turn < kTurns; ++turn) {
    alone = std::min(alone, time_kernel(repeat<kInstruction, 1>));
    in_row = std::min(in_row, time_kernel(repeat<kInstruction, 4>));
    host = std::min(host, seconds_for(repeat_on_host));
  }
  CHECK(hipFree(values));
  const double peak = 2e-9 * kHostLanes * kHostSums * kHostRounds / host, work = 2e-9 * products * kRounds;
  std::printf("%-24s %12.0f %7.2f %11.2f\n", name, peak, work / alone / peak, work / in_row / peak);
}

}  // namespace

int main() {
  int lanes = 0;
  CHECK(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0));
  std::printf("%-24s %12s %7s %11s\n", "share of the peak", "peak GFLOP/s", "alone", "4 in a row");
  report<kPlain>("v_fma_f32", lanes, 16 * lanes);
  if (lanes == 32) {
    report<kWmma>("v_wmma_f32_16x16x16_f16", lanes, 16 * 16 * 16);
    return 0;
  }
  report<kF32Of32>("v_mfma_f32_32x32x2_f32", lanes, 32 * 32 * 2);
  report<kF32Of16>("v_mfma_f32_16x16x4_f32", lanes, 16 * 16 * 4);
  report<kF16Of32>("v_mfma_f32_32x32x8_f16", lanes, 32 * 32 * 8);
  report<kF16Of16>("v_mfma_f32_16x16x16_f16", lanes, 16 * 16 * 16);
}
