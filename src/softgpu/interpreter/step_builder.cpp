// Most instructions become one step: a step reads registers where they lie, and writes its result straight to the
// register that it is bound for. Only a value whose register is overwritten before its last use is copied.
#include "softgpu/interpreter/step_builder.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/bits.h"
#include "softgpu/cpu/routines.h"

namespace coxa::interpreter {
namespace {

constexpr uint32_t kRowBytes = kMaxLanes * sizeof(uint32_t);

constexpr LaneTable kLaneIds = [] {
  LaneTable ids;
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}();

// Where a value lies in the frame.
struct Slot {
  uint32_t offset = offsetof(Frame, zero);
  uint64_t constant = 0;
  bool lanes = false;  // rows of lanes, not one word or mask
};

// Bytes of the frame.
struct Extent {
  uint32_t begin = 0, end = 0;
  bool overlaps(Extent other) const { return begin < other.end && other.begin < end; }
};

Extent scalars(uint32_t first, uint32_t count) {
  const uint32_t begin = offsetof(Wave, sgpr) + 4 * first;
  return {begin, begin + 4 * count};
}

Extent vectors(uint32_t first, uint32_t count) {
  const uint32_t begin = offsetof(Wave, vgpr) + kRowBytes * first;
  return {begin, begin + kRowBytes * count};
}

bool has_lanes(const Node& node) { return node.varying && node.type != Type::b1; }
bool takes_two_words(Type type) { return is_wide(type) || type == Type::b1; }
bool is_write(Op op) { return op == Op::write_scalar || op == Op::write_vector || op == Op::write_scc; }
bool is_indexed(const Node& node) { return node.op != Op::write_lane && node.args[is_write(node.op)] != kNoNode; }

// The registers that a read or a write names.
Extent registers_of(const Node& node) {
  if (node.op == Op::read_scc || node.op == Op::write_scc) return {offsetof(Wave, scc), offsetof(Wave, scc) + 8};
  const bool scalar = node.op == Op::read_scalar || node.op == Op::write_scalar;
  if (is_indexed(node)) return scalar ? scalars(0, kScalarRegisters) : vectors(0, kVectorRegisters);
  return (scalar ? scalars : vectors)(node.immediate, is_wide(node.type) ? 2 : 1);
}

class StepBuilder {
 public:
  StepBuilder(const Block& block, bool observed)
      : block_(block), observed_(observed), nodes_(block.nodes), slots_(nodes_.size()), last_use_(nodes_.size()) {}

  // A watched block is built twice. A wave leaps to the second copy, which reports each instruction, once it is
  // followed.
  std::vector<Step> run() && {
    find_last_uses();
    std::vector<size_t> leaps;
    add_nodes([&] {
      if (!observed_ || !may_become_followed()) return;
      leaps.push_back(steps_.size());
      emit({.run = steps::leap_if_followed});
    });
    if (observed_) {
      add_nodes([&, leap = leaps.begin()]() mutable {
        if (may_become_followed()) {
          steps_[*leap].constant[0] = steps_.size() - *leap;
          ++leap;
        }
        if (may_become_followed() || starts_instruction())
          emit({.run = steps::observe_nodes, .detail = &block_}, {Slot{.constant = id_}});
      });
    }
    steps_.shrink_to_fit();
    return std::move(steps_);
  }

 private:
  using Operands = std::array<Slot, 3>;

  bool starts_instruction() const { return id_ == 0 || nodes_[id_].offset != nodes_[id_ - 1].offset; }
  bool may_become_followed() const {
    return id_ == 0 || nodes_[id_ - 1].op == Op::access || nodes_[id_ - 1].op == Op::image;
  }

  template <class BeforeNode>
  void add_nodes(BeforeNode before_node) {
    fused_write_ = SIZE_MAX;
    for (id_ = 0; id_ < nodes_.size(); ++id_) {
      if (starts_instruction()) uniforms_used_ = rows_used_ = 0;
      before_node();
      if (id_ != fused_write_) add_node(nodes_[id_]);
    }
    const Exit& exit = block_.exit;
    const bool reported = observed_ && (exit.call || exit.kind > Exit::Kind::branch);
    emit({.run = reported ? steps::observe_exit : steps::finish, .detail = &block_}, {slot_of(exit.value)});
  }

  // These are another view of their argument, and need no step.
  bool is_view(const Node& node) const {
    if (node.op == Op::low || node.op == Op::high || node.op == Op::lane_bit) return true;
    if (node.op != Op::ballot) return false;
    const Node& condition = nodes_[node.args[0]];
    return condition.varying && condition.op >= Op::equal && condition.op <= Op::less_equal;
  }

  void find_last_uses() {
    if (block_.exit.value != kNoNode) last_use_[block_.exit.value] = nodes_.size();
    for (size_t id = nodes_.size(); id-- > 0;) {
      for (const NodeId arg : nodes_[id].args)
        if (arg != kNoNode) last_use_[arg] = std::max(last_use_[arg], is_view(nodes_[id]) ? last_use_[id] : id);
    }
  }

  Extent written_by(const Node& node) const {
    if (is_write(node.op) || node.op == Op::write_lane) return registers_of(node);
    if (node.op == Op::matrix) return vectors(0, kVectorRegisters);
    if (node.op == Op::image) return vectors(ImageAccess::kX, ImageAccess::kEnd - ImageAccess::kX);
    if (node.op != Op::access) return {};
    const Access& access = block_.accesses[node.immediate];
    if (access.kind == Access::Kind::store) return {};
    return (access.kind == Access::Kind::scalar_load ? scalars : vectors)(access.result, access.registers());
  }

  // Whether `registers` keep their values from just after node `from` until node `to` has read them.
  bool survives(Extent registers, size_t from, size_t to) const {
    for (size_t id = from + 1; id < to; ++id)
      if (written_by(nodes_[id]).overlaps(registers)) return false;
    return true;
  }

  // The write that comes straight after the current node and stores its value, if the value can live there.
  std::optional<size_t> write_to_fuse() const {
    size_t value = id_;
    size_t next = id_ + 1;
    for (; next < nodes_.size() && (nodes_[next].op == Op::constant || is_view(nodes_[next])); ++next)
      if (nodes_[next].op == Op::ballot && nodes_[next].args[0] == value) value = next;
    if (next == nodes_.size()) return std::nullopt;
    const Node& write = nodes_[next];
    const bool fits =
        is_write(write.op) && write.args[0] == value && !is_indexed(write) && write.varying == nodes_[value].varying;
    return fits && survives(registers_of(write), next, last_use_[id_]) ? std::optional(next) : std::nullopt;
  }

  Slot temporary(bool lanes, bool wide) {
    if (!lanes) return {static_cast<uint32_t>(offsetof(Frame, uniform) + 8 * uniforms_used_++)};
    const uint32_t offset = offsetof(Frame, varying) + kRowBytes * rows_used_;
    rows_used_ += wide ? 2 : 1;
    return {.offset = offset, .lanes = true};
  }

  Slot slot_of(NodeId id) const { return id == kNoNode ? Slot{} : slots_[id]; }
  Operands operands_of(const Node& node) const {
    return {slot_of(node.args[0]), slot_of(node.args[1]), slot_of(node.args[2])};
  }

  // An argument for a step that takes only rows of lanes.
  Slot as_lanes(NodeId id) {
    if (id == kNoNode || slots_[id].lanes) return slot_of(id);
    const bool wide = is_wide(nodes_[id].type);
    const Slot spread = temporary(true, wide);
    emit({.run = steps::copy(wide, false, true), .out = spread.offset}, {slots_[id]});
    return spread;
  }

  Operands lanes_of(const Node& node) {
    return {as_lanes(node.args[0]), as_lanes(node.args[1]), as_lanes(node.args[2])};
  }

  void emit(Step step, const Operands& operands = {}) {
    for (size_t i = 0; i < operands.size(); ++i) {
      step.in[i] = operands[i].offset;
      step.constant[i] = operands[i].constant;
    }
    steps_.push_back(step);
  }

  // Emits the step that computes the current node.
  void produce(Step step, const Operands& operands = {}) {
    const Node& node = nodes_[id_];
    if (const std::optional<size_t> write = write_to_fuse()) {
      fused_write_ = *write;
      slots_[id_] = {.offset = registers_of(nodes_[*write]).begin, .lanes = has_lanes(node)};
      step.spare_lanes = 0;
    } else {
      slots_[id_] = temporary(has_lanes(node), is_wide(node.type));
    }
    step.out = slots_[id_].offset;
    emit(step, operands);
  }

  void add_read(const Node& node) {
    if (is_indexed(node)) {
      return produce({.run = steps::read_indexed(node.varying, is_wide(node.type)),
                      .first_register = static_cast<uint32_t>(node.immediate)},
                     operands_of(node));
    }
    const Extent registers = registers_of(node);
    slots_[id_] = {.offset = registers.begin, .lanes = node.varying};
    if (!survives(registers, id_, last_use_[id_]))
      produce({.run = steps::copy(takes_two_words(node.type), node.varying, node.varying)}, {slots_[id_]});
  }

  void add_write(const Node& node) {
    if (is_indexed(node)) {
      return emit({.run = steps::write_indexed(node.varying, is_wide(node.type)),
                   .spare_lanes = 0,
                   .first_register = static_cast<uint32_t>(node.immediate)},
                  {node.varying ? as_lanes(node.args[0]) : slots_[node.args[0]], slots_[node.args[1]]});
    }
    const Slot value = slots_[node.args[0]];
    emit({.run = steps::copy(takes_two_words(node.type), value.lanes, node.varying),
          .out = registers_of(node).begin,
          .spare_lanes = 0},
         {value});
  }

  void add_view(const Node& node) {
    Slot slot = slots_[node.args[0]];
    if (node.op == Op::high) slot.offset += slot.lanes ? kRowBytes : 4;
    slots_[id_] = slot;
  }

  // Temporaries that were made one after the other already lie as a pair.
  static bool lie_together(Slot lower, Slot upper) {
    return lower.lanes && lower.offset >= offsetof(Frame, varying) && upper.offset == lower.offset + kRowBytes;
  }

  void add_primitive(const Node& node) {
    if (node.op == Op::pack && lie_together(slots_[node.args[0]], slots_[node.args[1]])) return add_view(node);
    // Logic on conditions is logic on masks.
    if (node.type == Type::b1 && node.on == Type::b1)
      return produce({.run = (*find_integer_steps(node.op, Type::u64, Type::u64))[0]}, operands_of(node));
    unsigned shape = 0;
    for (size_t i = 0; i < node.args.size(); ++i)
      shape |= unsigned{node.args[i] != kNoNode && nodes_[node.args[i]].varying} << i;
    const Shapes* shapes =
        (is_float(node.on) || is_float(node.type) ? find_float_steps : find_integer_steps)(node.op, node.on, node.type);
    produce({.run = (*shapes)[shape]}, operands_of(node));
  }

  void add_access(const Node& node) {
    const Access& access = block_.accesses[node.immediate];
    const Type offset = node.args[0] == kNoNode ? Type::none : nodes_[node.args[0]].type;
    const Step plain = {.run = steps::access(access, offset, node.args[2] != kNoNode), .detail = &access};
    const Step observed = {.run = steps::observe_access, .out = static_cast<uint32_t>(id_), .detail = &block_};
    emit(observed_ ? observed : plain, {as_lanes(node.args[0]), slot_of(node.args[1]), as_lanes(node.args[2])});
  }

  void add_node(const Node& node) {
    if (is_view(node)) return add_view(node);
    if (is_read(node.op)) return add_read(node);
    if (is_write(node.op)) return add_write(node);
    switch (node.op) {
      case Op::constant:
        slots_[id_] = {.constant = node.immediate};
        return;
      case Op::lane_id:
        return produce({.run = steps::lane_table, .detail = &kLaneIds});
      case Op::lane_table:
        return produce({.run = steps::lane_table, .detail = &block_.tables[node.immediate]});
      case Op::call:
        return produce({.run = node.varying ? steps::call_by_lane : steps::call_once,
                        .detail = &host_routine(static_cast<Routine>(node.immediate))},
                       node.varying ? lanes_of(node) : operands_of(node));
      case Op::ballot:
        return produce({.run = (*find_integer_steps(Op::bit_and, node.type, node.type))[0]},
                       {slots_[node.args[0]], Slot{scalars(kExec, 2).begin}});
      case Op::first_lane:
        return produce({.run = steps::first_lane}, operands_of(node));
      case Op::read_lane:
        return produce({.run = steps::read_lane}, operands_of(node));
      case Op::gather:
        return produce({.run = steps::gather}, lanes_of(node));
      case Op::scatter:
        return produce({.run = steps::scatter}, lanes_of(node));
      case Op::write_lane:
        return emit({.run = steps::write_lane, .out = registers_of(node).begin}, operands_of(node));
      case Op::access:
        return add_access(node);
      case Op::matrix:
        return emit({.run = steps::matrix, .detail = &block_.products[node.immediate]});
      case Op::image:
        return emit({.run = steps::image, .detail = &block_.images[node.immediate]});
      case Op::fence:
        if (observed_) emit({.run = steps::observe_fence}, {Slot{.constant = node.immediate}});
        if (static_cast<Fence>(node.immediate) != Fence::stores) emit({.run = steps::fence});
        return;
      case Op::set_rounding:
        return emit({.run = steps::set_rounding}, {Slot{.constant = node.immediate}});
      case Op::clock:
        return produce({.run = steps::clock});
      case Op::interrupt:
        return emit({.run = steps::interrupt}, operands_of(node));
      case Op::signal:
        return produce({.run = steps::signal}, operands_of(node));
      case Op::global_sync:
        return produce({.run = steps::global_sync}, operands_of(node));
      default:
        return add_primitive(node);
    }
  }

  const Block& block_;
  const bool observed_;
  const std::vector<Node>& nodes_;
  std::vector<Slot> slots_;
  std::vector<size_t> last_use_;
  std::vector<Step> steps_;
  size_t id_ = 0;
  size_t fused_write_ = SIZE_MAX;
  uint32_t uniforms_used_ = 0;
  uint32_t rows_used_ = 0;
};

}  // namespace

std::vector<Step> make_steps(const Block& block, bool observed) { return StepBuilder(block, observed).run(); }

}  // namespace coxa::interpreter
