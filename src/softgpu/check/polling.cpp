#include "softgpu/check/polling.h"

#include <algorithm>

#include "softgpu/isa/translate.h"

namespace coxa::check {
namespace {

using isa::Exit;
using isa::Op;

constexpr int kLongestLoop = 4;  // blocks

class LoopSearch {
 public:
  LoopSearch(Target target, const isa::Memory& memory, uint64_t load_pc, uint64_t address_register)
      : target_(target), memory_(memory), load_pc_(load_pc), address_register_(address_register) {}

  // Whether some path from `from` comes to the load with its address unmoved, and with no store on the way.
  bool returns(isa::Location from, int blocks, bool address_moved) const {
    const isa::Block block = isa::translate(target_, memory_, from);
    const bool arrives = blocks > 0 && from.pc <= load_pc_ && load_pc_ <= block.exit.pc;
    for (const isa::Node& node : block.nodes) {
      if (arrives && from.pc + node.offset >= load_pc_) break;
      if (node.op == Op::write_vector && address_register_ - node.immediate < 1u + isa::is_wide(node.type))
        address_moved = block.nodes[node.args[0]].op != Op::constant;
      if (node.op != Op::access) continue;
      const isa::Access& access = block.accesses[node.immediate];
      if (access.writes()) return false;
      address_moved |= access.kind == isa::Access::Kind::load && address_register_ - access.result < access.registers();
    }
    if (arrives) return !address_moved;

    const Exit& exit = block.exit;
    const bool branches = (exit.kind == Exit::Kind::branch && !exit.call) || exit.kind == Exit::Kind::wait;
    if (blocks == kLongestLoop || !(branches || exit.kind == Exit::Kind::jump || exit.kind == Exit::Kind::sleep))
      return false;
    return returns(exit.next, blocks + 1, address_moved) ||
           (branches && returns(exit.taken, blocks + 1, address_moved));
  }

 private:
  Target target_;
  const isa::Memory& memory_;
  uint64_t load_pc_;
  uint64_t address_register_;
};

}  // namespace

bool polls(Target target, const isa::Memory& memory, isa::Location load) {
  const isa::Block block = isa::translate(target, memory, load);
  const auto address = std::ranges::find(block.nodes, Op::read_vector, &isa::Node::op);
  if (address == block.nodes.end() || address->offset != 0) return false;
  return LoopSearch(target, memory, load.pc, address->immediate).returns(load, 0, false);
}

}  // namespace coxa::check
