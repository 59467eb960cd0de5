// A device's memory as others see it: what is left of it, its links, its copy engines, and its export to other
// processes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/result.h"
#include "hsa/signal.h"

namespace coxa::hsa {

// What the driver could still give, to this process or another.
Result<uint64_t> available_memory(const Device& device);
// The most scratch that a queue keeps between launches. ROCR lends a launch any more that it needs.
uint64_t kept_scratch(const Device& device);
// Only a GPU whose firmware can take scratch back from a queue heeds this.
void keep_scratch(const Device& device, uint64_t bytes);
// Whether ROCR has memory of some GPU at that address.
bool is_gpu_memory(const void* pointer);

// The way from one device to another's memory.
struct Link {
  bool usable = false;
  bool atomics = false;
  uint32_t type = 0;  // an hsa_amd_link_info_type_t, which HIP passes on
  uint32_t hops = 0;
  uint32_t distance = 0;  // as in NUMA
};
Link link_between(const Device& from, const Device& to);

// A copy for an SDMA engine. Each agent is that of the memory's owner.
struct EngineCopy {
  // It runs once `after`, if there is one, is zero, and takes one from `done` at its end.
  Status start(const Signal* after, const Signal& done) const;

  uint64_t to, to_agent, from, from_agent;
  size_t size;
};

// A new DMA-BUF descriptor of the driver's allocation that holds a range, and where in it the range starts.
struct DmaBuf {
  int descriptor = -1;
  uint64_t offset = 0;
};
Result<DmaBuf> export_dma_buf(uint64_t address, size_t size);
// All of a DMA-BUF, for `device` alone, or for every device if it is null. The descriptor stays the caller's.
Result<Owned> attach_dma_buf(int descriptor, const Device* device);

// Names a whole Buffer to other processes.
using IpcName = std::array<uint32_t, 8>;
Result<IpcName> export_buffer(void* data, size_t size);

// Another process's Buffer, for `device` alone, or for every device if it is null.
Result<Owned> attach_buffer(const IpcName& name, size_t size, const Device* device);

}  // namespace coxa::hsa
