// The table that generator/list_opcodes.cpp writes.
#include "softgpu/isa/opcodes.h"

#include <algorithm>

namespace coxa::isa {
namespace {

constexpr Opcode kOpcodes[] = {
#include "opcodes.inc"
};

uint32_t key(Target target, Encoding encoding, uint32_t number) {
  return static_cast<uint32_t>(target) << 24 | static_cast<uint32_t>(encoding) << 16 | number;
}

uint32_t key_of(const Opcode& opcode) { return key(opcode.target, opcode.encoding, opcode.number); }

}  // namespace

std::span<const Opcode> all_opcodes() { return kOpcodes; }

const Opcode* find_opcode(Target target, Encoding encoding, uint32_t number) {
  const uint32_t wanted = key(target, encoding, number);
  const Opcode* found = std::ranges::lower_bound(kOpcodes, wanted, {}, key_of);
  return found != std::end(kOpcodes) && key_of(*found) == wanted ? found : nullptr;
}

}  // namespace coxa::isa
