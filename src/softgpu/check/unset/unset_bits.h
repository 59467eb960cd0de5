// Follows the bits of unwritten memory through one workgroup's registers, stacks and LDS.
#pragma once

#include <unordered_map>

#include "softgpu/check/group_memory.h"
#include "softgpu/check/unset/tracer.h"

namespace coxa::check {

// Only the thread that runs the workgroup may call. Each member comes before the wave does what it names.
class UnsetBits {
 public:
  // The access in hand.
  struct Step {
    const cpu::Wave& wave;
    const isa::Access& access;
    const Reach& reach;
    Stamp now;
    bool meets_unwritten;  // or bytes past the end of an allocation, which a widened access may reach
    uint64_t edge_lanes;   // whose values are followed in any case; see edge_reads.h
  };

  explicit UnsetBits(GroupMemory& memory) : memory_(memory) {}

  // The runtime's copies may carry such bits anywhere.
  void begin(uint32_t waves, bool is_transfer);
  void leave_kernel() { tracer_.forget_code(); }
  bool has_any(const cpu::Wave& wave) const { return !waves_[wave.index].empty(); }

  std::optional<Misuse> follow(const cpu::Wave& wave, const isa::Block& block, isa::NodeId first) {
    return tracer_.follow(waves_[wave.index], wave, block, first);
  }
  // A plain store's bytes count as written already. An atomic's are made so here.
  std::optional<Misuse> follow(const Step& step);
  // See WorkgroupObserver::consume.
  std::optional<Misuse> consume(const cpu::Wave& wave, uint32_t first, uint32_t count);

 private:
  // Of the bytes that a lane reaches, as bits.
  struct Bytes {
    uint64_t unwritten, outside;
  };

  Bytes bytes_at(const Step& step, uint32_t lane);
  // The taint that a load would give each word, and the first of them.
  Taint taint_in_memory(const Step& step, uint32_t lane, Bytes bytes, uint32_t word);
  void load(const Step& step);
  std::optional<Origin> store(const Step& step, uint32_t lane);
  void store_in_lds(uint32_t offset, uint32_t size, const Taint& taint);
  std::optional<Origin> swap_if_equal(const Step& step, uint32_t lane);
  std::optional<Origin> update(const Step& step, uint32_t lane);
  void mark_written(uint64_t address, uint64_t bytes);

  GroupMemory& memory_;
  bool is_transfer_ = false;
  Tracer tracer_;
  std::array<TaintMap, kWavesPerGroup> waves_;
  // By the word. An entry counts only for bytes that are unwritten, so a store need not look here.
  std::unordered_map<uint32_t, Taint> lds_;
};

}  // namespace coxa::check
