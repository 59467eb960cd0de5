#include "softgpu/check/unset/tracer.h"

#include <algorithm>
#include <utility>

#include "softgpu/check/unset/bit_rules.h"
#include "softgpu/check/unset/products.h"
#include "softgpu/check/unset/skipped_code.h"
#include "softgpu/cpu/lanes.h"

namespace coxa::check {
namespace {

using cpu::for_each_lane;
using isa::kNoNode;
using isa::Node;
using isa::NodeId;
using isa::Op;
using Use = Finding::Use;

uint32_t words_of(const Node& node) { return isa::is_wide(node.type) ? 2 : 1; }
bool crosses_lanes(Op op) { return op >= Op::first_lane && op <= Op::scatter; }
bool reads_exec(const Node& node) { return node.op == Op::read_scalar && node.immediate == isa::kExec; }

}  // namespace

// The nodes of an instruction come in several parts if it has several accesses.
void Tracer::begin(NodeId first) {
  const bool continues = first == next_ && first > start_ && node(first).offset == node(first - 1).offset;
  first_ = first;
  exec_ = taints_->of_exec();
  if (continues) return;
  for (start_ = first; start_ > 0 && node(start_ - 1).offset == node(first).offset;) --start_;
  size_t end = first;
  while (end < block_->nodes.size() && node(end).offset == node(first).offset) ++end;
  briefs_.assign(end - start_, {});
  if (details_.size() < briefs_.size()) details_.resize(briefs_.size());
}

std::optional<Misuse> Tracer::follow(TaintMap& taints, const cpu::Wave& wave, const isa::Block& block, NodeId first) {
  if (&wave != wave_ || &block != block_) next_ = kNoNode;
  taints_ = &taints;
  wave_ = &wave;
  block_ = &block;
  begin(first);
  for (next_ = first; next_ < start_ + briefs_.size();) {
    const NodeId id = next_++;
    const Node& at = node(id);
    if (!isa::has_effect(at.op)) {
      trace(id);
    } else if (at.op < Op::access) {
      write(id);
    } else if (at.op == Op::matrix) {
      follow_product(taints, wave, block.products[at.immediate]);
    } else if (at.op == Op::access || at.op == Op::image) {
      return check_address(at);
    }
  }
  return block.exit.value < next_ && block.exit.value >= start_ ? check_exit() : std::nullopt;
}

uint64_t Tracer::value(NodeId id, uint32_t lane) {
  if (id == kNoNode) return 0;
  const Node& at = node(id);
  if (at.op == Op::constant) return at.immediate;
  if (is_read(at.op)) return read_register(id, lane);
  Lanes<uint64_t>& values = details_[id - start_].values;
  if (!std::exchange(briefs_[id - start_].has_values, true))
    for (uint32_t each = 0; each < (at.varying ? wave_->lanes : 1); ++each) values[each] = compute(id, each);
  return values[at.varying ? lane : 0];
}

// An instruction may stage a value in a register, and read it back.
uint64_t Tracer::read_register(NodeId id, uint32_t lane) {
  const Node& at = node(id);
  if (at.op == Op::read_scc) return wave_->scc;
  const Op writes = at.varying ? Op::write_vector : Op::write_scalar;
  for (NodeId earlier = id; earlier-- > first_;)
    if (const Node& write = node(earlier); write.op == writes && write.immediate == at.immediate)
      return value(write.args[0], lane) & all_ones(at.type);
  const uint32_t slot = slot_of(at, at.args[0]);
  if (!at.varying) return wave_->scalar_pair(slot) & all_ones(at.type);
  const uint32_t* lanes = wave_->vgpr[slot - TaintMap::vector(0)];
  return isa::is_wide(at.type) ? cpu::load_lane<uint64_t>(lanes, lane) : lanes[lane];
}

uint64_t Tracer::compute(NodeId id, uint32_t lane) {
  const Node& at = node(id);
  const auto [a, b, c] = at.args;
  if (at.op == Op::lane_id) return lane;
  if (at.op == Op::lane_table) return block_->tables[at.immediate][lane];
  if (at.op == Op::lane_bit) return -(value(a, 0) >> lane & 1);
  if (at.op == Op::ballot) {
    uint64_t mask = 0;
    for_each_lane(wave_->exec(), [&](uint32_t each) { mask |= (value(a, each) & 1) << each; });
    return mask;
  }
  if (crosses_lanes(at.op)) {
    const std::optional<uint32_t> source = source_lane(at, lane);
    return source ? value(a, *source) : 0;
  }
  return isa::has_effect(at.op) ? 0 : evaluate(at, value(a, lane), value(b, lane), value(c, lane));
}

std::optional<uint32_t> Tracer::source_lane(const Node& at, uint32_t lane) {
  if (at.op == Op::first_lane) return std::countr_zero(wave_->exec()) % isa::kMaxLanes;
  if (at.op != Op::scatter) return value(at.args[1], lane) % wave_->lanes;
  std::optional<uint32_t> last;
  for_each_lane(wave_->exec(), [&](uint32_t each) {
    if (value(at.args[1], each) == lane) last = each;
  });
  return last;
}

// The first slot that a read or a write names.
uint32_t Tracer::slot_of(const Node& at, NodeId index) {
  if (at.op == Op::read_scc || at.op == Op::write_scc) return TaintMap::scc();
  const uint64_t number = at.immediate + value(index, 0);
  return at.op == Op::read_scalar || at.op == Op::write_scalar
             ? TaintMap::scalar(number < isa::kScalarRegisters - 1 ? number : 0)
             : TaintMap::vector(number < isa::kVectorRegisters - 1 ? number : 0);
}

uint64_t Tracer::tainted_lanes(NodeId id) const {
  if (id == kNoNode || id < start_) return 0;
  const uint64_t lanes = briefs_[id - start_].tainted_lanes;
  return node(id).varying ? lanes : -lanes;
}

Taint Tracer::taint(NodeId id, uint32_t lane) const {
  return tainted_lanes(id) >> lane & 1 ? details_[id - start_].taints[node(id).varying ? lane : 0] : Taint();
}

void Tracer::trace(NodeId id) {
  const Node& at = node(id);
  uint64_t suspects = 0;
  if (is_read(at.op)) {
    const uint32_t slot = slot_of(at, at.args[0]);
    suspects = taints_->lanes_of(slot) | taints_->lanes_of(slot + words_of(at) - 1);
  } else {
    for (const NodeId arg : at.args) suspects |= tainted_lanes(arg);
    if (at.op == Op::ballot) suspects |= exec_.bits;
    if (suspects == 0) return;
    suspects = !at.varying ? 1 : crosses_lanes(at.op) ? wave_->exec() : suspects & wave_->exec();
  }
  for_each_lane(suspects, [&](uint32_t lane) {
    const Taint& found = details_[id - start_].taints[lane] = trace_lane(at, lane);
    briefs_[id - start_].tainted_lanes |= uint64_t{found.bits != 0} << lane;
  });
}

Taint Tracer::trace_lane(const Node& at, uint32_t lane) {
  if (is_read(at.op)) {
    const uint32_t slot = slot_of(at, at.args[0]);
    const Taint found = isa::is_wide(at.type) ? taints_->get_pair(slot, lane) : taints_->get(slot, lane);
    return at.op == Op::read_scc ? found.computed(UINT64_MAX) : found;
  }
  if (at.op == Op::ballot) return trace_ballot(at);
  if (at.op == Op::lane_bit) {
    const Taint mask = taint(at.args[0], 0);
    return mask.computed(-(mask.bits >> lane & 1));
  }
  if (!crosses_lanes(at.op)) return combine(at, lane);
  if (const Taint index = taint(at.args[1], lane); index.bits != 0) return index.computed(all_ones(at.type));
  const std::optional<uint32_t> source = source_lane(at, lane);
  return source ? taint(at.args[0], *source) : Taint();
}

Taint Tracer::trace_ballot(const Node& at) {
  const uint64_t lanes = tainted_lanes(at.args[0]) & wave_->exec();
  return (lanes != 0 ? taint(at.args[0], std::countr_zero(lanes)) : exec_).computed(lanes | exec_.bits);
}

// An operand whose unset bits are all masked off, or not selected, is not to blame.
Taint Tracer::combine(const Node& at, uint32_t lane) {
  const bool needs_values = !isa::is_float(at.on);
  std::array<Taint, 3> taints;
  Operands operands;
  int tainted = 0;
  for (size_t index = 0; index < operands.size(); ++index) {
    taints[index] = taint(at.args[index], lane);
    operands[index] = {needs_values ? value(at.args[index], lane) : 0, taints[index].bits};
    tainted += taints[index].bits != 0;
  }
  const Spread result = spread(at, operands);
  if (result.unset == 0) return {};

  Taint cause, any;
  for (size_t index = 0; index < operands.size(); ++index) {
    Operands alone = {{{operands[0].value}, {operands[1].value}, {operands[2].value}}};
    alone[index] = operands[index];
    any = blame(any.bits | taints[index].bits, any, taints[index]);
    if (tainted > 1 && spread(at, alone).unset != 0) cause = blame(result.unset, cause, taints[index]);
  }
  if (cause.bits == 0) cause = {result.unset, any.origin};
  return result.only_moved ? cause : cause.computed(result.unset);
}

// A copy moves whole bytes. Only an instruction's last node shows that, since it may shift in several steps.
bool Tracer::scales_unset_word(const Node& last, uint32_t lane) {
  return (last.op == Op::shift_left || last.op == Op::shift_right) && taint(last.args[0], lane).bits == UINT32_MAX &&
         value(last.args[1], lane) % 8 != 0;
}

void Tracer::write(NodeId id) {
  const Node& at = node(id);
  const NodeId written = at.args[0];
  const bool one_lane = at.op == Op::write_lane;
  const uint32_t slot = slot_of(at, one_lane ? kNoNode : at.args[1]);
  const uint64_t lanes = one_lane ? uint64_t{1} << value(at.args[1], 0) : at.varying ? wave_->exec() : 1;

  // The two sides of a branch meet in an OR into EXEC, after which a lane is active whichever side it took.
  uint64_t rejoined = 0;
  if (at.op == Op::write_scalar && at.immediate == isa::kExec && tainted_lanes(written) != 0 &&
      node(written).op == Op::bit_or)
    rejoined = value(written, 0);

  for (uint32_t word = 0; word < words_of(at); ++word) {
    taints_->clear(slot + word, lanes);
    for_each_lane(lanes & tainted_lanes(written), [&](uint32_t lane) {
      Taint whole = taint(written, lane);
      if (scales_unset_word(node(written), lane)) whole = whole.computed(whole.bits);
      taints_->set(slot + word, lane, {(whole.bits & ~rejoined) >> 32 * word & UINT32_MAX, whole.origin});
    });
    if (at.varying) taints_->spread_exec(exec_, slot + word);
  }
}

// A lane that unset bits have made active is judged by what it goes on to do with the value.
std::optional<Misuse> Tracer::check_address(const Node& access) {
  const uint64_t pc = block_->start.pc + access.offset;
  const bool is_scalar =
      access.op == Op::access && block_->accesses[access.immediate].kind == isa::Access::Kind::scalar_load;
  for (const NodeId part : access.args)
    if (const uint64_t lanes = tainted_lanes(part) & (is_scalar ? 1 : wave_->exec() & ~exec_.bits))
      return Misuse{taint(part, std::countr_zero(lanes)).origin, Use::address, pc};
  return std::nullopt;
}

// A test of EXEC only spares the wave work, so the lanes that it concerns are followed on.
std::optional<Misuse> Tracer::check_exit() {
  const isa::Exit& exit = block_->exit;
  const Taint condition = taint(exit.value, 0);
  if (condition.bits == 0) return std::nullopt;
  const Node& test = node(exit.value);
  if (exit.kind != isa::Exit::Kind::indirect && test.args[0] != kNoNode && reads_exec(node(test.args[0]))) {
    if (wave_->exec() != 0) return std::nullopt;
    const auto [entry, is_new] = skipped_.try_emplace(exit.pc);
    const bool taken = value(exit.value, 0) != 0;
    if (is_new) {
      entry->second = registers_written(wave_->group->target, *wave_->group->memory, taken ? exit.next : exit.taken,
                                        (taken ? exit.taken : exit.next).pc);
    }
    if (entry->second) {
      for (const uint16_t number : *entry->second) taints_->spread_exec(exec_, TaintMap::vector(number));
      return std::nullopt;
    }
    taints_->clear_exec();
  }
  return Misuse{condition.origin, Use::branch, exit.pc};
}

}  // namespace coxa::check
