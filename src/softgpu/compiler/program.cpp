// Follows calls and returns from a kernel's entry. Where an indirect exit leads is only foreseen here: the compiled
// code tests the address, so a wrong guess is a fault and never a wrong result.
#include <deque>
#include <set>
#include <tuple>

#include "softgpu/compiler/graph.h"
#include "softgpu/compiler/unit.h"
#include "softgpu/isa/dispatch.h"
#include "softgpu/isa/family.h"
#include "softgpu/isa/instruction.h"
#include "softgpu/isa/primitives.h"
#include "softgpu/isa/translate.h"

namespace coxa::compiler {
namespace {

using isa::Exit;
using isa::Location;

constexpr uint32_t kMostInstructions = 400'000;
constexpr uint32_t kReturnAddress = 30;  // the scalar registers that hold it, by LLVM's convention

// The words that are constants: in scalar registers, in SCC, in the lanes to which scalars are spilled, and in the
// stack slots to which those are.
class Constants {
 public:
  // Steps over a block, and returns its exit's value.
  std::optional<uint64_t> run(const isa::Block& block, std::set<uint32_t>& spilled) {
    for (const isa::Node& node : block.nodes) {
      values_.push_back(step(block, node));
      if (node.op == Op::write_lane && value(node.args[0])) spilled.insert(*value(node.args[0]));
    }
    const std::optional<uint64_t> exit = value(block.exit.value);
    values_.clear();
    return exit;
  }

  std::optional<uint64_t> word(uint32_t place) const {
    const auto found = words_.find(place);
    return found == words_.end() ? std::nullopt : std::optional<uint64_t>(found->second);
  }

  // Keeps what both know. Returns whether that is less than before.
  bool meet(const Constants& other) {
    return std::erase_if(words_, [&](const auto& entry) { return other.word(entry.first) != entry.second; }) != 0;
  }

 private:
  static uint32_t lane_place(uint64_t vector, uint64_t lane) { return kVectors + vector * isa::kMaxLanes + lane; }

  std::optional<uint64_t> value(isa::NodeId id) const { return id == isa::kNoNode ? std::nullopt : values_[id]; }

  void set(uint32_t place, std::optional<uint64_t> bits, uint32_t shift = 0) {
    bits ? void(words_[place] = *bits >> shift) : void(words_.erase(place));
  }

  // A slot counts as a vector register beyond the last.
  void copy_lanes(uint64_t to, std::optional<uint64_t> from) {
    words_.erase(words_.lower_bound(lane_place(to, 0)), words_.lower_bound(lane_place(to + 1, 0)));
    for (uint32_t lane = 0; from && lane < isa::kMaxLanes; ++lane)
      set(lane_place(to, lane), word(lane_place(*from, lane)));
  }

  static uint64_t constant_part(const isa::Block& block, isa::NodeId id) {
    if (id == isa::kNoNode) return 0;
    const isa::Node& node = block.nodes[id];
    if (node.op == Op::add) return constant_part(block, node.args[0]) + constant_part(block, node.args[1]);
    return node.op == Op::constant ? node.immediate : 0;
  }

  void step_access(const isa::Block& block, const isa::Node& node) {
    const isa::Access& access = block.accesses[node.immediate];
    const bool is_spill =
        (access.space == isa::Space::scratch || access.space == isa::Space::buffer) && access.bytes == 4;
    const uint64_t slot =
        isa::kVectorRegisters +
        (constant_part(block, node.args[0]) + constant_part(block, node.args[1])) % isa::kMaxPrivateBytes;
    if (access.kind == isa::Access::Kind::store) return is_spill ? copy_lanes(slot, access.data) : void();
    for (uint32_t number = access.result; number < access.result + access.registers(); ++number) {
      if (access.kind == isa::Access::Kind::scalar_load) words_.erase(number);
      if (access.kind == isa::Access::Kind::load || access.returns)
        copy_lanes(number, is_spill ? std::optional(slot) : std::nullopt);
    }
  }

  std::optional<uint64_t> step(const isa::Block& block, const isa::Node& node) {
    const std::optional<uint64_t> a = value(node.args[0]), b = value(node.args[1]), c = value(node.args[2]);
    if (node.op == Op::constant) return node.immediate;
    if (node.op == Op::read_scc) return word(kScc);
    if (node.op == Op::read_scalar && index_of(node) == isa::kNoNode) {
      const std::optional<uint64_t> low = word(node.immediate),
                                    high = is_wide(node.type) ? word(node.immediate + 1) : 0;
      return low && high ? std::optional(*high << 32 | *low) : std::nullopt;
    }
    if (node.op == Op::read_lane && b && block.nodes[node.args[0]].op == Op::read_vector)
      return word(lane_place(block.nodes[node.args[0]].immediate, *b));
    if (node.op == Op::write_lane && b) set(lane_place(node.immediate, *b), a);
    if (node.op == Op::write_scc) set(kScc, a);
    for (uint32_t half = 0; node.op == Op::write_scalar && half <= is_wide(node.type); ++half)
      set(node.immediate + half, index_of(node) == isa::kNoNode ? a : std::nullopt, 32 * half);
    if (node.op == Op::access) step_access(block, node);
    for (uint32_t half = 0; node.op == Op::write_vector && half <= is_wide(node.type); ++half) {
      const isa::Node& source = block.nodes[node.args[0]];
      copy_lanes(node.immediate + half, source.op == Op::read_vector && source.immediate != node.immediate
                                            ? std::optional(source.immediate + half)
                                            : std::nullopt);
    }
    if (node.varying || !a || (!b && node.args[1] != isa::kNoNode) || (!c && node.args[2] != isa::kNoNode))
      return std::nullopt;
    const isa::Evaluate evaluate = isa::integer_function(node.op, node.on, node.type);
    return evaluate ? std::optional(evaluate(*a, b.value_or(0), c.value_or(0))) : std::nullopt;
  }

  std::map<uint32_t, uint32_t> words_;
  std::vector<std::optional<uint64_t>> values_;
};

class Walk {
 public:
  struct Code {
    Target target;
    const isa::Memory& memory;
    const std::function<std::vector<uint64_t>()>& list_pointed_to;
    std::optional<std::vector<uint64_t>> pointed_to;
    std::set<uint64_t> labels, called;                                     // directly
    std::set<uint32_t> spilled;                                            // constants
    std::map<std::tuple<uint64_t, uint32_t, uint64_t>, UnitBlock> blocks;  // by start, mode and limit
  };

  // With `inlines`, each call that does not recurse gets a copy of its function. Otherwise all share one.
  Walk(Code& code, bool inlines, uint32_t most_instructions)
      : code_(code), inlines_(inlines), most_instructions_(most_instructions) {}

  Unit run(Location entry) && {
    unit_.is_whole = true;
    unit_.split_barriers = isa::family_of(code_.target).split_barriers;
    frames_.push_back({.entry = entry.pc});
    reach(0, entry, {});
    while (!pending_.empty() && !unit_.problem) follow(pending_.extract(pending_.begin()).value());
    if (unit_.problem) unit_.blocks.clear();
    return std::move(unit_);
  }

 private:
  // One copy of a function.
  struct Frame {
    uint64_t entry;
    uint32_t parent = 0;
    std::map<uint32_t, Constants> callers;  // blocks, with what they know, which a function preserves if it matters
    std::set<uint32_t> returns;             // blocks
  };
  struct Place {
    uint32_t frame;
    Location after;  // its last instruction
    Constants known;
  };

  const UnitBlock& block_at(Location start) {
    const auto label = code_.labels.upper_bound(start.pc);
    const uint64_t end = label == code_.labels.end() ? UINT64_MAX : *label;
    code_.labels.insert(start.pc);
    const auto [entry, is_new] = code_.blocks.try_emplace({start.pc, start.mode.bits, end});
    if (is_new) {
      entry->second.code = isa::translate(code_.target, code_.memory, start, end);
      entry->second.relocated = find_relocated(code_.target, code_.memory, entry->second.code, end);
    }
    return entry->second;
  }

  uint32_t reach(uint32_t frame, Location start, const Constants& known) {
    const auto [entry, is_new] = numbers_.try_emplace({frame, start.pc, start.mode.bits}, unit_.blocks.size());
    if (is_new) {
      const isa::Block& code = unit_.blocks.emplace_back(block_at(start)).code;
      places_.push_back({frame, code.exit.next, known});
      unit_.instructions += code.instructions;
      if (unit_.instructions > most_instructions_) unit_.problem = "it has too many instructions";
      if (!has_checkable_indices(code, false)) unit_.problem = "it indexes registers in a way that compilers do not";
    }
    if (is_new || places_[entry->second].known.meet(known)) pending_.insert(entry->second);
    return entry->second;
  }

  void lead(uint32_t from, uint32_t frame, Location to, const Constants& known) {
    const uint32_t number = reach(frame, to, known);
    std::vector<uint32_t>& destinations = unit_.blocks[from].destinations;
    if (std::ranges::count(destinations, number) == 0) destinations.push_back(number);
  }

  // Code may also keep the address of a function that it has called, to call it again.
  std::vector<uint64_t> pointed_to() {
    if (!code_.pointed_to) code_.pointed_to = code_.list_pointed_to();
    std::vector<uint64_t> entries = *code_.pointed_to;
    std::ranges::copy_if(code_.called, std::back_inserter(entries),
                         [&](uint64_t entry) { return code_.spilled.contains(entry); });
    return entries;
  }

  // A caller of kNone stands for all that share the function.
  uint32_t frame_for(uint64_t entry, uint32_t caller) {
    const uint32_t parent = caller == kNone ? 0 : places_[caller].frame;
    for (uint32_t frame = parent; frame != 0; frame = frames_[frame].parent)
      if (frames_[frame].entry == entry) return frame;
    const auto [found, is_new] = frame_numbers_.try_emplace({entry, caller}, frames_.size());
    if (is_new) frames_.push_back({.entry = entry, .parent = parent});
    return found->second;
  }

  void link_return(uint32_t block, uint32_t caller, const Constants& known) {
    lead(block, places_[caller].frame, {places_[caller].after.pc, places_[block].after.mode}, known);
  }

  // Returns the callee's frame.
  uint32_t call(uint32_t block, uint64_t entry, bool is_direct, const Constants& known) {
    const uint32_t callee = frame_for(entry, inlines_ && is_direct ? block : kNone);
    frames_[callee].callers[block] = known;
    for (const uint32_t back : frames_[callee].returns) link_return(back, block, known);
    return callee;
  }

  isa::Instruction last_instruction(const Exit& exit) const {
    std::array<uint32_t, isa::kLongestInstruction> words{};
    code_.memory.read_some(exit.pc, std::as_writable_bytes(std::span(words)));
    return isa::decode(code_.target, words)->first;
  }

  // Of a field that is set from an unknown value, each value is foreseen if they are few, and otherwise each rounding.
  void change_mode(uint32_t block, const Exit& exit, const Constants& known) {
    const uint32_t frame = places_[block].frame;
    if (const auto bits = known.word(isa::kMode))
      return lead(block, frame, {exit.next.pc, {static_cast<uint32_t>(*bits)}}, known);
    const isa::Instruction instruction = last_instruction(exit);
    uint32_t field = ((uint64_t{2} << instruction.field(11, 5)) - 1) << instruction.field(6, 5);
    field &= isa::family_of(code_.target).settable_modes();
    if (std::popcount(field) > std::popcount(isa::Mode::kRounding)) field &= isa::Mode::kRounding;
    for (uint32_t bits = field;; bits = (bits - 1) & field) {
      lead(block, frame, {exit.next.pc, {(exit.next.mode.bits & ~field) | bits}}, known);
      if (bits == 0) break;
    }
  }

  void jump(uint32_t block, const Exit& exit, std::optional<uint64_t> address, const Constants& known) {
    const uint32_t frame = places_[block].frame;
    if (address) return lead(block, frame, {*address, exit.next.mode}, known);
    frames_[frame].returns.insert(block);
    for (const auto& [caller, theirs] : frames_[frame].callers) link_return(block, caller, theirs);
    if (frame != 0 && last_instruction(exit).sources[0].code == kReturnAddress) return;
    for (const uint64_t entry : pointed_to()) lead(block, frame, {entry, exit.next.mode}, {});
  }

  void follow(uint32_t block) {
    const isa::Block& code = block_at(unit_.blocks[block].code.start).code;
    const Exit& exit = code.exit;
    // A label has been found within it, so this walk will be repeated.
    if (exit.next != places_[block].after) return;
    const uint32_t frame = places_[block].frame;
    Constants known = places_[block].known;
    const std::optional<uint64_t> value = known.run(code, code_.spilled);
    if (exit.kind >= Exit::Kind::end) return;

    if (exit.call && exit.kind == Exit::Kind::branch) {
      code_.called.insert(exit.taken.pc);
      const uint32_t callee = reach(call(block, exit.taken.pc, true, known), exit.taken, {});
      unit_.blocks[block].next = callee;
      unit_.blocks[block].code.exit = {.next = exit.taken, .pc = exit.pc};
    } else if (exit.call) {
      for (const uint64_t entry : value ? std::vector{*value} : pointed_to())
        lead(block, call(block, entry, value.has_value(), known), {entry, exit.next.mode}, {});
    } else if (exit.kind == Exit::Kind::indirect) {
      code.nodes[exit.value].op == Op::constant ? change_mode(block, exit, known) : jump(block, exit, value, known);
    } else {
      const bool forks = exit.kind == Exit::Kind::branch || exit.kind == Exit::Kind::wait;
      const uint32_t next = reach(frame, exit.next, known);
      const uint32_t taken = forks ? reach(frame, exit.taken, known) : UnitBlock::kOutside;
      unit_.blocks[block].next = next;
      unit_.blocks[block].taken = taken;
    }
  }

  Code& code_;
  const bool inlines_;
  const uint32_t most_instructions_;
  Unit unit_;
  std::deque<Place> places_;  // by block
  std::deque<Frame> frames_;
  std::map<std::tuple<uint32_t, uint64_t, uint32_t>, uint32_t> numbers_;  // of blocks, by frame, pc and mode
  std::map<std::pair<uint64_t, uint32_t>, uint32_t> frame_numbers_;       // by entry and caller
  std::set<uint32_t> pending_;
};

// A block may run past a label that is found later, so the walk repeats until it finds nothing new.
Unit walk(Walk::Code& code, Location entry, bool inlines, uint32_t most_instructions) {
  for (;;) {
    const auto count = [&] { return code.labels.size() + code.called.size() + code.spilled.size(); };
    const size_t known = count();
    Unit unit = Walk(code, inlines, most_instructions).run(entry);
    if (count() == known) return unit;
  }
}

}  // namespace

// A shared function joins the paths of its callers, which costs registers. Copies cost time to compile.
Unit discover_program(Target target, const isa::Memory& memory, Location entry,
                      const std::function<std::vector<uint64_t>()>& pointed_to) {
  constexpr uint32_t kMostCopiedInstructions = 6000;
  Walk::Code code = {target, memory, pointed_to};
  Unit shared = walk(code, entry, false, kMostInstructions);
  const auto is_shared = [](const UnitBlock& block) { return block.destinations.size() > 1; };
  if (std::ranges::none_of(shared.blocks, is_shared)) return shared;
  Unit inlined = walk(code, entry, true, shared.instructions + kMostCopiedInstructions);
  return inlined.problem ? std::move(shared) : std::move(inlined);
}

}  // namespace coxa::compiler
