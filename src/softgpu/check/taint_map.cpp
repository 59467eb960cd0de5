#include "softgpu/check/taint_map.h"

#include <algorithm>

#include "base/bits.h"
#include "softgpu/cpu/lanes.h"
#include "softgpu/cpu/routines.h"

namespace coxa::check {
namespace {

using isa::kNoNode;
using isa::Node;
using isa::NodeId;
using isa::Op;
using Grade = Origin::Grade;

constexpr uint64_t kWord = UINT32_MAX;

uint64_t all_bits(const Node& node) { return isa::is_wide(node.type) ? UINT64_MAX : kWord; }
uint32_t words_of(const Node& node) { return isa::is_wide(node.type) ? 2 : 1; }

// `bits`, put down to the worse of the two.
Taint blame(uint64_t bits, const Taint& a, const Taint& b = {}) {
  return {bits, b.bits == 0 || (a.bits != 0 && a.origin.grade >= b.origin.grade) ? a.origin : b.origin};
}

Taint computed_from(const Node& node, const Taint& a, const Taint& b = {}) {
  Taint result = blame((a.bits | b.bits) != 0 ? all_bits(node) : 0, a, b);
  result.origin.grade = Grade::computed;
  return result;
}

// Null for a node that is no integer primitive.
auto* integer_function(const Node& node) {
  uint64_t (*found)(uint64_t, uint64_t, uint64_t) = nullptr;
  isa::for_each_integer_primitive([&](Op op, auto function) {
    if (op == node.op && function.kOn == node.on && function.kType == node.type) found = function.on_bits;
  });
  return found;
}

// The tainted bits of one instruction's nodes, lane by lane, from the state before it runs.
class Tracer {
 public:
  Tracer(const TaintMap& taints, const cpu::Wave& wave, const isa::Block& block)
      : taints_(taints), wave_(wave), block_(block) {}

  const Node& node(NodeId id) const { return block_.nodes[id]; }

  // The first slot that a read or a write names.
  uint32_t slot_of(const Node& node, NodeId index) const {
    const bool is_scalar = node.op == Op::read_scalar || node.op == Op::write_scalar;
    const uint64_t number = node.immediate + (index == kNoNode ? 0 : value(index, 0).value_or(0));
    return is_scalar ? TaintMap::scalar(number < isa::kScalarRegisters - 1 ? number : 0)
                     : TaintMap::vector(number < isa::kVectorRegisters - 1 ? number : 0);
  }

  uint64_t lane_mask(NodeId lane) const { return uint64_t{1} << value(lane, 0).value_or(0) % isa::kMaxLanes; }

  // A quick test that spares most instructions the rest.
  bool may_be_tainted(NodeId id) const {
    if (id == kNoNode) return false;
    const Node& at = node(id);
    if (at.op != Op::read_scalar && at.op != Op::read_vector)
      return std::ranges::any_of(at.args, [&](NodeId arg) { return may_be_tainted(arg); });
    const uint32_t slot = slot_of(at, at.args[0]);
    return (taints_.lanes_of(slot) | taints_.lanes_of(slot + words_of(at) - 1)) != 0;
  }

  Taint in_any_lane(NodeId id) const {
    Taint found;
    if (!may_be_tainted(id)) return found;
    cpu::for_each_lane(node(id).varying ? wave_.exec() : 1, [&](uint32_t lane) {
      if (found.bits == 0) found = trace(id, lane);
    });
    return found;
  }

  Taint trace(NodeId id, uint32_t lane) const {
    if (id == kNoNode) return {};
    const Node& at = node(id);
    switch (at.op) {
      case Op::read_scalar:
      case Op::read_vector:
        return read(at, at.varying ? lane : 0);
      case Op::select:
        return select(at, lane);
      case Op::ballot:
        return computed_from(at, in_any_lane(at.args[0]));
      case Op::first_lane:
        return trace(at.args[0], std::countr_zero(wave_.exec()) % isa::kMaxLanes);
      case Op::read_lane:
      case Op::gather: {
        const std::optional<uint64_t> source = value(at.args[1], lane);
        return source ? trace(at.args[0], *source % isa::kMaxLanes) : Taint();
      }
      default:
        return combine(at, lane);
    }
  }

 private:
  // Nothing for what depends on floats or on other lanes.
  std::optional<uint64_t> value(NodeId id, uint32_t lane) const {
    if (id == kNoNode) return 0;
    const Node& at = node(id);
    const bool wide = isa::is_wide(at.type);
    switch (at.op) {
      case Op::constant:
        return at.immediate;
      case Op::lane_id:
        return lane;
      case Op::lane_table:
        return block_.tables[at.immediate][lane];
      case Op::read_scc:
        return wave_.scc;
      case Op::read_scalar:
        return wave_.scalar_pair(slot_of(at, at.args[0])) & all_bits(at);
      case Op::read_vector: {
        const uint32_t* lanes = wave_.vgpr[slot_of(at, at.args[0]) - TaintMap::vector(0)];
        return wide ? cpu::load_lane<uint64_t>(lanes, lane) : lanes[lane];
      }
      case Op::lane_bit: {
        const std::optional<uint64_t> mask = value(at.args[0], lane);
        return mask ? std::optional(-(*mask >> lane & 1)) : std::nullopt;
      }
      default:
        const auto function = integer_function(at);
        if (!function) return std::nullopt;
        const auto a = value(at.args[0], lane), b = value(at.args[1], lane), c = value(at.args[2], lane);
        return a && b && c ? std::optional(function(*a, *b, *c)) : std::nullopt;
    }
  }

  Taint read(const Node& at, uint32_t lane) const {
    const uint32_t slot = slot_of(at, at.args[0]);
    const Taint low = taints_.get(slot, lane);
    const Taint high = isa::is_wide(at.type) ? taints_.get(slot + 1, lane) : Taint();
    return blame(low.bits | high.bits << 32, low, high);
  }

  Taint select(const Node& at, uint32_t lane) const {
    if (const Taint condition = trace(at.args[0], lane); condition.bits != 0) return computed_from(at, condition);
    if (const std::optional<uint64_t> condition = value(at.args[0], lane))
      return trace(at.args[*condition ? 1 : 2], lane);
    const Taint a = trace(at.args[1], lane), b = trace(at.args[2], lane);
    return blame(a.bits | b.bits, a, b);
  }

  Taint combine(const Node& at, uint32_t lane) const {
    const Taint a = trace(at.args[0], lane), b = trace(at.args[1], lane), c = trace(at.args[2], lane);
    if ((a.bits | b.bits | c.bits) == 0) return {};
    const bool is_number = !isa::is_float(at.on) && at.type != isa::Type::b1;
    const std::optional<uint64_t> moved =
        is_number && c.bits == 0 ? moved_bits(at, lane, a.bits, b.bits) : std::nullopt;
    return moved ? blame(*moved & all_bits(at), a, b) : computed_from(at, blame(a.bits | b.bits, a, b), c);
  }

  // Where the tainted bits of the first two arguments end up, if the node only moves or masks them.
  std::optional<uint64_t> moved_bits(const Node& at, uint32_t lane, uint64_t a, uint64_t b) const {
    const auto argument = [&](int index) { return value(at.args[index], lane); };
    switch (at.op) {
      case Op::low:
      case Op::bit_xor:
        return a | b;
      case Op::high:
        return a >> 32;
      case Op::pack:
        return a | b << 32;
      case Op::bit_and:
        return (a & (b | argument(1).value_or(UINT64_MAX))) | (b & argument(0).value_or(UINT64_MAX));
      case Op::bit_or:
        return (a & (b | ~argument(1).value_or(0))) | (b & ~argument(0).value_or(0));
      case Op::shift_left:
      case Op::shift_right: {
        const std::optional<uint64_t> count = argument(1);
        return count && (b & 63) == 0 ? std::optional(integer_function(at)(a, *count, 0)) : std::nullopt;
      }
      // Narrow numbers are worked on in whole registers, whatever lies above them.
      case Op::add:
      case Op::sub:
      case Op::mul:
        return ((a | b) & 0xff) == 0 ? std::optional(a | b | -(a | b)) : std::nullopt;
      case Op::call: {
        const cpu::HostRoutine& permute = cpu::host_routine(isa::Routine::permute_bytes);
        const std::optional<uint64_t> selector =
            static_cast<isa::Routine>(at.immediate) == isa::Routine::permute_bytes ? argument(2) : std::nullopt;
        return selector ? std::optional(permute.one(a, b, *selector) ^ permute.one(0, 0, *selector)) : std::nullopt;
      }
      default:
        return std::nullopt;
    }
  }

  const TaintMap& taints_;
  const cpu::Wave& wave_;
  const isa::Block& block_;
};

struct Update {
  uint32_t slot, lane;
  Taint taint;
};

void add_updates(std::vector<Update>& updates, const Node& write, uint32_t slot, uint32_t lane, const Taint& value) {
  for (uint32_t word = 0; word < words_of(write); ++word)
    if (const uint64_t bits = value.bits >> 32 * word & kWord)
      updates.push_back({slot + word, lane, {bits, value.origin}});
}

}  // namespace

void TaintMap::clear() {
  for (size_t slot = 0; !empty(); ++slot) clear(slot, UINT64_MAX);
}

void TaintMap::clear(uint32_t slot, uint64_t lanes) {
  if (lanes_of(slot) == 0) return;
  words_[slot]->lanes &= ~lanes;
  if (lanes_of(slot) == 0) --used_;
}

void TaintMap::set(uint32_t slot, uint32_t lane, const Taint& taint) {
  if (taint.bits == 0) return clear(slot, uint64_t{1} << lane);
  if (slot >= words_.size()) words_.resize(slot + 1);
  if (!words_[slot]) words_[slot] = std::make_unique<Word>();
  Word& word = *words_[slot];
  used_ += word.lanes == 0;
  word.lanes |= uint64_t{1} << lane;
  word.taints[lane] = taint;
}

void TaintMap::copy_bytes(uint32_t to, uint32_t from, uint32_t size, uint32_t lane) {
  const uint32_t step = (to | from | size) % 4 == 0 ? 4 : 1;
  const uint64_t mask = step == 4 ? kWord : 0xff;
  for (const uint32_t end = to + size; to < end; to += step, from += step) {
    Taint moved = get(from / 4, lane), kept = get(to / 4, lane);
    moved.bits = (moved.bits >> from % 4 * 8 & mask) << to % 4 * 8;
    kept.bits &= ~(mask << to % 4 * 8);
    set(to / 4, lane, blame(moved.bits | kept.bits, moved, kept));
  }
}

// Every write is worked out before any is made, since an instruction reads its operands first.
std::optional<Origin> TaintMap::follow(const cpu::Wave& wave, const isa::Block& block, NodeId first) {
  const Tracer tracer(*this, wave, block);
  std::vector<Update> updates;
  std::vector<std::pair<uint32_t, uint64_t>> overwritten;  // slots and their lanes
  Taint compared, used;
  bool has_result = false;

  for (size_t id = first; id < block.nodes.size() && block.nodes[id].offset == block.nodes[first].offset; ++id) {
    const Node& node = block.nodes[id];
    if (node.op == Op::access) {
      for (const NodeId address : node.args)
        if (used.bits == 0) used = tracer.in_any_lane(address);
      break;
    }
    if (node.op == Op::image) break;
    if (node.op == Op::matrix) {
      const isa::MatrixProduct& product = block.products[node.immediate];
      for (const auto& operand : {product.a, product.b, product.c})
        for (uint32_t slot = vector(operand.first); slot < vector(operand.first + operand.count); ++slot)
          if (const uint64_t lanes = lanes_of(slot)) used = get(slot, std::countr_zero(lanes));
    }
    if (node.op < Op::write_scalar || node.op > Op::write_scc) continue;

    const NodeId value = node.args[0];
    const bool is_condition = node.op == Op::write_scc || tracer.node(value).op == Op::ballot;
    has_result |= !is_condition;
    if (is_condition && compared.bits == 0) compared = tracer.in_any_lane(value);
    if (node.op == Op::write_scc) continue;

    const bool one_lane = node.op == Op::write_lane;
    const uint32_t slot = tracer.slot_of(node, one_lane ? kNoNode : node.args[1]);
    const uint64_t lanes = one_lane ? tracer.lane_mask(node.args[1]) : node.varying ? wave.exec() : 1;
    for (uint32_t word = 0; word < words_of(node); ++word) {
      if (lanes_of(slot + word) & lanes) overwritten.emplace_back(slot + word, lanes);
    }
    if (!is_condition && tracer.may_be_tainted(value))
      cpu::for_each_lane(lanes,
                         [&](uint32_t lane) { add_updates(updates, node, slot, lane, tracer.trace(value, lane)); });
  }

  for (const auto& [slot, lanes] : overwritten) clear(slot, lanes);
  for (const Update& update : updates) set(update.slot, update.lane, update.taint);
  // A carry or a test for zero that comes with another result is seldom looked at.
  if (used.bits == 0 && !has_result) used = compared;
  return used.bits != 0 ? std::optional(used.origin) : std::nullopt;
}

}  // namespace coxa::check
