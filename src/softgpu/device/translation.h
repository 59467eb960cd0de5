// An entry of a GPU's page table: a range of its addresses, and what holds their bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "softgpu/cpu/host_memory.h"

namespace coxa::softgpu {

// Memory to which the host has no pointer, such as another device's. Any thread may call. A call is complete when it
// returns, so later calls see what it wrote; false says that the memory is lost.
class Backing {
 public:
  virtual ~Backing() = default;
  virtual bool read(uint64_t offset, std::span<std::byte> bytes) = 0;
  virtual bool write(uint64_t offset, std::span<const std::byte> bytes) = 0;
};

// The addresses [begin, end) lie at `address + offset` (modulo 2^64) in the backing.
struct Translation {
  uint64_t begin = 0;
  uint64_t end = 0;
  Backing* backing = nullptr;  // null for the host's own address space; it must last until no translation is in use
  uint64_t offset = 0;
  bool writable = false;
  bool executable = true;
  bool cached = false;          // whether hardware may cache it until a fence: it is coarse-grained
  bool on_host = true;          // it lies across the link to the host
  bool shared_virtual = false;  // it is no buffer, and so may run on into pages that the program has unmapped
  bool system_atomics = true;   // the map works this out: see cpu::Region

  bool is_mapped() const { return begin != end; }

  // Empty if there is a backing.
  cpu::Region host_region() const {
    return backing ? cpu::Region() : cpu::Region{begin, end, offset, writable, system_atomics, on_host};
  }
};

}  // namespace coxa::softgpu
