// Allocations that other processes use.
#pragma once

#include "base/result.h"
#include "hsa/device_memory.h"
#include "memory/pool.h"

namespace coxa {

// The 64 bytes that a program passes between processes.
struct ExportedMemory {
  hsa::IpcName chunk;
  uint64_t size;
  uint64_t allocation_id;
  uint32_t offset;  // in the chunk
  uint32_t chunk_pages;
  uint32_t process;
  uint32_t checksum;

  bool is_from_this_process() const;
};

// Of memory from a device's heap. The importer can access all of the chunk that holds it.
Result<ExportedMemory> export_memory(const Allocation& allocation);

// While an export is open, opening it again gives the same address, and needs one more close.
// `context` stands for the opener, and only one can have it open. `pool` is the imported pool that it comes from, if
// any.
Result<uint64_t> open_memory(const Device& device, const ExportedMemory& exported, const void* context,
                             Pool* pool = nullptr);
// No work may be using it. False if another thread has just closed it for good.
bool close_memory(Allocation& allocation);

// A new file descriptor that describes a pool. Its allocations are exported one by one.
Result<int> export_pool(const Pool& pool);
// The pool is on the exporter's device if this process sees that, and otherwise on `fallback`.
Result<Ref<Pool>> import_pool(const Device& fallback, int descriptor);

// A new DMA-BUF descriptor of all the memory that holds a range: a mapping's, or a chunk.
Result<int> export_range(const Allocation& allocation, uint64_t address, size_t size);

// Of a shareable handle, as the program gave it.
int descriptor_in(const void* shareable);

}  // namespace coxa
