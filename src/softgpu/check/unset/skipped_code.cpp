#include "softgpu/check/unset/skipped_code.h"

#include <algorithm>

#include "softgpu/isa/translate.h"

namespace coxa::check {
namespace {

using isa::Exit;
using isa::Op;

constexpr size_t kMostBlocks = 32;

class Walk {
 public:
  Walk(Target target, const isa::Memory& memory, uint64_t join) : target_(target), memory_(memory), join_(join) {}

  bool only_computes(isa::Location from) {
    if (from.pc == join_ || std::ranges::count(finished_, from.pc) != 0) return true;
    if (begun_.size() == kMostBlocks || std::ranges::count(begun_, from.pc) != 0) return false;
    begun_.push_back(from.pc);
    const isa::Block block = isa::translate(target_, memory_, from, from.pc < join_ ? join_ : UINT64_MAX);
    if (!std::ranges::all_of(block.nodes, [&](const isa::Node& node) { return take(block, node); })) return false;

    const Exit& exit = block.exit;
    const bool branches = exit.kind == Exit::Kind::branch && !exit.call;
    const bool goes_on = branches || exit.kind == Exit::Kind::jump;
    if (exit.kind != Exit::Kind::end && !(goes_on && only_computes(exit.next))) return false;
    if (branches && !only_computes(exit.taken)) return false;
    finished_.push_back(from.pc);
    return true;
  }

  std::vector<uint16_t> written;

 private:
  bool take(const isa::Block& block, const isa::Node& node) {
    const auto add = [&](uint32_t first, uint32_t count) {
      for (uint32_t number = first; number < first + count; ++number) written.push_back(number);
    };
    if (node.op == Op::write_vector) add(node.immediate, isa::is_wide(node.type) ? 2 : 1);
    if (node.op != Op::access) return node.op < Op::access || node.op == Op::set_rounding;
    const isa::Access& access = block.accesses[node.immediate];
    if (access.kind == isa::Access::Kind::load) add(access.result, access.registers());
    return !access.writes();
  }

  const Target target_;
  const isa::Memory& memory_;
  const uint64_t join_;
  std::vector<uint64_t> begun_, finished_;  // blocks
};

}  // namespace

std::optional<std::vector<uint16_t>> registers_written(Target target, const isa::Memory& memory, isa::Location start,
                                                       uint64_t join) {
  Walk walk(target, memory, join);
  return walk.only_computes(start) ? std::optional(std::move(walk.written)) : std::nullopt;
}

}  // namespace coxa::check
