// The state of a running wave and of its workgroup, which the interpreter and the JIT share.
#pragma once

#include <array>
#include <csetjmp>
#include <cstdint>
#include <cstring>

#include "base/targets.h"
#include "softgpu/cpu/host_memory.h"
#include "softgpu/isa/engine.h"
#include "softgpu/isa/ir.h"

namespace coxa::cpu {

// The regions that a workgroup has met. Each access site has a slot, so a hit costs one comparison.
class RegionCache {
 public:
  static constexpr uint32_t kSlots = 64;

  // Of the map that its regions come from.
  uint64_t generation() const { return generation_; }

  // The region that holds `address`, or an empty one. `site` is any number that tells accesses apart.
  const Region& find(const HostMemory& memory, uint64_t address, uint64_t site) {
    Region& slot = by_site_[site % by_site_.size()];
    if (address - slot.begin >= slot.end - slot.begin) [[unlikely]]
      slot = find_recent(memory, address);
    return slot;
  }

  // Forgets every region if the map has changed since the last call.
  void refresh(const HostMemory& memory);

  // The GPU address that the host reaches at `host_address`, going by the regions met.
  uint64_t gpu_address(uint64_t host_address) const;

 private:
  Region find_recent(const HostMemory& memory, uint64_t address);

  std::array<Region, kSlots> by_site_;
  std::array<Region, 8> recent_;
  uint32_t next_recent_ = 0;
  uint64_t generation_ = 0;
};

struct Wave;
class WorkgroupObserver;

// This and its waves belong to the one thread that is running the workgroup.
struct Group {
  Target target{};
  const HostMemory* memory = nullptr;
  Services* services = nullptr;
  RegionCache regions;

  uint8_t* lds = nullptr;
  uint32_t lds_bytes = 0;
  uint32_t private_bytes = 0;  // of each lane; a multiple of 4

  std::array<uint32_t, 3> id{};
  std::array<uint32_t, 3> size{};  // in work-items; less than the dispatch's at the edge of the grid

  // What is reaching memory now, so that a fault in the host can be explained.
  const Wave* running = nullptr;
  const Access* access = nullptr;

  WorkgroupObserver* observer = nullptr;  // if the dispatch is watched

  Fault fault;
  sigjmp_buf on_fault;  // see FaultScope

  GlobalSync* global_sync = nullptr;

  // Sets of waves, as bits.
  uint32_t living = 0;
  uint32_t signalled = 0;  // the split barrier, since it last opened

  Access texel_access{};  // the image unit's, to which `access` may still point after the instruction
};

struct Wave {
  uint32_t sgpr[kScalarRegisters];
  uint64_t scc;  // zero or all ones
  uint64_t pc;   // up to date only between blocks
  Group* group;
  uint32_t* scratch;  // dword d of lane l is at [d * kMaxLanes + l]
  uint32_t lanes;     // 32 or 64
  uint32_t index;     // within the workgroup
  alignas(64) uint32_t vgpr[kVectorRegisters][kMaxLanes];

  uint64_t scalar_pair(uint32_t first) const {
    uint64_t value = 0;
    std::memcpy(&value, &sgpr[first], sizeof value);
    return value;
  }

  // The upper half is zero in a wave of 32.
  uint64_t exec() const { return scalar_pair(kExec); }
};

// While one lives, raise_fault() and recover_from_host_fault() on this thread jump to `group.on_fault`, which the
// owner sets with sigsetjmp(group.on_fault, 0). No frame between the two may have anything to destroy.
class FaultScope {
 public:
  explicit FaultScope(Group& group);
  ~FaultScope();
  FaultScope(const FaultScope&) = delete;
  FaultScope& operator=(const FaultScope&) = delete;
};

// Completes `group.fault` with who caused it, and leaves the running code.
[[noreturn]] void raise_fault(Group& group, Fault::Kind kind, uint64_t pc, uint32_t lane);

// For the handler of SIGSEGV and SIGBUS, which must be installed with SA_NODEFER. If a workgroup was touching GPU
// memory on this thread, jumps out of the handler and makes that a memory fault; otherwise returns.
void recover_from_host_fault(const void* host_address);

// Carries out Op::signal.
uint32_t signal_barrier(Wave& wave, bool arrives);

// Carries out Op::global_sync, or raises a fault.
uint64_t ask_global_sync(Wave& wave, uint64_t request, uint64_t ticket, uint64_t pc);

// Raises the fault of `group.access`, or of a read by the dispatcher if there is none.
[[noreturn]] void raise_memory_fault(Group& group, uint64_t address, uint32_t lane);

}  // namespace coxa::cpu
