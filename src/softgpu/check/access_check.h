// Checks a workgroup's accesses against the bounds of their memory, and against earlier accesses.
#pragma once

#include "softgpu/check/edge_reads.h"
#include "softgpu/check/group_memory.h"

namespace coxa::check {

// Only the thread that runs the workgroup may call.
class AccessCheck {
 public:
  // The access in hand, which has at least one lane.
  struct Step {
    const cpu::Wave& wave;
    const isa::Access& access;
    const Reach& reach;
    const Moment& moment;
  };

  AccessCheck(GroupMemory& memory, GroupClock& clock) : memory_(memory), clock_(clock) {}

  void begin(KernelCheck& kernel) {
    kernel_ = &kernel;
    edge_reads_.begin();
  }
  void report(const Finding& finding) const;

  bool is_within_stack(const Reach& reach) const {
    const Footprint* print = reach.footprint();
    return print && is_private(print->begin()) &&
           static_cast<uint32_t>(print->begin()) + print->extent() <= kernel_->packet.private_segment_size;
  }

  // What a load or an atomic brings in that must be followed.
  struct Doubts {
    bool unwritten = false;   // or past the end of an allocation, only because a compiler may have widened the access
    uint64_t edge_lanes = 0;  // see edge_reads.h

    bool any() const { return unwritten || edge_lanes != 0; }
  };
  // Before the access. `hint` is for GroupMemory::find().
  Doubts check(const Step& step, uint8_t& hint);
  // Followed bits have decided something.
  void note_use();

  // After a marked access. The first warns of a scope that leaves out another thread that has written there.
  void check_visibility(const Step& step);
  void acquire_from_stores(const Step& step);

 private:
  // Memory that is watched as a whole: an allocation, or the workgroup's LDS.
  struct Area {
    uint64_t base = 0, size = 0;
    WrittenBytes* written = nullptr;      // null for none
    GroupMemory::Known* known = nullptr;  // null for LDS
  };

  Area area_at(uint64_t address, uint8_t& hint);
  Shadow& shadow_of(const Area& area, const Moment& moment, bool writes);
  // Calls visit(area, view, run) for the part of each of the step's runs that lies in the area where the run begins.
  template <class Visit>
  void for_each_watched_run(const Step& step, Visit visit);

  void note_for_host(const Step& step, const AllocationRef& allocation);
  bool may_set_flag(const Step& step) const;
  // These return false for Doubts::unwritten.
  bool check_apart(const Step& step);
  bool check_widened(const Step& step, uint32_t lane);
  bool check_run(const Step& step, Run run);
  void check_outside(const Step& step, Run run);
  void check_races(const Step& step, const Area& area, std::span<const Run> runs);
  void judge(const Step& step, HappensBefore& view, const Conflict& conflict, uint64_t address);
  bool stores_what_is_there(const Step& step, const Stamp& now, uint64_t address, uint64_t size) const;
  bool is_narrow(const Stamp& access) const;

  GroupMemory& memory_;
  GroupClock& clock_;
  KernelCheck* kernel_ = nullptr;
  EdgeReads edge_reads_;
  uint8_t hint_ = 0;
  Runs runs_;
  std::vector<Conflict> conflicts_;
};

}  // namespace coxa::check
