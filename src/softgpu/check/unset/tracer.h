// Does to a wave's taints what its instructions do to its registers.
#pragma once

#include <map>
#include <optional>

#include "softgpu/check/unset/taint_map.h"
#include "softgpu/cpu/wave.h"

namespace coxa::check {

// It holds the nodes of one instruction, so the waves of one thread share it.
class Tracer {
 public:
  // Other code may now be where the last was.
  void forget_code() { skipped_.clear(); }

  // For the nodes of WorkgroupObserver::before_nodes.
  std::optional<Misuse> follow(TaintMap& taints, const cpu::Wave& wave, const isa::Block& block, isa::NodeId first);

 private:
  template <class T>
  using Lanes = std::array<T, isa::kMaxLanes>;
  // A node that does not vary has lane 0 alone.
  struct Brief {
    uint64_t tainted_lanes = 0;
    bool has_values = false;
  };
  struct Detail {
    Lanes<uint64_t> values;
    Lanes<Taint> taints;
  };

  const isa::Node& node(isa::NodeId id) const { return block_->nodes[id]; }
  void begin(isa::NodeId first);

  // Values are worked out only when a rule needs them, from the registers as they were before these nodes.
  uint64_t value(isa::NodeId id, uint32_t lane);
  uint64_t compute(isa::NodeId id, uint32_t lane);
  uint64_t read_register(isa::NodeId id, uint32_t lane);
  // The lane whose first argument a node that works across lanes gives to `lane`.
  std::optional<uint32_t> source_lane(const isa::Node& at, uint32_t lane);
  uint32_t slot_of(const isa::Node& at, isa::NodeId index);

  uint64_t tainted_lanes(isa::NodeId id) const;
  Taint taint(isa::NodeId id, uint32_t lane) const;
  void trace(isa::NodeId id);
  Taint trace_lane(const isa::Node& at, uint32_t lane);
  Taint trace_ballot(const isa::Node& at);
  Taint combine(const isa::Node& at, uint32_t lane);

  bool scales_unset_word(const isa::Node& last, uint32_t lane);
  void write(isa::NodeId id);
  std::optional<Misuse> check_address(const isa::Node& access);
  std::optional<Misuse> check_exit();

  TaintMap* taints_ = nullptr;
  const cpu::Wave* wave_ = nullptr;
  const isa::Block* block_ = nullptr;
  isa::NodeId start_ = 0;  // of the instruction
  isa::NodeId first_ = 0;  // that has yet to run
  isa::NodeId next_ = 0;
  Taint exec_;
  std::vector<Brief> briefs_;
  std::vector<Detail> details_;
  std::map<uint64_t, std::optional<std::vector<uint16_t>>> skipped_;  // by the branch's pc; see skipped_code.h
};

}  // namespace coxa::check
