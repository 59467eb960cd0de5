// How many blocks of a kernel fit on a compute unit, from the registers and shared memory that it really uses.
#pragma once

#include <cstdint>

#include "hsa/device.h"
#include "library/metadata.h"

namespace coxa {

// 32-bit vector registers in one compute unit.
uint32_t registers_per_unit(const Device& device);
uint32_t registers_per_thread(const Device& device);

uint32_t resident_blocks(const Device& device, const KernelInfo& kernel, uint64_t block_threads,
                         uint64_t dynamic_shared);

// The block size, up to `limit`, that keeps most threads resident. Zero if no block fits.
uint32_t best_block_size(const Device& device, const KernelInfo& kernel, uint64_t dynamic_shared, uint32_t limit);

// The most dynamic shared memory that a block can have with `blocks` of them resident.
uint64_t spare_shared_memory(const Device& device, const KernelInfo& kernel, uint32_t blocks);

}  // namespace coxa
