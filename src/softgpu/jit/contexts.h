// One workgroup's context for each unit that it has run. They outlive a launch, so that their windows stay open.
#pragma once

#include <unordered_map>
#include <vector>

#include "softgpu/jit/compile.h"

namespace coxa::jit {

struct alignas(kRowAlignment) Line {
  std::byte bytes[kRowAlignment];
};

class UnitContext {
 public:
  UnitContext(const CompiledUnit& unit, cpu::Group& group);

  const CompiledUnit& unit() const { return unit_; }
  Context& context() { return *reinterpret_cast<Context*>(lines_.data()); }
  std::byte* arguments() { return lines_.data()->bytes + unit_.resources.argument_at(0); }

  // Runs the ring that begins at `frame`, and leaves `frame` at the one that stopped.
  Outcome run(Frame*& frame, int64_t& budget) {
    Context& own = context();
    if (generation_ != own.group->regions.generation() || own.lds_bytes != own.group->lds_bytes) close_windows();
    own.private_bytes = own.group->private_bytes;
    own.frame = frame;
    own.budget = budget;
    const Outcome outcome = entry_(&own);
    frame = own.frame;
    budget = own.budget;
    return outcome;
  }

 private:
  void close_windows();

  const CompiledUnit& unit_;
  const Entry entry_;
  std::vector<Line> lines_;
  uint64_t generation_ = 0;
};

class Contexts {
 public:
  // Between launches. `code` tells apart the sets of units, of which an earlier one may have been destroyed.
  void prune(uint64_t code);

  // Null if there is no unit, or no memory.
  UnitContext* find(const CompiledUnit* unit, cpu::Group& group);

 private:
  uint64_t code_ = 0;
  std::unordered_map<const CompiledUnit*, UnitContext> contexts_;
};

}  // namespace coxa::jit
