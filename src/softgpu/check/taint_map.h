// Follows bits that came from unwritten memory through one wave's registers and stack. Reading them is no mistake in
// itself: compilers widen loads, hoist them, and copy padding. It becomes one when they decide or reach something.
#pragma once

#include <memory>
#include <vector>

#include "softgpu/check/findings.h"
#include "softgpu/cpu/wave.h"
#include "softgpu/isa/ir.h"

namespace coxa::check {

// The load that brought such bits in, and what they may still do unreported.
struct Origin {
  enum class Grade : uint8_t {
    padding,    // be copied anywhere
    unwritten,  // be put back where they were, as when a bit field is set
    computed,   // nothing
  };

  Stamp load;
  uint64_t lane_address = 0;
  uint8_t first_bad_byte = 0;
  Finding::Kind kind = Finding::Kind::uninitialized;
  Grade grade = Grade::padding;

  Finding finding() const { return {kind, lane_address + first_bad_byte, {load}}; }
};

struct Taint {
  uint64_t bits = 0;
  Origin origin;
};

// Only the thread that runs the wave may call.
class TaintMap {
 public:
  // A slot holds one word of each lane; a scalar register's is in lane 0.
  static uint32_t scalar(uint32_t number) { return number; }
  static uint32_t vector(uint32_t number) { return isa::kScalarRegisters + number; }
  static uint32_t stack(uint32_t offset) { return vector(isa::kVectorRegisters) + offset / 4; }

  bool empty() const { return used_ == 0; }
  void clear();

  uint64_t lanes_of(uint32_t slot) const { return slot < words_.size() && words_[slot] ? words_[slot]->lanes : 0; }
  Taint get(uint32_t slot, uint32_t lane) const {
    return lanes_of(slot) >> lane & 1 ? words_[slot]->taints[lane] : Taint();
  }
  void set(uint32_t slot, uint32_t lane, const Taint& taint);
  void clear(uint32_t slot, uint64_t lanes);
  // Copies `size` bytes of one lane, counting bytes from the start of slot 0.
  void copy_bytes(uint32_t to, uint32_t from, uint32_t size, uint32_t lane);

  // Does to the taints what the nodes of WorkgroupObserver::before_nodes are about to do to the registers.
  // Returns the origin of any that a comparison, an address or a matrix product takes.
  std::optional<Origin> follow(const cpu::Wave& wave, const isa::Block& block, isa::NodeId first);

 private:
  struct Word {
    uint64_t lanes = 0;
    std::array<Taint, isa::kMaxLanes> taints;
  };

  std::vector<std::unique_ptr<Word>> words_;
  uint32_t used_ = 0;  // words with any lane
};

}  // namespace coxa::check
