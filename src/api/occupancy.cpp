// Occupancy.
#include "library/occupancy.h"

#include "api/call.h"

namespace coxa::api {
namespace {

Result<Ref<Function>> function_of(Call call, const void* kernel, unsigned flags = hipOccupancyDefault) {
  TRY(check_flags(flags, hipOccupancyDisableCachingOverride));
  return call.function(kernel, call.device());
}

Status check_positive(int value, const char* what) {
  return value > 0 ? Status() : invalid("{} must be positive, not {}", what, value);
}

Status give_best_size(Call call, int* grid, int* block, const void* kernel, size_t shared, int limit, unsigned flags) {
  TRY(require(grid, block));
  const Ref<Function> function = TRY(function_of(call, kernel, flags));
  if (limit < 0) return invalid("the limit on the block's size is negative");
  const Device& device = function->device;
  *block = best_block_size(device, function->info, shared, limit == 0 ? device.max_block_threads : limit);
  *grid = *block == 0 ? 0 : device.compute_units * resident_blocks(device, function->info, *block, shared);
  return {};
}

}  // namespace

Status hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(Call call, int* blocks, const void* kernel, int blockSize,
                                                             size_t sharedBytes, unsigned int flags) {
  TRY(require(blocks));
  const Ref<Function> function = TRY(function_of(call, kernel, flags));
  TRY(check_positive(blockSize, "the block's size"));
  return give(blocks, resident_blocks(function->device, function->info, blockSize, sharedBytes));
}

Status hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(Call call, int* blocks, hipFunction_t function,
                                                                   int blockSize, size_t sharedBytes,
                                                                   unsigned int flags) {
  TRY(require(function));
  return hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(call, blocks, function, blockSize, sharedBytes, flags);
}

Status hipOccupancyMaxPotentialBlockSize(Call call, int* gridSize, int* blockSize, const void* kernel,
                                         size_t sharedBytes, int blockSizeLimit) {
  return give_best_size(call, gridSize, blockSize, kernel, sharedBytes, blockSizeLimit, 0);
}

Status hipModuleOccupancyMaxPotentialBlockSizeWithFlags(Call call, int* gridSize, int* blockSize,
                                                        hipFunction_t function, size_t sharedBytes, int blockSizeLimit,
                                                        unsigned int flags) {
  TRY(require(function));
  return give_best_size(call, gridSize, blockSize, function, sharedBytes, blockSizeLimit, flags);
}

Status hipOccupancyAvailableDynamicSMemPerBlock(Call call, size_t* sharedBytes, const void* kernel, int blocks,
                                                int blockSize) {
  TRY(require(sharedBytes));
  const Ref<Function> function = TRY(function_of(call, kernel));
  TRY(check_positive(blocks, "the number of blocks"));
  TRY(check_positive(blockSize, "the block's size"));
  if (resident_blocks(function->device, function->info, blockSize, 0) < static_cast<uint32_t>(blocks)) {
    return invalid("{} such blocks are never resident together", blocks);
  }
  return give(sharedBytes, spare_shared_memory(function->device, function->info, blocks));
}

// On these GPUs a cluster is one block.
Status hipOccupancyMaxPotentialClusterSize(Call call, int* clusterSize, const void* kernel,
                                           const hipLaunchConfig_t* config) {
  TRY(require(clusterSize));
  int clusters = 0;
  TRY(hipOccupancyMaxActiveClusters(call, &clusters, kernel, config));
  return give(clusterSize, clusters > 0);
}

Status hipOccupancyMaxActiveClusters(Call call, int* clusters, const void* kernel, const hipLaunchConfig_t* config) {
  TRY(require(clusters, config));
  const auto [x, y, z] = config->blockDim;
  const uint64_t threads = checked_product(uint64_t{x} * y, z).value_or(UINT64_MAX);
  TRY(hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
      call, clusters, kernel, std::min<uint64_t>(threads, INT32_MAX), config->dynamicSmemBytes, 0));
  *clusters *= call.device().compute_units;
  return {};
}

}  // namespace coxa::api
