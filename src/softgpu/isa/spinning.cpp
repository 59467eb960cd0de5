#include "softgpu/isa/spinning.h"

#include <algorithm>
#include <bitset>

namespace coxa::isa {
namespace {

// Scalar registers, then SCC, then vector registers.
constexpr uint32_t kScc = kScalarRegisters, kVectors = kScc + 1;
using Registers = std::bitset<kVectors + kVectorRegisters>;

bool is_poll(const Access& access) {
  return access.kind == Access::Kind::load && access.coherent &&
         (access.space == Space::global || access.space == Space::flat);
}

bool reads_register(Op op) { return op == Op::read_scalar || op == Op::read_vector || op == Op::read_scc; }
bool writes_register(Op op) { return op == Op::write_scalar || op == Op::write_vector || op == Op::write_scc; }

// What compilers do to the masks of the lanes that have left a loop.
bool suits_masks(Op op) {
  return op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor || op == Op::equal || op == Op::not_equal ||
         op == Op::write_scalar || op == Op::write_scc;
}

// Those that a node reads, writes or loads.
Registers registers_of(const Node& node, const Block& block) {
  const auto run = [](uint32_t first, uint32_t count) { return Registers((1u << count) - 1) << first; };
  if (node.op == Op::access)
    return run(kVectors + block.accesses[node.immediate].result, block.accesses[node.immediate].registers());
  if (node.op == Op::read_scc || node.op == Op::write_scc) return run(kScc, 1);
  const bool is_vector = node.op == Op::read_vector || node.op == Op::write_vector;
  return run((is_vector ? kVectors : 0) + node.immediate, is_wide(node.type) ? 2 : 1);
}

}  // namespace

bool spins(const Block& block) {
  const Exit& exit = block.exit;
  if (exit.kind != Exit::Kind::branch || exit.call || exit.taken != block.start) return false;
  if (block.accesses.empty() || !std::ranges::all_of(block.accesses, is_poll)) return false;

  Registers carried;  // those that hold something of the round before
  for (const Node& node : block.nodes) {
    if (writes_register(node.op) || node.op == Op::access) {
      carried |= registers_of(node, block);
    } else if (has_effect(node.op) && node.op != Op::fence && node.op != Op::clock) {
      return false;
    }
  }

  std::vector<bool> is_carried;  // by node
  for (const Node& node : block.nodes) {
    const bool takes_carried =
        std::ranges::any_of(node.args, [&](NodeId arg) { return arg != kNoNode && is_carried[arg]; });
    if (takes_carried && !suits_masks(node.op)) return false;
    is_carried.push_back(reads_register(node.op) ? (carried & registers_of(node, block)).any() : takes_carried);
    if (!writes_register(node.op) && node.op != Op::access) continue;
    const Registers written = registers_of(node, block);
    carried = takes_carried ? carried | written : carried & ~written;
  }
  return true;
}

}  // namespace coxa::isa
