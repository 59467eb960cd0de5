// Which launches a function and its device can take.
#include <algorithm>
#include <cstdint>

#include "library/occupancy.h"
#include "stream/launch.h"

namespace coxa {
namespace {

Status validate_shape(const Launch& launch) {
  const Function& function = *launch.function;
  const auto& [x, y, z] = launch.block;
  const uint32_t limit = function.device.max_block_threads;
  if (std::max({x, y, z}) > limit || launch.block_threads() > limit) {
    return fail(hipErrorInvalidConfiguration, "a block of {}x{}x{} threads is over the limit of {}", x, y, z, limit);
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (launch.block[axis] == 0 || launch.threads(axis) == 0) {
      return fail(hipErrorInvalidConfiguration, "the grid or the block has a dimension of zero");
    }
    if (launch.remainder[axis] != 0 && function.info.uniform_blocks) {
      return invalid("the grid ends in a partial block, and kernel {} was compiled without -fno-offload-uniform-block",
                     demangle(function.info.name));
    }
    if (launch.threads(axis) > UINT32_MAX) {
      return fail(hipErrorInvalidConfiguration, "the grid has 2^32 threads or more along one dimension");
    }
  }
  if (launch.block_threads() > function.info.max_threads) {
    return fail(hipErrorLaunchFailure, "kernel {} was compiled for at most {} threads in a block, not {}",
                demangle(function.info.name), function.info.max_threads, launch.block_threads());
  }
  return {};
}

Status validate_cluster(Function& function) {
  const auto blocks = [&](hipFuncAttribute axis) { return function.setting(axis).value(); };
  if (std::max({blocks(hipFuncAttributeRequiredClusterWidth), blocks(hipFuncAttributeRequiredClusterHeight),
                blocks(hipFuncAttributeRequiredClusterDepth)}) <= 1) {
    return {};
  }
  return fail(hipErrorInvalidClusterSize, "kernel {} is set to require clusters of several blocks, which {} lacks",
              demangle(function.info.name), function.device.target);
}

Status validate_cooperative(const Launch& launch) {
  const Function& function = *launch.function;
  if (!function.device.cooperative)
    return fail(hipErrorNotSupported, "{} has no cooperative launch", function.device.target);
  const uint64_t resident =
      uint64_t{function.device.compute_units} *
      resident_blocks(function.device, function.info, launch.block_threads(), launch.shared_bytes);
  if (launch.block_count() <= resident) return {};
  return fail(hipErrorCooperativeLaunchTooLarge, "the grid has {} blocks, and only {} can be resident at once",
              launch.block_count(), resident);
}

}  // namespace

Status Launch::validate() const {
  const KernelInfo& kernel = function->info;
  TRY(validate_shape(*this));
  TRY(validate_cluster(*function));
  if (cooperative) TRY(validate_cooperative(*this));
  if (const size_t limit = function->setting(hipFuncAttributeMaxDynamicSharedMemorySize).value();
      shared_bytes > limit) {
    return invalid("{} bytes of dynamic shared memory are over the limit of {}", shared_bytes, limit);
  }
  const bool complete = arguments ? std::count(arguments, arguments + kernel.parameters.size(), nullptr) == 0
                                  : kernel.parameters.empty() || !packed_arguments.empty();
  if (!complete) {
    return invalid("kernel {} takes {} arguments, and one is missing", demangle(kernel.name), kernel.parameters.size());
  }
  return {};
}

}  // namespace coxa
