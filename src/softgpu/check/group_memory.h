// The memory that one workgroup reaches: its LDS, and the allocations that its thread has met in this kernel.
#pragma once

#include "softgpu/check/history/lds_history.h"
#include "softgpu/check/kernel_check.h"

namespace coxa::check {

// Where an address lies in watched memory, and how many bytes of that memory there are from it on.
struct Spot {
  WrittenBytes* written = nullptr;
  uint64_t offset = 0;
  uint64_t room = 0;
};

// Only the thread that runs the workgroup may call. Addresses are flat.
class GroupMemory {
 public:
  // An extent, and how this kernel's reads and writes of it are recorded. It lasts until the next find().
  struct Known : Extent {
    struct {
      std::shared_ptr<History::Lease> lease;
      Shadow* shadow = nullptr;
    } by_writes[2];
  };

  void begin(KernelCheck& kernel, const cpu::Group& group);
  void leave_kernel() { known_.clear(); }

  // `hint` makes it quick to find the same again. Memory that the GPU cannot reach is given as a gap in an arena, which
  // is what it amounts to.
  Known& find(uint64_t address, uint8_t& hint) {
    const bool hits = hint < known_.size() && known_[hint].holds(address) && generation_ == allocations_->generation();
    return hits ? known_[hint] : search(address, hint);
  }
  Known& find(uint64_t address) { return find(address, last_); }
  Spot locate(uint64_t address);
  // As bits, which bytes of the word at `address` are the program's.
  uint64_t live_bytes(uint64_t address);
  AllocationInfo allocation_near(uint64_t address) const;

  // Puts a plain access, which lies within the allocation, in a journal. False if it must go to the shadow.
  bool note(Known& known, const Moment& moment, bool writes, const Footprint& print);
  Shadow& shadow_of(Known& known, bool writes);

  LdsHistory lds;

 private:
  static constexpr size_t kMostKnown = 64;

  Known& search(uint64_t address, uint8_t& hint);
  Known fetch(uint64_t address) const;

  KernelCheck* kernel_ = nullptr;
  const cpu::Group* group_ = nullptr;
  const Allocations* allocations_ = nullptr;
  std::vector<Known> known_;
  uint64_t generation_ = 0;  // of the allocations, as `known_` has them
  uint8_t last_ = 0, next_to_go_ = 0;
};

}  // namespace coxa::check
