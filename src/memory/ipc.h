// Allocations that other processes use.
#pragma once

#include "base/result.h"
#include "hsa/device_memory.h"
#include "memory/allocation.h"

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

// Of memory from a device's heap. The importer can reach all of the chunk that holds it.
Result<ExportedMemory> export_memory(const Allocation& allocation);

// While an export is open, opening it again gives the same address, and needs one more close.
// `context` stands for the opener, and only one can have it open. `pool` is the imported pool that it comes from, if any.
Result<uint64_t> open_memory(const Device& device, const ExportedMemory& exported, const void* context,
                             Ref<RefCounted> pool = nullptr);
// No work may be using it.
void close_memory(Allocation& allocation);

// Tells this process from the others that share its GPUs, whatever their PID namespaces.
uint32_t process_token();

}  // namespace coxa
