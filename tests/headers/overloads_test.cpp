// The C++ overloads of the host API. The C functions here stand in for the runtime's, and note what reaches them.
#include <hip/hip_ext.h>

#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>

namespace {

const void* seen_symbol = nullptr;
double seen_first = 0;
char seen_second = 0;

void kernel(double, char) {}
void kernel_without_parameters() {}

hipError_t note_arguments(const void* function, void** args) {
  if (function != reinterpret_cast<const void*>(kernel)) return hipErrorInvalidDeviceFunction;
  seen_first = *static_cast<double*>(args[0]);
  seen_second = *static_cast<char*>(args[1]);
  return hipSuccess;
}

std::array<int, 5> fields(hipChannelFormatDesc format) { return {format.x, format.y, format.z, format.w, format.f}; }

}  // namespace

hipError_t hipGetSymbolSize(size_t*, const void* symbol) {
  seen_symbol = symbol;
  return hipSuccess;
}

hipError_t hipLaunchKernelExC(const hipLaunchConfig_t*, const void* function, void** args) {
  return note_arguments(function, args);
}

hipError_t hipExtLaunchKernel(const void* function, dim3, dim3, void** args, size_t, hipStream_t, hipEvent_t,
                              hipEvent_t, int) {
  return note_arguments(function, args);
}

hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w, hipChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

// A device of 10 multiprocessors, each with 2048 threads in warps of 64, and 64 KiB of shared memory.
hipError_t hipGetDevice(int*) { return hipSuccess; }

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int) {
  *value = attribute == hipDeviceAttributeWarpSize ? 64 : 10;
  return hipSuccess;
}

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void*) {
  attributes->maxThreadsPerBlock = 1024;
  return hipSuccess;
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void*, int size, size_t shared,
                                                                 unsigned int) {
  *blocks = std::min<int>(32 / ((size + 63) / 64), 65536 / std::max<size_t>(shared, 1));
  return hipSuccess;
}

TEST_CASE("A variable is passed by its address, and a const void* as it is") {
  int scalar = 0, array[4] = {};
  int* pointer = &scalar;
  const auto symbol_of = [](const auto& variable) {
    return hipGetSymbolSize(nullptr, variable) == hipSuccess ? seen_symbol : nullptr;
  };
  CHECK(symbol_of(scalar) == &scalar);
  CHECK(symbol_of(array) == &array);
  CHECK(symbol_of(pointer) == &pointer);
  CHECK(symbol_of(static_cast<const void*>(&scalar)) == &scalar);
}

TEST_CASE("Launch arguments are converted to the kernel's parameter types") {
  REQUIRE(hipLaunchKernelEx(nullptr, kernel, 3, 65) == hipSuccess);
  CHECK(seen_first == 3.0);
  CHECK(seen_second == 'A');

  hipExtLaunchKernelGGL(kernel, 1, 1, 0, nullptr, nullptr, nullptr, 0, 0.5F, 66L);
  CHECK(seen_first == 0.5);
  CHECK(seen_second == 'B');

  CHECK(hipLaunchKernelEx(nullptr, kernel_without_parameters) == hipErrorInvalidDeviceFunction);
}

TEST_CASE("The best block size allows for shared memory that grows with the block") {
  const auto best = [](auto shared_bytes, int limit) {
    std::array<int, 2> grid_and_block = {};
    REQUIRE(hipOccupancyMaxPotentialBlockSizeVariableSMem(&grid_and_block[0], &grid_and_block[1], kernel, shared_bytes,
                                                          limit) == hipSuccess);
    return grid_and_block;
  };
  const auto none = [](int) { return 0; };
  CHECK(best(none, 0) == std::array{20, 1024});
  CHECK(best(none, 5000) == std::array{20, 1024});
  CHECK(best(none, 100) == std::array{320, 64});
  CHECK(best(none, 50) == std::array{320, 50});
  CHECK(best([](int threads) { return 128 * threads; }, 0) == std::array{10, 512});

  int size = 0;
  CHECK(hipOccupancyMaxPotentialBlockSizeVariableSMem(nullptr, &size, kernel, none) == hipErrorInvalidValue);
}

TEST_CASE("A type's channel format has its count, width and kind") {
  using Fields = std::array<int, 5>;
  CHECK(fields(hipCreateChannelDesc<char>()) == Fields{8, 0, 0, 0, hipChannelFormatKindSigned});
  CHECK(fields(hipCreateChannelDesc<ushort2>()) == Fields{16, 16, 0, 0, hipChannelFormatKindUnsigned});
  CHECK(fields(hipCreateChannelDesc<float4>()) == Fields{32, 32, 32, 32, hipChannelFormatKindFloat});
  CHECK(fields(hipCreateChannelDescHalf2()) == Fields{16, 16, 0, 0, hipChannelFormatKindFloat});
  CHECK(fields(hipCreateChannelDesc<int3>()) == Fields{0, 0, 0, 0, hipChannelFormatKindNone});
  CHECK(fields(hipCreateChannelDesc<double>()) == Fields{0, 0, 0, 0, hipChannelFormatKindNone});
}
