#include "softgpu/nvidia/ptx/ordering.h"

#include "softgpu/isa/family.h"

namespace coxa::ptx {

using isa::Access;
using isa::Space;

Ordering::Ordering(Emitter& e) : e_(e), on_entry_(e.g.blocks.size()) {
  if (e.is_piece) on_entry_[0] = kLdsWrite | kGlobalWrite | kUnfenced;
  for (bool changed = true; std::exchange(changed, false);) {
    for (BlockId block = 0; block < on_entry_.size(); ++block) {
      uint8_t pending = on_entry_[block];
      for (const Id id : e.g.blocks[block].effects) {
        if (e.g[id].kind == Kind::access) pending |= effects_of(id);
        if (e.g[id].kind == Kind::fence) pending &= ~kUnfenced;
      }
      if (e.g.blocks[block].outcome == compiler::Outcome::barrier) pending &= kUnfenced;
      for (const BlockId next : e.g.blocks[block].successors)
        changed |= std::exchange(on_entry_[next], on_entry_[next] | pending) != (on_entry_[next] | pending);
    }
  }
}

// AMD's compiler would have moved any other load of one address out of its loop, but for one beside stores or barriers.
bool Ordering::may_spin(Id access) const {
  const compiler::Graph& g = e_.g;
  const Access& details = g.accesses[g[access].immediate];
  const uint32_t depth = g.blocks[g[access].home].loop_depth;
  return details.kind == Access::Kind::load && details.bytes <= sizeof(uint64_t) &&
         e_.lanes.kind != LaneMap::Kind::threads &&
         g.blocks[g[g.arg(access, compiler::kAddress)].earliest].loop_depth < depth &&
         std::ranges::count(g.blocks[g[access].home].effects, Kind::access, [&](Id id) { return g[id].kind; }) <= 2;
}

// A load that synchronises counts as a write, so that later loads stay after it.
uint8_t Ordering::effects_of(Id id) const {
  const Access& access = e_.g.accesses[e_.g[id].immediate];
  if (access.space == Space::scratch || access.kind == Access::Kind::scalar_load) return 0;
  const uint8_t reads =
      (access.space != Space::global ? kLdsRead : 0) | (access.space != Space::shared ? kGlobalRead : 0);
  if (access.coherent || may_spin(id)) return kLdsWrite | kGlobalWrite | (access.writes() ? kUnfenced : 0);
  return access.writes() ? reads << 1 | (access.space != Space::shared ? kUnfenced : 0) : reads;
}

void Ordering::begin_block() {
  pending_ = on_entry_[e_.block];
  just_fenced_ = false;
}

void Ordering::before_access(Id id) {
  const Access& access = e_.g.accesses[e_.g[id].immediate];
  const uint8_t effects = effects_of(id), writes = effects & (kLdsWrite | kGlobalWrite);
  const bool may_release = effects & kUnfenced && (access.coherent || access.kind == Access::Kind::atomic);
  if (may_release && !isa::family_of(e_.source.target).marks_releases) fence(isa::Fence::stores);
  const uint8_t conflicts = writes | writes >> 1 | (effects & (kLdsRead | kGlobalRead)) << 1;
  if (e_.lanes.kind == LaneMap::Kind::threads) {
    if (writes != 0) e_.out.line("{}", e_.lanes.lanes == kWarp ? "bar.warp.sync -1" : "barrier.sync 0");
  } else if (pending_ & conflicts) {
    e_.out.line("bar.warp.sync -1");
    pending_ &= kUnfenced;
  }
  pending_ |= effects;
  just_fenced_ = false;
}

// Most instructions do not say whether the host must see the order, and a fence that it sees costs microseconds.
void Ordering::fence(isa::Fence kind) {
  if (kind == isa::Fence::stores ? !(pending_ & kUnfenced) : just_fenced_ && kind == isa::Fence::device) return;
  if (kind == isa::Fence::system) {
    e_.out.line("fence.sc.sys");
  } else {
    e_.out.line("@{} fence.sc.sys", kWroteHost);
    e_.out.line("@!{} fence.sc.gpu", kWroteHost);
  }
  e_.out.line("bar.warp.sync -1");
  pending_ = 0;
  just_fenced_ = true;
}

}  // namespace coxa::ptx
