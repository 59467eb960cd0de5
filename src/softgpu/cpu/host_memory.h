// A GPU's memory as the CPU's engines need it: by host pointers.
#pragma once

#include <atomic>
#include <cstdint>

#include "softgpu/cpu/isa_names.h"
#include "softgpu/isa/memory.h"

namespace coxa::cpu {

// GPU addresses [begin, end), which the host has at `address + host_offset` (modulo 2^64).
struct Region {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t host_offset = 0;
  bool writable = false;
  bool system_atomics = true;  // false for fine-grained host memory across a link that has no PCIe atomics
  bool on_host = true;         // the program may have unmapped some of its pages
};

// Any thread may call.
class HostMemory : public Memory {
 public:
  // The region that holds `address`; an empty one if there is none, or if the host has no pointer to it.
  virtual Region find(uint64_t address) const = 0;

  // Must advance whenever a region that find() gave shrinks, moves or loses rights, which publishes that change. A
  // workgroup keeps the regions that it has found, and compares this at the start of each run().
  std::atomic<uint64_t> generation = 0;
};

}  // namespace coxa::cpu
