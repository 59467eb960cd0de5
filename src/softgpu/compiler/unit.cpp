// Follows branches from an entry, and cuts the code into blocks that do not overlap.
#include "softgpu/compiler/unit.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "softgpu/isa/family.h"
#include "softgpu/isa/instruction.h"
#include "softgpu/isa/translate.h"

namespace coxa::compiler {
namespace {

using isa::Exit;
using isa::Location;
using isa::Op;

constexpr uint32_t kMostInstructions = 100'000;

// Shows memory at other addresses. Constants that differ when code is translated there depend on its address.
class MovedMemory final : public isa::Memory {
 public:
  static constexpr uint64_t kDistance = 0x3'0005'0000;

  explicit MovedMemory(const Memory& memory) : memory_(memory) {}

  size_t read_some(uint64_t address, std::span<std::byte> bytes) const override {
    return memory_.read_some(address - kDistance, bytes);
  }

 private:
  const Memory& memory_;
};

const char* obstacle_in(const isa::Block& block, bool is_entry) {
  if (block.exit.kind == Exit::Kind::unreadable) return "its code cannot be read";
  // Compiled code leaves it to the interpreter to raise faults.
  if (is_entry && block.exit.kind > Exit::Kind::end && block.exit.pc == block.start.pc) return "it only raises a fault";
  if (std::ranges::count(block.nodes, Op::set_rounding, &isa::Node::op) != 0)
    return "it changes the direction of rounding";
  return has_checkable_indices(block, is_entry) ? nullptr : "it indexes registers";
}

bool goes_to_next(const Exit& exit) {
  return !exit.call && exit.kind != Exit::Kind::indirect && exit.kind < Exit::Kind::end;
}
bool goes_to_taken(const Exit& exit) {
  return !exit.call && (exit.kind == Exit::Kind::branch || exit.kind == Exit::Kind::wait);
}

class Discovery {
 public:
  Discovery(Target target, const isa::Memory& memory) : target_(target), memory_(memory) {}

  // A block may run past a label that is found later, so the walk repeats until it finds none.
  Unit run(Location entry) {
    size_t known = 0;
    do {
      known = labels_.size();
      walk(entry);
    } while (labels_.size() != known);
    unit_.split_barriers = isa::family_of(target_).split_barriers;
    note(target_);
    for (UnitBlock& block : unit_.blocks) {
      block.relocated = find_relocated(target_, memory_, block.code, label_after(block.code.start.pc));
      take_fingerprint(block, entry.pc);
    }
    return std::move(unit_);
  }

 private:
  void walk(Location entry) {
    unit_ = {};
    numbers_.clear();
    number_of(entry);
    for (size_t index = 0; index < unit_.blocks.size(); ++index) {
      const Exit exit = unit_.blocks[index].code.exit;
      const uint32_t next = goes_to_next(exit) ? number_of(exit.next) : UnitBlock::kOutside;
      const uint32_t taken = goes_to_taken(exit) ? number_of(exit.taken) : UnitBlock::kOutside;
      unit_.blocks[index].next = next;
      unit_.blocks[index].taken = taken;
    }
  }

  uint64_t label_after(uint64_t pc) const {
    const auto label = labels_.upper_bound(pc);
    return label == labels_.end() ? UINT64_MAX : *label;
  }

  uint32_t number_of(Location location) {
    const auto [entry, is_new] = numbers_.try_emplace({location.pc, location.mode.bits}, UnitBlock::kOutside);
    if (!is_new || unit_.instructions >= kMostInstructions) return entry->second;
    isa::Block code = isa::translate(target_, memory_, location, label_after(location.pc));
    labels_.insert(location.pc);
    if (const char* obstacle = obstacle_in(code, unit_.blocks.empty())) {
      if (unit_.blocks.empty()) unit_.problem = obstacle;
      return entry->second;
    }
    unit_.instructions += code.instructions;
    unit_.blocks.push_back({std::move(code)});
    return entry->second = unit_.blocks.size() - 1;
  }

  template <class T>
  void note(T value) {
    unit_.fingerprint.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  // Which addresses are equal may differ between processes, so that is noted too.
  void add_address(uint64_t address) {
    const auto [entry, is_new] = address_numbers_.try_emplace(address, unit_.addresses.size());
    if (is_new) unit_.addresses.push_back(address);
    note(entry->second);
  }

  void take_fingerprint(const UnitBlock& block, uint64_t entry) {
    const isa::Block& code = block.code;
    std::string bytes(code.exit.pc - code.start.pc + 4 * isa::kLongestInstruction, '\0');
    memory_.read_some(code.start.pc, std::as_writable_bytes(std::span(bytes)));
    note(std::array<uint64_t, 6>{code.start.pc - entry, code.start.mode.bits, bytes.size(), block.next, block.taken,
                                 static_cast<uint64_t>(code.exit.kind)});
    unit_.fingerprint += bytes;
    for (size_t id = 0; id < code.nodes.size(); ++id)
      if (block.relocated[id]) add_address(code.nodes[id].immediate);
    for (const uint64_t address : {code.exit.pc, code.exit.next.pc, code.exit.taken.pc}) add_address(address);
  }

  Target target_;
  const isa::Memory& memory_;
  Unit unit_;
  std::map<uint64_t, uint32_t> address_numbers_;
  std::set<uint64_t> labels_;
  std::map<std::pair<uint64_t, uint32_t>, uint32_t> numbers_;
};

}  // namespace

isa::NodeId index_of(const isa::Node& node) {
  if (node.op == Op::read_scalar || node.op == Op::read_vector) return node.args[0];
  return node.op == Op::write_scalar || node.op == Op::write_vector ? node.args[1] : isa::kNoNode;
}

std::vector<bool> find_relocated(Target target, const isa::Memory& memory, const isa::Block& block, uint64_t end) {
  constexpr uint64_t kDistance = MovedMemory::kDistance;
  const isa::Block moved = isa::translate(target, MovedMemory(memory), {block.start.pc + kDistance, block.start.mode},
                                          std::max(end, end + kDistance));
  const std::vector<isa::Node>& nodes = block.nodes;
  std::vector<bool> relocated(nodes.size());
  for (size_t id = 0; id < nodes.size() && nodes.size() == moved.nodes.size(); ++id)
    relocated[id] = nodes[id].op == Op::constant && nodes[id].immediate != moved.nodes[id].immediate;
  return relocated;
}

bool has_checkable_indices(const isa::Block& block, bool is_entry) {
  bool index_is_checked = !is_entry;
  for (const isa::Node& node : block.nodes) {
    const bool is_vector = node.op == Op::read_vector || node.op == Op::write_vector;
    const bool has_room = node.immediate + kIndexedRegisters < (is_vector ? isa::kFirstAccumulator : isa::kM0);
    if (index_of(node) != isa::kNoNode && !(index_is_checked && has_room)) return false;
    if (node.op == Op::write_scalar && node.immediate <= isa::kM0 && isa::kM0 <= node.immediate + is_wide(node.type))
      index_is_checked = false;
  }
  return true;
}

Unit discover_unit(Target target, const isa::Memory& memory, Location entry) {
  return Discovery(target, memory).run(entry);
}

}  // namespace coxa::compiler
